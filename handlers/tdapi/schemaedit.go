package tdapi

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/jobs/load"
	"sluice/jobs/team/access"
)

func (h *Handlers) updateSchema(c echo.Context) error {
	schema, err := sentSchema(c)
	if err != nil {
		return err
	}
	return h.applySchema(c, schema, h.Tables.SetColumns)
}

func (h *Handlers) appendSchema(c echo.Context) error {
	schema, err := sentSchema(c)
	if err != nil {
		return err
	}
	// Clients resend the columns that a table has, and every table has time.
	schema = slices.DeleteFunc(schema, func(column SchemaColumn) bool { return column.Name == record.TimeColumn })
	return h.applySchema(c, schema, h.Tables.AddColumns)
}

func sentSchema(c echo.Context) (schema Schema, err error) {
	p, err := httpio.ReadParamsOrBare(c, "schema")
	if err != nil {
		return nil, err
	}
	if text := strings.TrimSpace(p.String("schema")); !strings.HasPrefix(text, "[") || json.Unmarshal([]byte(text), &schema) != nil {
		return nil, fault.Field("schema", `must be a list of columns, such as [["sku","string"],["qty","long"]]`)
	}
	return schema, nil
}

func (h *Handlers) applySchema(c echo.Context, schema Schema, apply func(context.Context, access.Actor, string, string, []record.Column) error) error {
	if len(schema) > record.MaxColumns {
		return fault.Field("schema", "has more than the limit of %d columns", record.MaxColumns)
	}
	table, err := h.namedTable(c)
	if err != nil {
		return err
	}
	columns := make([]record.Column, len(schema))
	for i, sent := range schema {
		kind, known := storedType(sent.Type)
		switch {
		case sent.Name == reservedColumn || sent.Name == record.TimeColumn:
			return fault.Field("schema", "the column name '%s' is reserved", sent.Name)
		case !known:
			return fault.Field("schema", "the type of %q, %q, is not one of %v, int, float, array<T> or map<K,V>", sent.Name, sent.Type, record.Types)
		}
		columns[i] = record.Column{Name: storedName(sent, table.Columns), Type: kind, Field: sent.Name}
	}
	ctx, actor := httpio.Caller(c)
	return changedTable(c, apply(ctx, actor, c.Param("database"), table.Name, columns))
}

var collectionType = regexp.MustCompile(`^(array|map)<.+>$`)

func storedType(name string) (kind record.Type, known bool) {
	name = strings.ToLower(strings.TrimSpace(name))
	if collectionType.MatchString(name) {
		return record.JSON, true
	}
	kind = cmp.Or(map[string]record.Type{"int": record.Long, "float": record.Double}[name], record.Type(name))
	return kind, slices.Contains(record.Types, kind)
}

// storedName returns the column that a client means: the one it was shown, the
// one that its field fills, or else the one that a load of that field would make.
func storedName(sent SchemaColumn, stored []record.Column) string {
	for _, meant := range []func(record.Column) bool{
		func(c record.Column) bool { return shownName(c.Name, stored) == sent.Name },
		func(c record.Column) bool { return c.Field == sent.Name && c.Field != "" },
	} {
		if i := slices.IndexFunc(stored, meant); i >= 0 {
			return stored[i].Name
		}
	}
	return load.ColumnName(cmp.Or(sent.Alias, sent.Name))
}
