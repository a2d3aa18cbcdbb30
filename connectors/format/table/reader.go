package table

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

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
	// pending has the rows that were read ahead.
	pending sample
	// skipped counts the rows left out before the first batch.
	skipped int64
	// names has every column's name, and shown the column of each vector.
	// Unnamed columns at the table's edges stay hidden until they hold a value.
	names         []string
	shown, hidden []int
	// A well-formed row has from least to most cells.
	least, most int

	// titles are the rows above the table, first its first rows of data, and labelled those among them with a word for totals.
	titles, first, labelled sample
	header                  header
	// typical has the class of each column's values, and summed tells those that a total may add up.
	typical sampleRow
	summed  []bool
	// firstSums adds up the first rows. hasSums says that some are subtotals without a label, so that any row may be one.
	firstSums sums
	hasSums   bool
	// spacedOut says that every row has a blank one above it, which then means nothing.
	spacedOut bool
	// lookalikes counts the rows of data that looked like a remark at a glance, by how many cells they filled.
	lookalikes [glanceCells + 1]int

	// leftOut has the lines of the rows that were not data, in order.
	leftOut []int64
	seen    map[aside]*sighting
	// adder is nil until a row has to be added up.
	adder *adder
	// above is the kind of the last row that was judged.
	above              aside
	hasData, hasTotals bool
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
	b.Skipped, r.skipped = r.skipped, 0
	for !b.Full() {
		if err := r.addPlainRows(b); err != nil || b.Full() && b.Len() > 0 {
			return err
		}
		if rest, err := r.peek(1); err != nil || len(rest) == 0 {
			return cmp.Or(err, io.EOF)
		}
		row := r.pending[0]
		r.pending = r.pending[1:]
		if err := r.take(b, row); err != nil {
			return err
		}
	}
	return nil
}

func (r *Reader) next(b *record.Batch, row *Row) error {
	if len(r.pending) == 0 {
		return r.read(b, row)
	}
	*row, r.pending = r.pending[0].replay(b), r.pending[1:]
	return nil
}

func (r *Reader) read(b *record.Batch, row *Row) error {
	err := r.rows.Next(b, row)
	for ; err == nil && row.Line <= r.layout.SkipLines; r.skipped++ {
		b.Reset()
		err = r.rows.Next(b, row)
	}
	row.Apart = row.Apart && !r.spacedOut
	return err
}

// peek returns the rows that have yet to be taken: at least so many, unless the file ends or they are very large.
func (r *Reader) peek(rows int) (sample, error) {
	for size := 0; len(r.pending) < rows && (size < sampleBytes || len(r.pending) < 2); size += r.pending[len(r.pending)-1].size {
		var b record.Batch
		var row Row
		if err := r.read(&b, &row); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.pending = append(r.pending, describe(&b, row))
	}
	return r.pending, nil
}

// take makes a row a row of the batch, a reject, or one that is skipped.
func (r *Reader) take(b *record.Batch, judged sampleRow) error {
	if r.above == laterTable {
		b.Skipped++
		return nil
	}
	kind, err := r.kindOf(judged)
	if err != nil {
		return err
	}
	if kind != data && r.layout.Choice(kind.option) != Keep {
		r.leaveOut(kind, judged)
		b.Skipped++
		return nil
	}
	r.above = data
	row := judged.replay(b)
	if cause := cmp.Or(row.Flaw, r.misfit(b, row.Cells)); cause != nil {
		b.Rejects = append(b.Rejects, record.Reject{Line: row.Line, Cause: cause.Text, Remedies: cause.Remedies, Record: row.source(b)})
		return nil
	}
	r.hasData = true
	return r.add(b, &row)
}

func (r *Reader) add(b *record.Batch, row *Row) error {
	if r.layout.Sheet && r.layout.Width == 0 {
		r.widen(len(row.Cells))
	}
	for len(row.Cells) < len(r.names) {
		row.Cells = append(row.Cells, record.Cell{})
	}
	if len(r.hidden) > 0 {
		if err := r.reveal(b, row); err != nil {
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

// fits reports whether a row has as many cells as the table's rows have.
func (r *Reader) fits(row sampleRow) bool {
	return row.extent <= len(r.names) && (len(row.Cells) >= r.least || r.layout.Sheet || r.layout.AllowShort)
}

// OneColumn is the remedy for a file whose delimiter is only text.
var OneColumn = note.Set("Read the file as one column", "delimiter", "none")

// misfit says why the row has too few or too many cells, or returns nil.
func (r *Reader) misfit(b *record.Batch, cells []record.Cell) *fault.Note {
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
func (r *Reader) reveal(b *record.Batch, row *Row) error {
	r.hidden = slices.DeleteFunc(r.hidden, func(column int) bool {
		if blank(b, row.Cells[column:column+1]) {
			return false
		}
		r.shown = append(r.shown, column)
		return true
	})
	if len(r.shown) > record.MaxColumns {
		return TooWide(row.Line)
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
