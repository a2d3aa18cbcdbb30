package browse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage/value"
	"sluice/db/trino"
)

// maxSkippedRows bounds paging, since Trino sorts all the rows that it skips.
const maxSkippedRows = 100_000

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
			// Trino would write 1.5 as 1.5E0.
			value = fmt.Sprintf(`coalesce(regexp_replace(CAST(try_cast(%s AS decimal(38, 17)) AS varchar), '(\.\d+?)0*$', '$1'), %s)`, trino.Quote(column.Name), value)
		}
		tests[i] = fmt.Sprintf("strpos(lower(%s), lower(%s)) > 0", value, trino.Literal(text))
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

func (s *trinoSelection) rows() string {
	return "SELECT " + s.columnList() + s.from
}

// order breaks ties by every column: Iceberg's rows have no order of their own.
func (s *trinoSelection) order(view View) string {
	direction := " NULLS FIRST"
	if view.Descending {
		direction = " DESC NULLS LAST"
	}
	keys := []string{s.sortKey}
	for _, column := range s.Columns {
		keys = append(keys, trino.Quote(column.Name))
	}
	return " ORDER BY " + strings.Join(keys, direction+", ") + direction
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

// Page has for a page's key the number of rows before its edge.
func (t Trino) Page(ctx context.Context, view View) (Page, error) {
	s, err := t.selection(view)
	if err != nil {
		return Page{}, err
	}
	key, limit := cmp.Or(view.After, view.Before, "0"), view.pageRows()
	edge, err := strconv.ParseUint(key, pageKeyBase, 31)
	if err != nil {
		return Page{}, badKey(key)
	}
	skipped := int(edge)
	if view.After == "" {
		skipped = max(skipped-limit, 0)
	}
	if skipped > maxSkippedRows {
		return Page{}, fault.New(fault.TooLarge, "Paging on Trino ends after %d rows. Filter the rows, or export them", maxSkippedRows)
	}
	page, size := Page{Grid: record.Grid{Columns: t.Columns}}, 0
	if skipped > 0 {
		page.Previous = strconv.FormatInt(int64(skipped), pageKeyBase)
	}
	err = t.read(ctx, fmt.Sprintf("%s%s OFFSET %d LIMIT %d", s.rows(), s.order(view), skipped, limit+1), func(batch *record.Batch) error {
		for row := range batch.Len() {
			if len(page.Rows) == limit || size >= maxPageBytes {
				page.Next = strconv.FormatInt(int64(skipped+len(page.Rows)), pageKeyBase)
				break
			}
			page.Rows = append(page.Rows, batch.Row(row))
		}
		size += len(batch.Data)
		return nil
	})
	return page, err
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
