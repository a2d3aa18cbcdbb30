package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// Reader turns rows into batches.
type Reader struct {
	// Header reports whether a row gave the names.
	Header bool
	// Titled reports whether rows above the table were recognised and left out.
	Titled bool

	rows    Rows
	layout  Layout
	notes   *note.List
	pending sample
	row     Row
	// skipped counts the rows left out before the first batch.
	skipped int64
	// names has every column's name, and shown the column of each vector.
	// Unnamed columns at the table's edges stay hidden until they hold a value.
	names         []string
	shown, hidden []int
	// A well-formed row has from least to most cells.
	least, most int

	// What tells data from other rows: the titles, the header, the first rows below it, and their first subtotal.
	titles, first sample
	header        header
	subtotal      *sampleRow
	spacedOut     bool
	seen          map[aside]*sighting
	// misfits are the batch's last rejects, and gaps the lines of its last rows that are set apart.
	misfits sample
	gaps    []int64
	// partLine is where the last page ended.
	partLine int64
	// afterGap holds from a blank row to the next that is no remark. filled says that a batch was, and ended that the table has.
	afterGap, filled, ended bool
}

// Fields returns the columns so far.
func (r *Reader) Fields() []string {
	fields := make([]string, len(r.shown))
	for i, column := range r.shown {
		fields[i] = r.names[column]
	}
	return fields
}

// Fill adds rows to an empty batch, and returns io.EOF with the last of them.
func (r *Reader) Fill(b *record.Batch) error {
	for _, column := range r.shown {
		b.AddVector(record.Field{Name: r.names[column]})
	}
	b.Skipped, r.skipped, r.misfits = r.skipped, 0, nil
	// Totals and footers are known by what follows them, so a batch does not end among them.
	for extra, size := 0, 0; !b.Full() || extra < endingRows && len(b.Data)-size < endingBytes && r.mayEnd(b); {
		if b.Full() {
			extra++
		}
		if err := r.next(b); errors.Is(err, io.EOF) {
			r.settleEnding(b, true)
			return io.EOF
		} else if err != nil {
			return err
		}
		if extra == 0 {
			size = len(b.Data)
		}
		if skip, err := r.isAside(b); err != nil {
			return err
		} else if skip {
			b.Skipped++
		} else if err := r.add(b); err != nil {
			return err
		}
	}
	r.filled = true
	return nil
}

// isAside reports whether the row just read is left out for what it is, wherever it stands.
func (r *Reader) isAside(b *record.Batch) (bool, error) {
	r.row.Apart = r.row.Apart && !r.spacedOut
	if r.row.Apart {
		r.afterGap, r.gaps = true, append(r.gaps[max(0, len(r.gaps)-endingRows):], r.row.Line)
	}
	if r.ended {
		return true, nil
	}
	if r.header.mayBe(b, r.row.Cells) {
		if again, err := r.isHeaderAgain(b); again || err != nil {
			r.afterGap = false
			return again, err
		}
	}
	if r.afterGap && r.Header {
		row := describe(b, r.row)
		r.afterGap = r.isRemark(row)
		if r.startsTable(row, r.misfit(b) != nil) {
			r.settleEnding(b, true)
			r.ended = r.leavesOut(laterTable, row)
			return r.ended, nil
		}
	}
	if r.subtotal != nil && r.hasLabel(b) {
		row := describe(b, r.row)
		return r.isSubtotal(row) && r.leavesOut(totalsRow, row), nil
	}
	return false, nil
}

func (r *Reader) next(b *record.Batch) error {
	if len(r.pending) == 0 {
		return r.rows.Next(b, &r.row)
	}
	r.row, r.pending = r.pending[0].replay(b), r.pending[1:]
	return nil
}

