package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/trino"
)

// maxSkippedRows bounds paging, since Trino sorts all the rows that it skips.
const maxSkippedRows = 100_000

// trinoSelection is a view in Trino's SQL.
type trinoSelection struct {
	trino.Schema
	table description
	from  string
}

// selection refuses the same views as SQLite's, by making that one first.
func (s *trinoStore) selection(ctx context.Context, table string, view View) (sel trinoSelection, err error) {
	if sel.Schema, err = s.schema(ctx); err != nil {
		return sel, err
	}
	return inspect(ctx, s.Database, table, func(tx *transaction, t description) trinoSelection {
		checked := tx.selection(t, view)
		conditions := []string{"true"}
		if start := view.Range.Start; !start.IsZero() {
			conditions = append(conditions, fmt.Sprint("time >= ", wholeSecond(start)))
		}
		if end := view.Range.End; !end.IsZero() {
			conditions = append(conditions, fmt.Sprint("time < ", wholeSecond(end)))
		}
		sel.table = t
		for _, filter := range view.Filters {
			conditions = append(conditions, sel.filter(&checked, filter))
		}
		if view.Search != "" {
			conditions = append(conditions, trinoHolding(view.Search, t.Columns...))
		}
		sel.from = " FROM " + sel.Table(t.name) + " WHERE " + strings.Join(conditions, " AND ")
		return sel
	})
}

func (sel trinoSelection) filter(checked *selection, f Filter) string {
	column := checked.column(f.Column)
	name := trino.Quote(column.Name)
	switch f.Operator {
	case IsNull:
		return name + " IS NULL"
	case NotNull:
		return name + " IS NOT NULL"
	case Contains:
		return trinoHolding(f.Value, column)
	}
	var b record.Batch
	value := b.Value(checked.cell(&b, column, f.Value))
	operand := trino.Literal(value.Text)
	if name, typed := map[record.Kind]string{record.Int: "BIGINT ", record.Float: "DOUBLE ", record.Bool: "BOOLEAN "}[value.Kind]; typed {
		operand = name + operand
	}
	comparison := comparisons[f.Operator]
	if f.Operator == NotEqual {
		comparison = "IS DISTINCT FROM"
	}
	return sel.ordered(column, name) + " " + comparison + " " + sel.ordered(column, operand)
}

// ordered is description.ordered for Trino, whose cast keeps only milliseconds too.
func (sel trinoSelection) ordered(column record.Column, value string) string {
	if column.Type != record.Timestamp || sel.table.Timezone == "" {
		return value
	}
	return fmt.Sprintf("(format_datetime(CAST(substr(%s, 1, 19) || substr(%[1]s, -6) AS timestamp with time zone) AT TIME ZONE 'UTC', "+
		"'yyyy-MM-dd HH:mm:ss') || substr(%[1]s, 20, length(%[1]s) - 25))", value)
}

func trinoHolding(text string, columns ...record.Column) string {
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

func (sel trinoSelection) rows() string {
	return "SELECT " + trino.Quote(columnNames(sel.table.Columns)...) + sel.from
}

// order breaks ties by every column: Iceberg's rows have no order of their own.
func (sel trinoSelection) order(view View) string {
	direction := " NULLS FIRST"
	if view.Descending {
		direction = " DESC NULLS LAST"
	}
	first := sel.table.Columns[positions(sel.table.Columns)[cmp.Or(view.Sort, record.TimeColumn)]]
	keys := []string{sel.ordered(first, trino.Quote(first.Name))}
	for _, column := range sel.table.Columns {
		keys = append(keys, trino.Quote(column.Name))
	}
	return " ORDER BY " + strings.Join(keys, direction+", ") + direction
}

func (sel trinoSelection) read(ctx context.Context, query string, emit func(*record.Batch) error) error {
	return sel.Read(ctx, query, func(batch *record.Batch) error {
		for i, column := range sel.table.Columns {
			batch.Vectors[i].Type = column.Type
		}
		restoreKinds(batch, sel.table.Columns)
		return emit(batch)
	})
}

func (s *trinoStore) scan(ctx context.Context, table string, view View, emit func(*record.Batch) error) error {
	sel, err := s.selection(ctx, table, view)
	if err != nil {
		return err
	}
	query := sel.rows()
	if view.Sort != "" || view.Descending || view.Range != (record.Range{}) {
		query += sel.order(view)
	}
	return sel.read(ctx, query, emit)
}

func (s *trinoStore) count(ctx context.Context, table string, view View) (int64, error) {
	sel, err := s.selection(ctx, table, view)
	if err != nil {
		return 0, err
	}
	return sel.Number(ctx, "SELECT count(*)"+sel.from)
}

// browse has for a page's key the number of rows before its edge.
func (s *trinoStore) browse(ctx context.Context, table string, view View) (Page, error) {
	sel, err := s.selection(ctx, table, view)
	if err != nil {
		return Page{}, err
	}
	key, limit := cmp.Or(view.After, view.Before, "0"), view.pageRows()
	edge, err := strconv.ParseUint(key, pageKeyBase, 31)
	if err != nil {
		return Page{}, fault.New(fault.Invalid, "%q is not the key of a page", key)
	}
	skipped := int(edge)
	if view.After == "" {
		skipped = max(skipped-limit, 0)
	}
	if skipped > maxSkippedRows {
		return Page{}, fault.New(fault.TooLarge, "Paging on Trino ends after %d rows. Filter the rows, or export them", maxSkippedRows)
	}
	page, size := Page{Grid: record.Grid{Columns: sel.table.Columns}}, 0
	if skipped > 0 {
		page.Previous = strconv.FormatInt(int64(skipped), pageKeyBase)
	}
	err = sel.read(ctx, fmt.Sprintf("%s%s OFFSET %d LIMIT %d", sel.rows(), sel.order(view), skipped, limit+1), func(batch *record.Batch) error {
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

func (s *trinoStore) timeline(ctx context.Context, table string, view View) ([]Period, error) {
	all, err := s.selection(ctx, table, View{Range: view.Range})
	if err != nil {
		return nil, err
	}
	ends, err := all.Numbers(ctx, "SELECT min(time), max(time)"+all.from+" HAVING count(*) > 0")
	if err != nil || len(ends) == 0 {
		return nil, err
	}
	sel, err := s.selection(ctx, table, view)
	if err != nil {
		return nil, err
	}
	var timeline []Period
	var starts []string
	for _, span := range view.periods(ends[0], ends[1]) {
		timeline, starts = append(timeline, Period{Range: span}), append(starts, fmt.Sprint(wholeSecond(span.Start)))
	}
	counts, err := sel.Numbers(ctx, fmt.Sprintf("SELECT width_bucket(time, ARRAY[%s]), count(*)%s GROUP BY 1", strings.Join(starts, ", "), sel.from))
	for pair := range slices.Chunk(counts, 2) {
		timeline[max(pair[0]-1, 0)].Rows += pair[1]
	}
	return timeline, err
}
