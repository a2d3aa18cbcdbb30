package browse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/value"
	"sluice/db/trino"
)

// Query reads a SQL view, through queries in Trino's dialect on either engine.
type Query struct {
	// Run runs one with the reader's permissions.
	Run func(ctx context.Context, sql string, emit func(*record.Batch) error) error
	Table
	// Unordered says that the engine may give the rows in another order each time.
	Unordered bool
}

// querySelection is a view in SQL that the front end checks.
type querySelection struct {
	selection
	from string
}

func (q Query) selection(view View) (*querySelection, error) {
	if view.ranged() && !q.hasTime() {
		return nil, fault.New(fault.Invalid, "View %s has no time column to narrow by", q.Name)
	}
	s := new(querySelection)
	s.Table, s.engine = q.Table, s
	view.Sort = cmp.Or(view.Sort, q.Columns[0].Name)
	s.compile(view)
	s.from = " FROM " + trino.Quote(q.Name) + " WHERE " + s.where
	return s, s.err
}

func (q Query) hasTime() bool {
	return slices.ContainsFunc(q.Columns, record.Column.IsTime)
}

func (*querySelection) operand(v record.Value) string {
	return literalTypes[v.Kind] + trino.Literal(v.Text)
}

// inUTC is not needed, since the front end compares timestamps as instants.
func (*querySelection) inUTC(moment string) string { return moment }

func (*querySelection) holding(text string, columns []record.Column) string {
	tests := make([]string, len(columns))
	for i, column := range columns {
		tests[i] = fmt.Sprintf("WHEN strpos(lower(%s), lower(%s)) > 0 THEN true", asText(column), trino.Literal(text))
	}
	return "CASE " + strings.Join(tests, " ") + " END"
}

func asText(column record.Column) string {
	name := trino.Quote(column.Name)
	switch column.Type {
	case record.JSON:
		return "json_format(CAST(" + name + " AS json))"
	case record.Double:
		return doubleAsText(name)
	}
	return "CAST(" + name + " AS varchar)"
}

// rows returns the query for the rows, in the view's own order unless another is asked for.
func (q Query) rows(view View) (string, error) {
	s, err := q.selection(view)
	if err != nil {
		return "", err
	}
	query := "SELECT *" + s.from
	if view.Sort == "" && !view.Descending && !q.Unordered {
		return query, nil
	}
	// Ties are broken by every column, so that pages neither repeat nor miss a row.
	var keys []string
	for _, column := range append([]record.Column{s.column(cmp.Or(view.Sort, q.Columns[0].Name))}, q.Columns...) {
		if column.Type == record.JSON {
			keys = append(keys, asText(column)+direction(view))
		} else {
			keys = append(keys, trino.Quote(column.Name)+direction(view))
		}
	}
	return query + " ORDER BY " + strings.Join(keys, ", "), nil
}

func (q Query) read(ctx context.Context, sql string, emit func(*record.Batch) error) error {
	return q.Run(ctx, sql, func(batch *record.Batch) error {
		if len(batch.Vectors) != len(q.Columns) {
			return fault.New(fault.Conflict, "The columns of %s have just changed. Try again", q.Name)
		}
		value.RestoreKinds(batch, q.Columns)
		return emit(batch)
	})
}

func (q Query) Scan(ctx context.Context, view View, emit func(*record.Batch) error) error {
	sql, err := q.rows(view)
	if err != nil {
		return err
	}
	var none record.Batch
	for _, column := range q.Columns {
		none.AddVector(record.Field{Name: column.Name, Type: column.Type})
	}
	if err := emit(&none); err != nil {
		return err
	}
	return q.read(ctx, sql, emit)
}

func (q Query) Page(ctx context.Context, view View) (Page, error) {
	sql, err := q.rows(view)
	if err != nil {
		return Page{}, err
	}
	return pageByOffset(view, q.Columns, func(clause string, emit func(*record.Batch) error) error {
		return q.read(ctx, sql+clause, emit)
	})
}

func (q Query) Count(ctx context.Context, view View) (rows int64, err error) {
	s, err := q.selection(view)
	if err != nil {
		return 0, err
	}
	err = q.Run(ctx, "SELECT count(*)"+s.from, func(batch *record.Batch) error {
		rows = batch.Vectors[0].Cells[0].Int()
		return nil
	})
	return rows, err
}

// Timeline is empty, since each period would run the view's query again.
func (Query) Timeline(context.Context, View) ([]Period, error) { return nil, nil }