func (r *Reader) add(b *record.Batch) error {
	row := &r.row
	if cause := cmp.Or(row.Flaw, r.misfit(b)); cause != nil {
		r.reject(b, cause)
		return nil
	}
	if r.layout.Sheet && r.layout.Width == 0 {
		r.widen(len(row.Cells))
	}
	for len(row.Cells) < len(r.names) {
		row.Cells = append(row.Cells, record.Cell{})
	}
	if len(r.hidden) > 0 {
		if err := r.reveal(b); err != nil {
			return err
		}
	}
	if r.layout.Null != nil {
		markNulls(b, row.Cells, *r.layout.Null)
	}
	for i, column := range r.shown {
		vector := &b.Vectors[i]
		vector.Cells = append(vector.Cells, row.Cells[column])
	}
	b.Lines = append(b.Lines, row.Line)
	return nil
}

func (r *Reader) reject(b *record.Batch, cause *fault.Note) {
	if r.mayEnd(b) {
		row := describe(b, r.row)
		if r.isComment(row) && r.leavesOut(comment, row) {
			b.Skipped++
			return
		}
		r.misfits = append(r.misfits[max(0, len(r.misfits)-endingRows):], row)
	}
	b.Rejects = append(b.Rejects, record.Reject{Line: r.row.Line, Cause: cause.Text, Remedies: cause.Remedies, Record: r.source(b)})
}

// OneColumn is the remedy for a file whose delimiter is only text.
var OneColumn = note.Set("Read the file as one column", "delimiter", "none")

// misfit says why the row has too few or too many cells, or returns nil.
func (r *Reader) misfit(b *record.Batch) *fault.Note {
	cells := r.row.Cells
	switch n := len(cells); {
	case n < r.least && !r.layout.AllowShort && !r.layout.Sheet:
		return new(fault.Notef("has %d of the %d fields expected", n, r.least).
			WithRemedy(note.Set("Fill short rows with nulls", "allow_optional_columns", "true")))
	case n <= len(r.names), r.layout.AllowLong, r.layout.Sheet && r.layout.Width == 0, n <= r.most && blank(b, cells[len(r.names):]):
		return nil
	case len(r.names) == 1:
		return new(fault.Notef("has %d fields where 1 is expected", n).WithRemedy(OneColumn))
	default:
		return new(fault.Notef("has %d fields where %d are expected; quote the values that hold the delimiter", n, len(r.names)).
			WithRemedy(note.Set("Drop the extra fields", "allow_extra_columns", "true")))
	}
}

func (r *Reader) source(b *record.Batch) string {
	if r.row.Source != nil {
		return string(r.row.Source)
	}
	values := make([]string, len(r.row.Cells))
	for i, cell := range r.row.Cells {
		values[i] = string(b.AppendJSON(nil, cell))
	}
	return strings.Join(values, ",")
}

// widen adds hidden columns up to a width.
func (r *Reader) widen(width int) {
	for column := len(r.names); column < width; column++ {
		name := ""
		if !r.Header {
			name = fmt.Sprint("c", column)
		}
		r.names, r.hidden = append(r.names, name), append(r.hidden, column)
	}
}

// reveal gives a vector to each hidden column in which the row has a value.
func (r *Reader) reveal(b *record.Batch) error {
	r.hidden = slices.DeleteFunc(r.hidden, func(column int) bool {
		if blank(b, r.row.Cells[column:column+1]) {
			return false
		}
		r.shown = append(r.shown, column)
		return true
	})
	if len(r.shown) > record.MaxColumns {
		return TooWide(r.row.Line)
	}
	for _, column := range r.shown[len(b.Vectors):] {
		b.AddVector(record.Field{Name: r.names[column]})
	}
	return nil
}

func markNulls(b *record.Batch, cells []record.Cell, null string) {
	for i, cell := range cells {
		if cell.HasText() && string(b.Bytes(cell)) == null {
			cells[i] = record.Cell{}
		} else if cell.Kind == record.Null && null != "" {
			cells[i] = record.Span(record.Bare, 0, 0)
		}
	}
}
