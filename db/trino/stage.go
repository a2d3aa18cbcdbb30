package trino

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// field is a column as the files have it. One that changes its type during a
// load has a field for each, and a file has nulls for the fields that it lacks.
type field struct {
	record.Column
	name string
}

// order numbers the rows, so that a merge can tell the last one of a key.
var order = field{record.Column{Name: "#order", Type: record.Long}, "n"}

// Stage is a load's rows on their way to Trino: Parquet files, and a Hive table that reads them.
type Stage struct {
	schema Schema
	id     string
	// fields are those of all parts, and filling those of the open one.
	fields, filling []field
	part            part
	parts           int
	declared        bool

	rows, bytes    int64
	oldest, newest int64
	inexact        map[string]bool
}

// NewStage returns an empty stage, which must be discarded or swept.
func (s Schema) NewStage() *Stage {
	return &Stage{schema: s, id: NewTag(), fields: []field{order}, oldest: math.MaxInt64, newest: math.MinInt64, inexact: map[string]bool{}}
}

func (s *Stage) folder() string { return s.schema.Tag + "/" + s.id }
func (s *Stage) table() string  { return s.schema.staging().Table(s.schema.Tag + "_" + s.id) }

// ExactAsDouble reports whether a double would keep each long that a column has staged.
func (s *Stage) ExactAsDouble(column string) bool { return !s.inexact[column] }

// Write adds rows, in which batch.Vectors[i] fills columns[i].
func (s *Stage) Write(ctx context.Context, columns []record.Column, batch *record.Batch) error {
	if batch.Len() == 0 {
		return nil
	}
	if err := s.openPart(ctx, columns); err != nil {
		return err
	}
	numbers := make([]record.Cell, batch.Len())
	for i := range numbers {
		s.rows++
		numbers[i] = record.IntCell(s.rows)
	}
	for i, f := range s.filling {
		cells := numbers
		if f != order {
			cells = batch.Vectors[i].Cells
		}
		if err := s.observe(f, cells); err != nil {
			return err
		}
		if err := s.part.write(f, batch, cells); err != nil {
			return err
		}
	}
	return s.part.endBatch(batch)
}

func (s *Stage) observe(f field, cells []record.Cell) error {
	text := sqlType(f.Type) == sqlType(record.String)
	for _, cell := range cells {
		switch n := cell.Int(); {
		case cell.Kind == record.Null:
		case f.Type == record.Untyped, cell.HasText() != text, cell.Kind == record.Float && f.Type != record.Double:
			return fault.New(fault.Invalid, "Column %s has a value that is not of its type, which Trino cannot hold", f.Name)
		case f.Name == record.TimeColumn:
			s.oldest, s.newest = min(s.oldest, n), max(s.newest, n)
		case f.Type == record.Long && (float64(n) >= math.MaxInt64 || int64(float64(n)) != n):
			s.inexact[f.Name] = true
		}
	}
	return nil
}

// openPart makes sure that the open part has room, and these columns.
func (s *Stage) openPart(ctx context.Context, columns []record.Column) (err error) {
	if s.part != nil && !s.part.full() &&
		slices.EqualFunc(s.filling[:len(s.filling)-1], columns, field.holds) {
		return nil
	}
	if err := s.sendPart(ctx); err != nil {
		return err
	}
	s.filling = nil
	for _, column := range columns {
		i := slices.IndexFunc(s.fields, func(f field) bool { return f.holds(column) })
		if i < 0 {
			i = len(s.fields)
			s.fields = append(s.fields, field{column, fmt.Sprint("f", i)})
		}
		s.filling = append(s.filling, s.fields[i])
	}
	s.filling = append(s.filling, order)
	s.part, err = newPart(s.schema.TempDir, s.filling)
	return err
}

func (f field) holds(column record.Column) bool {
	return f.Name == column.Name && f.Type == column.Type
}

func (s *Stage) sendPart(ctx context.Context) error {
	p := s.part
	if p == nil {
		return nil
	}
	defer p.remove()
	s.part = nil
	content, err := p.finish()
	if err != nil {
		return err
	}
	s.parts++
	s.bytes += content.Size()
	return s.schema.files().put(ctx, fmt.Sprintf("%s/%d.parquet", s.folder(), s.parts), content)
}

// declare shows the files to Trino, and makes sure that it sees every row.
func (s *Stage) declare(ctx context.Context) error {
	if err := s.sendPart(ctx); err != nil {
		return err
	}
	s.declared = true
	location := strings.TrimSuffix(s.schema.StagingLocation, "/") + "/" + s.folder()
	err := s.schema.exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s) WITH (format = 'PARQUET', external_location = %s)",
		s.table(), list(s.fields, func(f field) string { return f.name + " " + sqlType(f.Type) }), Literal(location)))
	if err != nil {
		return err
	}
	seen, err := s.schema.Number(ctx, "SELECT count(*) FROM "+s.table())
	if err == nil && seen != s.rows {
		return fault.Field("staging_location", "Trino sees %d of the %d rows that were written there. It must be the same place for both", seen, s.rows)
	}
	return err
}

func (s *Stage) has(column string) bool {
	return slices.ContainsFunc(s.fields, func(f field) bool { return f.Name == column })
}

// query returns the rows as a table's columns.
func (s *Stage) query(columns []record.Column) string {
	return "SELECT " + list(columns, func(column record.Column) string {
		value := cast("NULL", column.Type)
		for _, f := range s.fields {
			if f.Name == column.Name && f.Type != record.Untyped {
				value = "coalesce(" + cast(f.name, column.Type) + ", " + value + ")"
			}
		}
		return value + " AS " + Quote(column.Name)
	}) + " FROM " + s.table()
}

// Discard removes the files and their table. What it fails to, Sweep does.
func (s *Stage) Discard(ctx context.Context) error {
	if s.part != nil {
		s.part.remove()
		s.part = nil
	}
	if s.declared {
		if err := s.schema.exec(ctx, "DROP TABLE IF EXISTS "+s.table()); err != nil {
			return err
		}
	}
	if s.parts == 0 {
		return nil
	}
	return s.schema.files().remove(ctx, s.folder())
}
