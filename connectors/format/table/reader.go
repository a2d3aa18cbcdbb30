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

	rows   Rows
	layout Layout
	notes  *note.List
	// row is the current one, and pending has those that were read ahead of it.
	row     Row
	pending sample
	// skipped counts the rows left out before the first batch.
	skipped int64
	// names has every column's name, and shown the column of each vector.
	// Unnamed columns at the table's edges stay hidden until they hold a value.
	names         []string
	shown, hidden []int
	// A well-formed row has from least to most cells.
	least, most int

	// These tell data from other rows: the rows above the table, its header, its first rows and what they hold.
	titles, first sample
	header        header
	columns       []column
	spacedOut     bool

	// leftOut has the lines of the rows that were not data, in order.
	leftOut []int64
	seen    map[aside]*sighting
	totals  totals
	// lastData is the line of the latest row of data, and pageStart that of the latest header.
	lastData, pageStart int64
	// misfits are the batch's last rejects, and gaps the lines of the last rows that have a blank row above them.
	misfits sample
	gaps    []int64
	// beforeLast is the row above the ending that is being judged.
	beforeLast sampleRow
	// afterGap holds from a blank row to the next row of data. ended says that another table has started.
	afterGap, ended bool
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
	for extraRows, fullSize := 0, 0; ; {
		full := b.Full()
		if !full {
			fullSize = len(b.Data)
		}
		err := r.next(b)
		if errors.Is(err, io.EOF) {
			return cmp.Or(r.settleEnding(b, false), io.EOF)
		}
		if err != nil {
			return err
		}
		// An ending is known by what follows it, so a batch ends only before a row of data.
		if full {
			row := describe(b, r.row)
			extraRows++
			if !r.mayEnd(b, row) || extraRows > endingRows || len(b.Data)-fullSize > endingBytes {
				r.pending = slices.Insert(r.pending, 0, row)
				return nil
			}
		}
		if err := r.take(b); err != nil {
			return err
		}
	}
}

func (r *Reader) next(b *record.Batch) error {
	if len(r.pending) == 0 {
		return r.rows.Next(b, &r.row)
	}
	r.row, r.pending = r.pending[0].replay(b), r.pending[1:]
	return nil
}

func (r *Reader) mayEnd(b *record.Batch, row sampleRow) bool {
	return r.isRemark(row) || row.isLabelled() || row.isStatistic() || r.header.mayBe(b, row.Cells)
}

// take makes the current row a row of the batch, a reject, or one that is skipped.
func (r *Reader) take(b *record.Batch) error {
	skip, err := r.isAside(b)
	switch {
	case err != nil:
		return err
	case skip:
		b.Skipped++
		return nil
	}
	if cause := cmp.Or(r.row.Flaw, r.misfit(b)); cause != nil {
		r.misfits = append(r.misfits[max(0, len(r.misfits)-endingRows):], describe(b, r.row))
		b.Rejects = append(b.Rejects, record.Reject{Line: r.row.Line, Cause: cause.Text, Remedies: cause.Remedies, Record: r.source(b)})
		return nil
	}
	return r.add(b)
}

// isAside reports whether the current row is left out for what it is, wherever it stands.
func (r *Reader) isAside(b *record.Batch) (bool, error) {
	row := &r.row
	row.Apart = row.Apart && !r.spacedOut
	if r.ended {
		return true, nil
	}
	if row.Apart && (r.Header || r.lastData > 0) {
		r.afterGap, r.gaps = true, append(r.gaps[max(0, len(r.gaps)-endingRows):], row.Line)
	}
	if r.header.mayBe(b, row.Cells) {
		if again, err := r.isHeaderAgain(b); again || err != nil {
			r.afterGap = false
			return again, err
		}
	}
	if r.afterGap {
		if later, err := r.isLaterTable(b); later || err != nil {
			return later, err
		}
	}
	oddWidth := len(row.Cells) < r.least && !r.layout.Sheet || len(row.Cells) > max(r.most, len(r.names))
	if !oddWidth && r.lastData > 0 && !hasLabel(b, row.Cells) {
		return false, nil
	}
	described := describe(b, *row)
	if oddWidth && r.isComment(described) {
		return r.leavesOut(footer, described), nil
	}
	return r.leavesOutTotals(described, false)
}

// isComment reports whether a row is marked as the lines above the table are, and as its rows are not.
func (r *Reader) isComment(row sampleRow) bool {
	return r.Titled() && r.titles[0].isComment() && row.isComment() && !slices.ContainsFunc(r.first, sampleRow.isComment)
}

func (r *Reader) add(b *record.Batch) error {
	row := &r.row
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
	r.lastData = row.Line
	return nil
}

// fits reports whether a row has as many cells as the table's rows have.
func (r *Reader) fits(row sampleRow) bool {
	return row.extent <= len(r.names) && (len(row.Cells) >= r.least || r.layout.Sheet || r.layout.AllowShort)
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
