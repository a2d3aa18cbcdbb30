package metadata

import (
	"context"
	"fmt"
	"strings"

	"sluice/db/fault"
	"sluice/db/sql/library"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/jobs/query"
)

// Show answers SHOW or DESCRIBE, before any LIKE. what is that of syntax.Show.
func (c Catalog) Show(ctx context.Context, what, schema, name string) (*plan.Table, error) {
	switch what {
	case "catalogs":
		return textListing("Catalog", c.Name), nil
	case "schemas":
		schemas, err := c.schemas(ctx)
		return textListing("Schema", schemas...), err
	case "tables":
		relations, err := c.relationsOf(ctx, schema)
		listing := Listing("Table")
		for _, r := range relations {
			listing.Rows = append(listing.Rows, []types.Value{r.Name})
		}
		return listing, err
	case "columns":
		columns, err := c.columns(ctx, schema, name)
		listing := Listing("Column, Type, Extra, Comment")
		for _, column := range columns {
			listing.Rows = append(listing.Rows, []types.Value{column.Name, TypeName(column.Type), "", ""})
		}
		return listing, err
	case "functions":
		return functions(), nil
	case "session":
		return Listing("Name, Value, Default, Type, Description"), nil
	case "create table":
		sql, err := c.createTable(ctx, schema, name)
		return textListing("Create Table", sql), err
	}
	return c.createView(ctx, schema, name, what == "create materialized view")
}

func textListing(column string, texts ...string) *plan.Table {
	listing := Listing(column)
	for _, text := range texts {
		listing.Rows = append(listing.Rows, []types.Value{text})
	}
	return listing
}

func functions() *plan.Table {
	listing := Listing("Function, Return Type, Argument Types, Function Type, Deterministic boolean, Description")
	kinds := map[library.Kind]string{library.Scalar: "scalar", library.Aggregate: "aggregate", library.Window: "window"}
	for _, group := range library.Groups() {
		for _, f := range group.Functions {
			if f.Help == "" || group.Hive {
				continue
			}
			name, rest, _ := strings.Cut(f.Signature, "(")
			end := closingParenthesis(rest)
			listing.Rows = append(listing.Rows, []types.Value{name, strings.TrimSpace(rest[end+1:]), rest[:end], kinds[f.Kind], nil, f.Help})
		}
	}
	return listing
}

// closingParenthesis returns the index of the first that closes none in the text.
func closingParenthesis(text string) int {
	depth := 0
	return strings.IndexFunc(text, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		return depth < 0
	})
}

func (c Catalog) createTable(ctx context.Context, schema, name string) (string, error) {
	columns, err := c.columns(ctx, schema, name)
	lines := make([]string, len(columns))
	for i, column := range columns {
		lines[i] = "   " + quote(column.Name) + " " + TypeName(column.Type)
	}
	return fmt.Sprintf("CREATE TABLE %s.%s (\n%s\n)", quote(schema), quote(name), strings.Join(lines, ",\n")), err
}

func (c Catalog) createView(ctx context.Context, schema, name string, materialized bool) (*plan.Table, error) {
	view, err := c.Tables.Table(ctx, c.Actor, schema, name)
	if err != nil {
		return nil, err
	}
	kind, heading, isKind := "view", "Create View", view.IsView()
	if materialized {
		kind, heading, isKind = "materialized view", "Create Materialized View", view.IsDerived()
	}
	if !isKind {
		return nil, fault.New(fault.Invalid, "%s.%s is not a %s", schema, name, kind)
	}
	sql := query.VisibleSQL(c.Actor, schema, view)
	if sql == "" {
		return nil, fault.New(fault.Forbidden, "%s.%s reads a restricted database, so its SQL is not shown", schema, name)
	}
	return textListing(heading, fmt.Sprintf("%s %s.%s AS\n%s", strings.ToUpper(heading), quote(schema), quote(name), sql)), nil
}
