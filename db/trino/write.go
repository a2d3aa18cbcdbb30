package trino

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// Write is a change to a table's rows and columns.
type Write struct {
	Table string
	// Snapshot is the table's present one. It is 0, and Before nil, if the table is to be made.
	Snapshot      int64
	Before, After []record.Column
	// Kept sums up the rows that stay; it is zero if none do.
	Kept Totals
	// Stage has the new rows. It may be nil.
	Stage *Stage
	// MergeKeys make new rows update the kept ones; KeepTime spares their time.
	MergeKeys []string
	KeepTime  bool
	// DefaultTime, unless it is zero, stands in for a missing time, and makes no row differ.
	DefaultTime time.Time
	// Cleared are columns that a merge sets even if the new rows lack them.
	Cleared []string
}

// Totals sums up a table's rows. Bytes is an estimate.
type Totals struct{ Rows, Bytes, NewestTime int64 }

// Forecast is what a write will come to.
type Forecast struct {
	Totals
	// Superseded counts a merge's rows whose key comes again, Matched those that
	// match a kept one, and Changed those that also differ from it.
	Superseded, Matched, Changed int64
	oldestTime                   int64
}

// Plan works out the one statement that makes a change. It changes no table.
func (s Schema) Plan(ctx context.Context, w Write) (step Step, f Forecast, err error) {
	step = Step{Table: w.Table, Snapshot: w.Snapshot}
	if err := s.checkColumns(ctx, w); err != nil {
		return step, f, err
	}
	if w.Stage == nil || w.Stage.rows == 0 {
		w.Stage, w.MergeKeys = nil, nil
	} else if err := w.Stage.declare(ctx); err != nil {
		return step, f, err
	}
	kept := w.keptRows(s.Table(w.Table))
	if f, err = s.forecast(ctx, w, kept); err != nil {
		return step, f, err
	}
	step.Rows = f.Rows
	if !w.inPlace() {
		step.statement = s.create(w.Table, w.Before != nil, f, w.allRows(kept))
		return step, f, nil
	}
	alter := "ALTER TABLE " + s.Table(w.Table)
	for _, column := range w.After[len(w.Before):] {
		step.Added = append(step.Added, column.Name)
		step.preparation = append(step.preparation, alter+" ADD COLUMN "+Quote(column.Name)+" "+sqlType(column.Type))
	}
	switch {
	case w.Stage == nil:
	case w.MergeKeys != nil:
		step.preparation = append(step.preparation, alter+" SET PROPERTIES "+partitioning(f.oldestTime, f.NewestTime))
		step.statement = w.merge(s.Table(w.Table))
	default:
		step.preparation = append(step.preparation, alter+" SET PROPERTIES "+partitioning(w.Stage.oldest, w.Stage.newest))
		step.statement = fmt.Sprintf("INSERT INTO %s (%s) %s", s.Table(w.Table), names(w.After), w.Stage.query(w.After))
	}
	return step, f, nil
}

// checkColumns keeps a change of columns from losing one that someone else has added.
func (s Schema) checkColumns(ctx context.Context, w Write) error {
	if w.Kept.Rows == 0 || w.inPlace() && len(w.After) == len(w.Before) {
		return nil
	}
	found, err := s.columns(ctx, s.Table(w.Table))
	if err == nil && names(found) != names(w.Before) {
		return fault.New(fault.Conflict, "Another program has changed the columns of '%s.%s' in Trino. Make them %s again, or replace the table",
			s.Name, w.Table, names(w.Before))
	}
	return err
}

func (s Schema) create(table string, replace bool, f Forecast, query string) string {
	verb := "CREATE"
	if replace {
		verb = "CREATE OR REPLACE"
	}
	return fmt.Sprintf("%s TABLE %s WITH (format = 'PARQUET', %s) AS %s", verb, s.Table(table), partitioning(f.oldestTime, f.NewestTime), query)
}

func names(columns []record.Column) string {
	return Quote(record.ColumnNames(columns)...)
}

// inPlace reports whether the kept rows can stay where they are. Iceberg adds
// columns only at the end, and turns none of these types into another.
func (w Write) inPlace() bool {
	return w.Kept.Rows > 0 && len(w.Before) <= len(w.After) &&
		slices.EqualFunc(w.Before, w.After[:len(w.Before)], func(a, b record.Column) bool {
			return a.Name == b.Name && sqlType(a.Type) == sqlType(b.Type)
		})
}

// keptRows returns the query for the rows that stay, as the new columns.
func (w Write) keptRows(table string) string {
	from := " FROM " + table
	if w.Kept.Rows == 0 {
		from = " WHERE false"
	}
	return "SELECT " + list(w.After, func(column record.Column) string {
		value := "NULL"
		if w.Kept.Rows > 0 && slices.ContainsFunc(w.Before, func(c record.Column) bool { return c.Name == column.Name }) {
			value = Quote(column.Name)
		}
		return cast(value, column.Type) + " AS " + Quote(column.Name)
	}) + from
}

// allRows returns the query for what the table is to hold.
func (w Write) allRows(kept string) string {
	switch {
	case w.Stage == nil:
		return kept
	case w.MergeKeys == nil:
		return kept + " UNION ALL " + w.Stage.query(w.After)
	}
	return "SELECT " + list(w.After, func(c record.Column) string { return w.merged(c.Name) + " AS " + Quote(c.Name) }) + w.join(kept)
}

