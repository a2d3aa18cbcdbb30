package browse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"sluice/db/record"
	"sluice/db/storage/value"
	"sluice/db/trino"
)

// Trino reads an Iceberg table.
type Trino struct {
	Schema trino.Schema
	Table
}

// trinoSelection is a view in Trino's SQL.
type trinoSelection struct {
	selection
	from string
}

func (t Trino) selection(view View) (*trinoSelection, error) {
	s := new(trinoSelection)
	s.Table, s.engine = t.Table, s
	s.compile(view)
	s.from = " FROM " + t.Schema.Table(t.Name) + " WHERE " + s.where
	return s, s.err
}

var literalTypes = map[record.Kind]string{record.Int: "BIGINT ", record.Float: "DOUBLE ", record.Bool: "BOOLEAN "}

func (*trinoSelection) operand(v record.Value) string {
	return literalTypes[v.Kind] + trino.Literal(v.Text)
}

func (*trinoSelection) inUTC(moment string) string {
	return "format_datetime(CAST(" + moment + " AS timestamp with time zone) AT TIME ZONE 'UTC', 'yyyy-MM-dd HH:mm:ss')"
}

func (*trinoSelection) holding(text string, columns []record.Column) string {
	tests := make([]string, len(columns))
	for i, column := range columns {
		value := "CAST(" + trino.Quote(column.Name) + " AS varchar)"
		if column.Type == record.Double {
			value = doubleAsText(trino.Quote(column.Name))
		}
		tests[i] = fmt.Sprintf("strpos(lower(%s), lower(%s)) > 0", value, trino.Literal(text))
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

// doubleAsText spells a number as a page shows it. Trino would write 1.5 as 1.5E0.
func doubleAsText(name string) string {
	return fmt.Sprintf(`coalesce(regexp_replace(CAST(try_cast(%s AS decimal(38, 17)) AS varchar), '(\.\d+?)0*$', '$1'), CAST(%[1]s AS varchar))`, name)
}

func (s *trinoSelection) rows() string {
	return "SELECT " + s.columnList() + s.from
}

// order breaks ties by every column: Iceberg's rows have no order of their own.
func (s *trinoSelection) order(view View) string {
	keys := []string{s.sortKey}
	for _, column := range s.Columns {
		keys = append(keys, trino.Quote(column.Name))
	}
	return " ORDER BY " + strings.Join(keys, direction(view)+", ") + direction(view)
}

func (t Trino) read(ctx context.Context, query string, emit func(*record.Batch) error) error {
	return t.Schema.Read(ctx, query, func(batch *record.Batch) error {
		for i, column := range t.Columns {
			batch.Vectors[i].Type = column.Type
		}
		value.RestoreKinds(batch, t.Columns)
		return emit(batch)
	})
}

func (t Trino) Scan(ctx context.Context, view View, emit func(*record.Batch) error) error {
	s, err := t.selection(view)
	if err != nil {
		return err
	}
	query := s.rows()
	if view.Sort != "" || view.Descending || view.ranged() {
		query += s.order(view)
	}
	return t.read(ctx, query, emit)
}

func (t Trino) Count(ctx context.Context, view View) (int64, error) {
	s, err := t.selection(view)
	if err != nil {
		return 0, err
	}
	return t.Schema.Number(ctx, "SELECT count(*)"+s.from)
}

func (t Trino) Page(ctx context.Context, view View) (Page, error) {
	s, err := t.selection(view)
	if err != nil {
		return Page{}, err
	}
	return pageByOffset(view, t.Columns, func(clause string, emit func(*record.Batch) error) error {
		return t.read(ctx, s.rows()+s.order(view)+clause, emit)
	})
}

func (t Trino) Timeline(ctx context.Context, view View) ([]Period, error) {
	all, err := t.selection(View{Range: view.Range})
	if err != nil {
		return nil, err
	}
	ends, err := t.Schema.Numbers(ctx, "SELECT min(time), max(time)"+all.from+" HAVING count(*) > 0")
	if err != nil || len(ends) == 0 {
		return nil, err
	}
	s, err := t.selection(view)
	if err != nil {
		return nil, err
	}
	timeline := view.periods(ends[0], ends[1])
	var starts []string
	for _, period := range timeline {
		starts = append(starts, fmt.Sprint(wholeSecond(period.Start)))
	}
	counts, err := t.Schema.Numbers(ctx, fmt.Sprintf("SELECT width_bucket(time, ARRAY[%s]), count(*)%s GROUP BY 1", strings.Join(starts, ", "), s.from))
	for pair := range slices.Chunk(counts, 2) {
		timeline[max(pair[0]-1, 0)].Rows += pair[1]
	}
	return timeline, err
}
