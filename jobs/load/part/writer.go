package part

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"sync/atomic"

	"sluice/connectors/format/msgpackfile"
	"sluice/connectors/format/relay"
	"sluice/db/record"
)

const (
	// maxPlainBytes ends a part that compresses very well.
	maxPlainBytes = 200 << 20
	bufferBytes   = 64 << 10
)

// Rows are valid rows, both as their file had them and as a new table would.
type Rows struct {
	// Batch holds the text of the cells.
	Batch   *record.Batch
	Columns []Column
	Time    []record.Cell
	// TimeFrom is the field that Time was read from, with the type and format that it has shown.
	TimeFrom   record.Field
	Semicolons bool
}

// Column is one field of some Rows.
type Column struct {
	// Field is as the file, a filter or a person declared it.
	record.Field
	Guess             record.Column
	Source, Converted []record.Cell
}

// Writer spreads rows over parts.
type Writer struct {
	Run string
	// Size is about how many compressed bytes make a part.
	Size int64
	// Private parts are for Sluice alone, and so take S2, which needs under half of gzip's time.
	Private bool
	// Next opens each part in turn.
	Next func() (io.WriteCloser, error)

	file   io.WriteCloser
	stored counter
	zipped compressor
	// behind compresses a part so large that knowing its size late does no harm.
	behind         *relay.Writer
	plain, flushed int64
	label          Label
	encoder        encoder
}

func (w *Writer) Write(rows Rows) error {
	if w.file != nil && !w.label.describes(rows) {
		if err := w.Close(); err != nil {
			return err
		}
	}
	for row := range rows.Time {
		opens := w.file == nil
		if opens {
			if err := w.open(rows); err != nil {
				return err
			}
		}
		if opens || row == 0 {
			w.encoder.start(rows, w.label)
		}
		w.encoder.add(&rows, row)
		if int64(w.encoder.Len()) < min(bufferBytes, w.Size) {
			continue
		}
		err := w.drain()
		if err == nil && (w.stored.written.Load() >= w.Size || w.plain >= maxPlainBytes) {
			err = w.Close()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) open(rows Rows) error {
	w.label = labelFor(rows, w.Run)
	label, err := w.label.encode()
	if err != nil {
		return err
	}
	file, err := w.Next()
	if err != nil {
		return err
	}
	w.file, w.stored, w.plain, w.flushed = file, counter{Writer: file}, 0, 0
	w.encoder.Encoder = msgpackfile.NewEncoder()
	compress := labelledGzip
	if w.Private {
		compress = labelledS2
	}
	w.zipped, err = compress(&w.stored, label)
	if w.Size >= 4*relay.BufferBytes {
		w.behind = relay.NewWriter(w.zipped)
	}
	return err
}

func (w *Writer) drain() error {
	w.plain += int64(w.encoder.Len())
	if w.behind != nil {
		_, err := w.encoder.WriteTo(w.behind)
		return err
	}
	_, err := w.encoder.WriteTo(w.zipped)
	// A small part would otherwise fit in what the compressor holds back.
	if err == nil && w.plain-w.flushed >= w.Size {
		w.flushed, err = w.plain, w.zipped.Flush()
	}
	return err
}

// Close ends the part that is being written. The next row starts another.
func (w *Writer) Close() error {
	if w.file == nil {
		return nil
	}
	err := w.drain()
	if w.behind != nil {
		err = cmp.Or(w.behind.Close(), err)
	}
	err = errors.Join(err, w.zipped.Close(), w.file.Close())
	w.file, w.behind = nil, nil
	w.encoder.Encoder = nil
	return err
}

func labelFor(rows Rows, run string) Label {
	label := Label{Run: run, Fields: map[string]field{}, TimeFrom: rows.TimeFrom, Semicolons: rows.Semicolons, Kind: record.Text}
	kinds := make([]record.Kind, len(rows.Columns))
	for i, column := range rows.Columns {
		if at := slices.IndexFunc(column.Source, record.Cell.HasText); at >= 0 {
			kinds[i] = column.Source[at].Kind
		}
	}
	if slices.Contains(kinds, record.Bare) {
		label.Kind = record.Bare
	}
	for i, column := range rows.Columns {
		f := column.declared()
		if kinds[i] != label.Kind {
			f.Kind = kinds[i]
		}
		f.Numbers = cmp.Or(f.Kind, label.Kind) == record.Bare && column.hasNumbers()
		if f != (field{}) {
			label.Fields[column.Name] = f
		}
	}
	return label
}

func (c Column) declared() field { return field{Type: c.Type, Format: c.Format, Timezone: c.Timezone} }

func (c Column) hasNumbers() bool {
	return slices.ContainsFunc(c.Source, func(cell record.Cell) bool { return cell.Kind == record.Float || cell.Kind == record.Digits })
}

// describes reports whether later rows can go under the label.
func (l Label) describes(rows Rows) bool {
	return l.TimeFrom == rows.TimeFrom && l.Semicolons == rows.Semicolons && !slices.ContainsFunc(rows.Columns, func(c Column) bool {
		f := l.Fields[c.Name]
		numbersUnsaid := !f.Numbers && l.kindOf(c.Name) == record.Bare && c.hasNumbers()
		f.Kind, f.Numbers = record.Null, false
		return numbersUnsaid || f != c.declared()
	})
}

func (l Label) kindOf(name string) record.Kind { return cmp.Or(l.Fields[name].Kind, l.Kind) }

// counter counts what is written through it.
type counter struct {
	io.Writer
	written atomic.Int64
}

func (c *counter) Write(data []byte) (int, error) {
	c.written.Add(int64(len(data)))
	return c.Writer.Write(data)
}
