package sandbox

import (
	"encoding/json"
	"time"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// result reads a query's rows and works out the types of its columns.
type result struct {
	// fields have the type of the stored column that they show, if any.
	fields []record.Field
	seen   []valueKinds
	rows   int64
}

// valueKinds is the set of kinds of value that a column has shown.
type valueKinds uint8

const (
	zeroOrOne valueKinds = 1 << iota
	// smallInt is exact as a double, and largeInt may not be.
	smallInt
	largeInt
	fraction
	// text is spelt as the stored column's type is, and otherText is not.
	text
	otherText
)

func newResult(columns []sqlite.Column, stored map[sqlite.Column]storedColumn) result {
	r := result{seen: make([]valueKinds, len(columns))}
	for _, column := range columns {
		origin := sqlite.Column{Database: column.Database, Table: column.Table, Origin: column.Origin}
		r.fields = append(r.fields, record.Field{Name: column.Name, Type: stored[origin].Type})
	}
	return r
}

// fill replaces the batch's rows with the next, and reports whether more may follow.
func (r *result) fill(batch *record.Batch, stmt *sqlite.Stmt) (more bool, err error) {
	batch.Reset()
	for _, field := range r.fields {
		batch.AddVector(field)
	}
	for !batch.Full() {
		more, err = stmt.Step()
		if !more {
			break
		}
		r.rows++
		if err = stmt.AppendRow(batch, r.rows); err != nil {
			return false, err
		}
	}
	r.observe(batch)
	return more, err
}

func (r *result) observe(batch *record.Batch) {
	for i, vector := range batch.Vectors {
		for _, cell := range vector.Cells {
			r.seen[i] |= kindOf(batch, cell, vector.Type)
		}
	}
}

func kindOf(batch *record.Batch, cell record.Cell, stored record.Type) valueKinds {
	const exactUpTo = 1 << 53
	switch n := cell.Int(); {
	case cell.Kind == record.Null:
		return 0
	case cell.Kind == record.Float:
		return fraction
	case cell.HasText() && spells(batch.Bytes(cell), stored):
		return text
	case cell.HasText():
		return otherText
	case n == 0 || n == 1:
		return zeroOrOne
	case -exactUpTo <= n && n <= exactUpTo:
		return smallInt
	}
	return largeInt
}

// spells tells a stored value from what a UNION has put beside it, such as 'Total'.
func spells(text []byte, stored record.Type) bool {
	dated := len(text) >= len(time.DateOnly) && text[4] == '-' && text[7] == '-'
	switch stored {
	case record.JSON:
		return json.Valid(text)
	case record.Date:
		return dated && len(text) == len(time.DateOnly)
	case record.Timestamp:
		return dated && len(text) >= len(time.DateTime) && text[13] == ':'
	}
	return true
}

func (k valueKinds) fit(t record.Type) bool {
	switch t {
	case record.Untyped:
		return k == 0
	case record.Boolean:
		return k&^zeroOrOne == 0
	case record.Long:
		return k&(fraction|text|otherText) == 0
	case record.Double:
		return k&(largeInt|text|otherText) == 0
	}
	return k&^text == 0
}

// columns gives each the first type that fits its values. The stored column's
// may not: SQLite reports only one of those that a UNION brings together.
func (r *result) columns() []record.Column {
	columns := make([]record.Column, len(r.fields))
	for i, field := range r.fields {
		columns[i] = record.Column{Name: field.Name, Type: record.String}
		for _, t := range []record.Type{field.Type, record.Long, record.Double} {
			if r.seen[i].fit(t) {
				columns[i].Type = t
				break
			}
		}
	}
	return columns
}