func (s Schema) forecast(ctx context.Context, w Write, kept string) (Forecast, error) {
	f := Forecast{Totals: w.Kept}
	if w.Stage != nil {
		f.Rows, f.Bytes = f.Rows+w.Stage.rows, f.Bytes+w.Stage.bytes
		f.oldestTime, f.NewestTime = w.Stage.oldest, w.Stage.newest
	}
	switch {
	case w.MergeKeys != nil:
		n, err := s.Numbers(ctx, fmt.Sprintf("SELECT count(*), min(%s), max(%[1]s), count(DISTINCT s.%s), count(DISTINCT if(t.time IS NOT NULL, s.%[2]s)), "+
			"count(DISTINCT if(t.time IS NOT NULL AND %s, s.%[2]s))%[4]s",
			w.merged(record.TimeColumn), Quote(order.Name), w.differs(), w.join(kept)))
		if err != nil {
			return f, err
		}
		f.Rows, f.oldestTime, f.NewestTime, f.Superseded, f.Matched, f.Changed = n[0], n[1], n[2], w.Stage.rows-n[3], n[4], n[5]
	case w.inPlace() && (w.Stage == nil || w.Kept.NewestTime > f.NewestTime):
		f.NewestTime = w.Kept.NewestTime
	case !w.inPlace() && w.Kept.Rows > 0:
		return f, s.measure(ctx, &f, w.allRows(kept))
	}
	return f, nil
}

func (s Schema) measure(ctx context.Context, f *Forecast, query string) error {
	n, err := s.Numbers(ctx, "SELECT count(*), min(time), max(time) FROM ("+query+")")
	if err == nil {
		f.Rows, f.oldestTime, f.NewestTime = n[0], n[1], n[2]
	}
	return err
}

// In a merge, t is the table and s the last staged row of each key.

func (w Write) source() string {
	return fmt.Sprintf(`(SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY %s ORDER BY %s DESC) AS "#age" FROM (%s)) WHERE "#age" = 1) s`,
		Quote(w.MergeKeys...), Quote(order.Name), w.Stage.query(append(slices.Clip(w.After), order.Column)))
}

func (w Write) sameKey() string {
	same := make([]string, len(w.MergeKeys))
	for i, key := range w.MergeKeys {
		same[i] = fmt.Sprintf("t.%s = s.%[1]s", Quote(key))
	}
	return strings.Join(same, " AND ")
}

func (w Write) join(kept string) string {
	return fmt.Sprintf(" FROM (%s) t FULL JOIN %s ON %s", kept, w.source(), w.sameKey())
}

func (w Write) updates(column string) bool {
	arrives := w.Stage.has(column) || slices.Contains(w.Cleared, column)
	return arrives && !slices.Contains(w.MergeKeys, column) && (column != record.TimeColumn || !w.KeepTime)
}

// differs is the condition that s would change t.
func (w Write) differs() string {
	cases := "CASE WHEN false THEN false"
	for _, column := range w.After {
		if !w.updates(column.Name) {
			continue
		}
		cases += fmt.Sprintf(" WHEN t.%s IS DISTINCT FROM s.%[1]s", Quote(column.Name))
		if column.Name == record.TimeColumn && !w.DefaultTime.IsZero() {
			cases += fmt.Sprint(" AND s.time != ", w.DefaultTime.Unix())
		}
		cases += " THEN true"
	}
	return cases + " ELSE false END"
}

// merged returns a column's value in the join.
func (w Write) merged(column string) string {
	switch {
	case !w.updates(column):
		return fmt.Sprintf("if(t.time IS NULL, s.%s, t.%[1]s)", Quote(column))
	case column == record.TimeColumn:
		return fmt.Sprintf("if(s.time IS NOT NULL AND (t.time IS NULL OR %s), s.time, t.time)", w.differs())
	}
	return fmt.Sprintf("if(s.time IS NULL, t.%s, s.%[1]s)", Quote(column))
}

func (w Write) merge(table string) string {
	update := ""
	if changing := slices.DeleteFunc(slices.Clone(w.After), func(c record.Column) bool { return !w.updates(c.Name) }); len(changing) > 0 {
		update = " WHEN MATCHED AND " + w.differs() + " THEN UPDATE SET " + list(changing, func(c record.Column) string { return Quote(c.Name) + " = s." + Quote(c.Name) })
	}
	return fmt.Sprintf("MERGE INTO %s t USING %s ON %s%s WHEN NOT MATCHED THEN INSERT (%s) VALUES (%s)", table, w.source(), w.sameKey(), update,
		names(w.After), list(w.After, func(c record.Column) string { return "s." + Quote(c.Name) }))
}

// ExactAsDouble reports whether a double would keep each value of a long column.
func (s Schema) ExactAsDouble(ctx context.Context, table, column string) (bool, error) {
	// The largest long becomes another number, which is cast back to it.
	found, err := s.Numbers(ctx, fmt.Sprintf(`SELECT 1 FROM %s WHERE %s NOT BETWEEN -9007199254740992 AND 9007199254740992
		AND (%[2]s = 9223372036854775807 OR %[2]s IS DISTINCT FROM try_cast(CAST(%[2]s AS double) AS bigint)) LIMIT 1`, s.Table(table), Quote(column)))
	return len(found) == 0, err
}
