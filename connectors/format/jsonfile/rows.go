package jsonfile

import (
	"errors"
	"io"

	"sluice/connectors/format/table"
	"sluice/db/fault"
	"sluice/db/record"
)

// Rows reads records that are arrays, as the rows of a table. A row's line is its number.
type Rows struct {
	reader *Reader
	// names is the header, until it has been read.
	names  []string
	number int64
}

// Rows makes the reader a source of rows, the first of which has the names, if any are given.
func (r *Reader) Rows(names []string) *Rows { return &Rows{reader: r, names: names} }

// Next reads the next row that is not blank.
func (r *Rows) Next(b *record.Batch, row *table.Row) error {
	for {
		r.number++
		*row = table.Row{Line: r.number, Cells: row.Cells[:0]}
		for _, name := range r.names {
			row.Cells = append(row.Cells, b.Store(record.Text, []byte(name)))
		}
		r.names, r.reader.row = nil, row
		for len(row.Cells) == 0 {
			if r.reader.atEnd() {
				return io.EOF
			}
			if err := r.reader.advance(b); err != nil {
				return err
			}
		}
		if !row.Blank(b) || row.Flaw != nil {
			return nil
		}
	}
}

// readRow reads the value at the cursor into the reader's row. It leaves that empty if it fails.
func (r *Reader) readRow(b *record.Batch, c *cursor) error {
	if c.peek() != '[' {
		start := c.at
		if err := r.skip(c); err != nil {
			return err
		}
		r.row.Cells, r.row.Flaw = append(r.row.Cells, b.Store(record.Text, c.in[start:c.at])), &fault.Note{Text: "is not a JSON array"}
		return nil
	}
	c.at++
	cells := r.row.Cells
	var flaw *fault.Note
	for {
		more, err := c.nextItem('[', len(cells))
		if err != nil {
			return err
		}
		if !more {
			r.row.Cells, r.row.Flaw = cells, flaw
			return nil
		}
		if len(cells) == record.MaxColumns {
			return table.TooWide(r.row.Line)
		}
		cell, err := c.cell(b)
		if errors.Is(err, errSurrogate) {
			flaw = &fault.Note{Text: err.Error()}
		} else if err != nil {
			return err
		}
		cells = append(cells, cell)
	}
}
