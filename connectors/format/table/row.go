// Package table finds the table in the rows of a CSV file or a sheet. A few rules leave out what is certainly not data:
// a heading (start.go), the header again (header.go), units (units.go), totals (totals.go) and a footer (footer.go).
// Any other row that does not agree with the table raises a question. judge.go applies the rules in turn.
package table

import (
	"bytes"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// MaxCells is the width of a spreadsheet, whose empty columns an export may include.
const MaxCells = 16384

// Rows is a source of rows.
type Rows interface {
	// Next reads the next row that is not blank, keeping its text in the batch's Data.
	Next(*record.Batch, *Row) error
}

// Row is one row as the file has it.
type Row struct {
	Line  int64
	Cells []record.Cell // at least one
	// Source is the row's text, if it has one, valid until the next row.
	Source []byte
	// Apart says that a blank row is above it.
	Apart bool
	// Flaw says why the row is malformed, if it is.
	Flaw *fault.Note
}

// Blank reports whether the row holds nothing but spaces.
func (r *Row) Blank(b *record.Batch) bool { return blank(b, r.Cells) }

func blank(b *record.Batch, cells []record.Cell) bool {
	for _, cell := range cells {
		if cell.Kind != record.Null && (!cell.HasText() || len(bytes.TrimSpace(b.Bytes(cell))) > 0) {
			return false
		}
	}
	return true
}

// HasOnlyWords reports whether the row is free of numbers and dates, as most headers are.
func (r *Row) HasOnlyWords(b *record.Batch) bool { return describe(b, *r).hasOnlyWords() }

func (r *Row) source(b *record.Batch) string {
	if r.Source != nil {
		return string(r.Source)
	}
	values := make([]string, len(r.Cells))
	for i, cell := range r.Cells {
		values[i] = string(b.AppendJSON(nil, cell))
	}
	return strings.Join(values, ",")
}

// TooWide is the error for a row past the column limit.
func TooWide(line int64) error {
	return fault.New(fault.TooLarge, "line %d has more than the limit of %d columns", line, record.MaxColumns)
}
