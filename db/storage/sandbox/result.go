package sandbox

import (
	"github.com/tidwall/gjson"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
)

// result turns an engine's rows into batches. A boolean is 0 or 1 in them, and JSON is text.
type result struct {
	all []resultColumn
	// converted has the indexes of the columns whose values SQLite does not hold as a result shows them.
	converted []int
	rows      int64
}

type resultColumn struct {
	plan.Column
	asStored bool
	// seen is the kinds of value that have come, for a column whose values decide its type.
	seen valueKinds
}

type valueKinds uint8

const (
	// smallInt is exact as a double, and largeInt may not be.
	smallInt valueKinds = 1 << iota
	largeInt
	fraction
	text
)

// newResult is told which columns the engine gives as a table has them.
func newResult(columns []plan.Column, asStored map[int]bool) (r result) {
	for i, column := range columns {
		r.all = append(r.all, resultColumn{Column: column, asStored: asStored[i]})
		switch kind := column.Type.Kind; {
		case kind == types.Zoned && !asStored[i], kind == types.Days, kind == types.Months,
			kind == types.Number, kind == types.Variant, kind.IsComposite():
			r.converted = append(r.converted, i)
		}
	}
	return r
}

// ColumnsOf returns the columns that a checked query will have. One whose values decide its type has none yet.
func ColumnsOf(p *plan.Plan) []record.Column {
	r := newResult(p.Columns, nil)
	return r.columns()
}

func (r *result) columns() []record.Column {
	columns := make([]record.Column, len(r.all))
	for i, column := range r.all {
		t := column.Type.Stored()
		switch {
		case t != record.Untyped || column.seen == 0:
		case column.seen&(fraction|text) == 0:
			t = record.Long
		case column.seen&(largeInt|text) == 0:
			t = record.Double
		default:
			t = record.String
		}
		columns[i] = record.Column{Name: column.Name, Type: t, Unnamed: column.Unnamed}
	}
	return columns
}

func (r *result) start(batch *record.Batch) {
	batch.Reset()
	for _, column := range r.all {
		batch.AddVector(record.Field{Name: column.Name, Type: column.Type.Stored()})
	}
}

// fill replaces the batch's rows with the next, and reports whether more may follow.
func (r *result) fill(batch *record.Batch, stmt *sqlite.Stmt) (more bool, err error) {
	r.start(batch)
	for !batch.Full() {
		more, err = stmt.Step()
		if !more {
			return false, err
		}
		r.rows++
		if err := stmt.AppendRow(batch, r.rows); err != nil {
			return false, err
		}
		for _, i := range r.converted {
			batch.Vectors[i].Cells[batch.Len()-1], err = r.all[i].cell(batch, func(t types.Type) types.Value { return types.FromSQLite(t, stmt.Cell(i).Value()) })
			if err != nil {
				return false, err
			}
		}
	}
	return true, nil
}

func (r *result) appendFromTrino(batch *record.Batch, row []gjson.Result) error {
	for i := range r.all {
		cell, err := r.all[i].cell(batch, func(t types.Type) types.Value {
			if r.all[i].asStored && row[i].Type == gjson.String && t.Kind != types.Double {
				return row[i].Str
			}
			return types.FromTrino(t, row[i])
		})
		if err != nil {
			return err
		}
		batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cell)
	}
	r.rows++
	batch.Lines = append(batch.Lines, r.rows)
	return nil
}

// cell reads a value of the column, and stores it as a result shows it.
func (c *resultColumn) cell(batch *record.Batch, read func(types.Type) types.Value) (record.Cell, error) {
	const exactUpTo = 1 << 53
	var shown any
	if failure := types.Attempt(func() { shown = types.ToResult(c.Type, read(c.Type)) }); failure != nil {
		return record.Cell{}, fault.New(fault.Invalid, "column %s: %s", c.Name, failure.Message)
	}
	switch v := shown.(type) {
	case int64:
		c.seen |= smallInt
		if v < -exactUpTo || v > exactUpTo {
			c.seen |= largeInt
		}
		return record.IntCell(v), nil
	case float64:
		c.seen |= fraction
		return record.FloatCell(v), nil
	case string:
		c.seen |= text
		return batch.Store(record.Text, []byte(v)), nil
	}
	return record.Cell{}, nil
}
