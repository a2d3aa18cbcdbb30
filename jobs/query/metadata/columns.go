package metadata

import (
	"context"
	"fmt"
	"strings"

	"sluice/db/fault"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/storage/sandbox"
	"sluice/jobs/team/access"
)

// DecimalSize is the precision that every decimal is said to have.
const DecimalSize = 38

// Declared returns the type of Trino's that a client is told of in place of t.
func Declared(t types.Type) types.Type {
	declared := types.Type{Kind: t.Kind, Digits: t.Digits, Field: t.Field}
	for _, arg := range t.Args {
		if arg.Kind == types.Variant {
			arg.Kind = types.JSON
		}
		declared.Args = append(declared.Args, Declared(arg))
	}
	switch {
	case t.Kind == types.Unknown, t.Kind == types.Variant:
		declared.Kind = types.Varchar
	case t.Kind == types.Number, t.Kind == types.Decimal && t.Digits == types.AnyDigits:
		declared.Kind = types.Double
	case t.Kind.IsTime() && t.Digits == types.AnyDigits:
		declared.Digits = 6
	}
	return declared
}

// TypeName writes the Declared type as Trino does.
func TypeName(t types.Type) string {
	t = Declared(t)
	switch {
	case t.Kind == types.Decimal:
		return fmt.Sprintf("decimal(%d,%d)", DecimalSize, t.Digits)
	case t.Kind == types.Timestamp:
		return fmt.Sprintf("timestamp(%d)", t.Digits)
	case t.Kind == types.Zoned:
		return fmt.Sprintf("timestamp(%d) with time zone", t.Digits)
	case t.Kind.IsComposite():
		args := make([]string, len(t.Args))
		for i, arg := range t.Args {
			args[i] = TypeName(arg)
			if t.Kind == types.Row && arg.Field != "" {
				args[i] = quote(arg.Field) + " " + args[i]
			}
		}
		return fmt.Sprintf("%s(%s)", t.Kind, strings.Join(args, ", "))
	}
	return t.Kind.String()
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// columns returns what SELECT * gives of a table or a view.
func (c Catalog) columns(ctx context.Context, schema, name string) ([]plan.Column, error) {
	q := sandbox.Query{
		SQL:     "SELECT * FROM " + quote(schema) + "." + quote(name),
		MayRead: func(database string) error { return c.Actor.May(access.Read, access.Database(database)) },
	}
	checked, err := c.Tables.Storage.CheckQuery(ctx, q)
	if err == nil {
		return checked.Columns, nil
	}
	defined, isDefined := systemTables()[schema][name]
	if !isDefined {
		return nil, err
	}
	var columns []plan.Column
	for _, column := range Listing(defined.columns).Columns {
		columns = append(columns, plan.Column{Name: column.Name, Type: column.Type})
	}
	return columns, nil
}

// eachColumn gives none for a view that the person cannot read, or that no longer works.
func (c Catalog) eachColumn(ctx context.Context, visit func(r relation, position int64, column plan.Column)) error {
	return c.eachRelation(ctx, func(r relation) error {
		columns, err := c.columns(ctx, r.schema, r.Name)
		if kind := fault.KindOf(err); err != nil && (kind == fault.Internal || kind == fault.Temporary) {
			return err
		}
		for i, column := range columns {
			visit(r, int64(i+1), column)
		}
		return context.Cause(ctx)
	})
}
