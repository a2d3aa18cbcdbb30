package tdapi

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"

	"sluice/db/record"
)

// Schema is a table's columns, without time. It travels as a string that holds
// JSON: a list of [name, type] or [name, type, alias].
type Schema []SchemaColumn

type SchemaColumn struct{ Name, Type, Alias string }

func (c SchemaColumn) String() string { return c.Name + ":" + c.Type }

// Index returns where the column of a name is, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(c SchemaColumn) bool { return c.Name == name })
}

func (s Schema) MarshalJSON() ([]byte, error) {
	entries := make([][]string, len(s))
	for i, column := range s {
		entries[i] = []string{column.Name, column.Type}
		if column.Alias != "" {
			entries[i] = append(entries[i], column.Alias)
		}
	}
	text, _ := json.Marshal(entries) // strings always encode
	return json.Marshal(string(text))
}

// UnmarshalJSON also reads the list itself, which some clients send.
func (s *Schema) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		data = []byte(text)
	}
	var entries [][]string
	if err := json.Unmarshal(data, &entries); err != nil {
		return err
	}
	*s = make(Schema, len(entries))
	for i, entry := range entries {
		if len(entry) < 2 {
			return errors.New("a column needs a name and a type")
		}
		(*s)[i] = SchemaColumn{Name: entry[0], Type: entry[1], Alias: append(entry, "")[2]}
	}
	return nil
}

// reservedColumn makes the Ruby client raise if a schema lists it, as time does.
const reservedColumn = "v"

// shownName returns what the clients call one of these columns.
func shownName(name string, columns []record.Column) string {
	if name != reservedColumn {
		return name
	}
	for slices.ContainsFunc(columns, func(c record.Column) bool { return c.Name == name }) {
		name += "_"
	}
	return name
}

// shownType returns one of the types that the Java client knows.
func shownType(t record.Type) string {
	switch t {
	case record.Long, record.Boolean:
		return "long"
	case record.Double:
		return "double"
	default:
		return "string"
	}
}

// validAlias is all that the clients accept as one.
var validAlias = regexp.MustCompile(`^[a-z0-9_]+$`)

func schemaOf(columns []record.Column) Schema {
	var schema Schema
	for _, column := range columns {
		if column.Name != record.TimeColumn {
			name := shownName(column.Name, columns)
			schema = append(schema, SchemaColumn{Name: name, Type: shownType(column.Type), Alias: validAlias.FindString(name)})
		}
	}
	return schema
}
