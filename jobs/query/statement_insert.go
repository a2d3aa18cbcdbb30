package query

import (
	"context"
	"slices"
	"strings"

	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/jobs/load"
)

func (w *statement) insert(ctx context.Context, insert *syntax.Insert) error {
	if err := w.require(aTable); err != nil {
		return err
	}
	checked, err := w.Storage.CheckQuery(ctx, w.e.query(w.step))
	if err != nil {
		return err
	}
	names, err := w.filledColumns(insert.Columns, record.ColumnNames(columnsOf(checked)))
	if err != nil {
		return err
	}
	if err := w.spool(ctx, w.e, w.e.query(w.step)); err != nil {
		return err
	}
	for i, name := range names {
		if !w.e.order.DryRun {
			name = w.fieldOf(name)
		}
		w.e.report.Columns[i].Name = name
	}
	mode := record.Append
	if insert.Overwrite {
		mode = record.Truncate
	}
	return w.commit(ctx, load.Request{Output: load.Output{Mode: mode}}, true)
}

// fieldOf returns the name by which a load fills a column. That is its own, unless
// another column was renamed from it, and so is still filled by a field of that name.
func (w *statement) fieldOf(name string) string {
	claimed := slices.ContainsFunc(w.target.Columns, func(c record.Column) bool { return c.Field == name && c.Name != name })
	for _, column := range w.target.Columns {
		if claimed && column.Name == name && column.Field != "" {
			return column.Field
		}
	}
	return name
}

// filledColumns returns the table's column for each of the query's. Trino goes by
// position and Treasure Data by name, so where the two differ the statement must say.
func (w *statement) filledColumns(listed, given []string) ([]string, error) {
	all := record.ColumnNames(w.target.Columns)
	if listed != nil {
		return listed, w.checkListed(listed, all, len(given))
	}
	for i, name := range given {
		given[i] = strings.ToLower(name)
	}
	// A table that was created and never filled takes its columns from the first rows.
	if len(all) == 1 && w.target.Rows == 0 {
		return given, nil
	}
	byName := w.checkListed(given, all, len(given)) == nil
	positional := all
	if len(given) != len(all) {
		positional = withoutTime(all)
	}
	fits := len(given) == len(positional)
	switch {
	case byName && (!fits || slices.Equal(withoutTime(given), withoutTime(all)) || slices.Contains(given, record.TimeColumn) && len(given) < len(all)):
		return given, nil
	case !fits:
		return nil, w.errorf("the query has %d columns, and %s has these: %s. List the columns to fill after the table's name",
			len(given), w.effect.Place, strings.Join(all, ", "))
	}
	for i, name := range given {
		if name != positional[i] && slices.Contains(all, name) {
			return nil, w.errorf("the query's column %s stands where %s has %s. List the columns to fill after the table's name, in the query's order",
				name, w.effect.Place, positional[i])
		}
	}
	return positional, nil
}

func withoutTime(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == record.TimeColumn })
}

func (w *statement) checkListed(listed, all []string, given int) error {
	for i, name := range listed {
		if !slices.Contains(all, name) {
			return w.errorf("%s has no column %s; it has %s", w.effect.Place, name, strings.Join(all, ", "))
		}
		if slices.Contains(listed[:i], name) {
			return w.errorf("the column %s is listed twice", name)
		}
	}
	if len(listed) != given {
		return w.errorf("%d columns are listed, but the query has %d", len(listed), given)
	}
	return nil
}
