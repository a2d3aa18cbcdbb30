// Package encode writes batches of rows in the formats that people download.
package encode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"sluice/connectors/format/delimited"
	"sluice/connectors/format/msgpackfile"
	"sluice/db/record"
)

// Writer writes the rows of one batch after another.
type Writer func(*record.Batch) error

// JSONArrays writes one JSON array a line. A JSON value is text in it, as Treasure Data's clients expect.
func JSONArrays(out io.Writer) Writer {
	return lines(out, "[", ',', "]\n", func(line []byte, b *record.Batch, _ int, cell record.Cell) []byte {
		if cell.Kind == record.Nested {
			cell.Kind = record.Text
		}
		return b.AppendJSON(line, cell)
	})
}

// distinctNames returns the names of columns. One that repeats gets a number.
func distinctNames(columns []record.Column) []string {
	names, taken := make([]string, len(columns)), map[string]bool{}
	for i, column := range columns {
		name := column.Name
		for n := 2; taken[name]; n++ {
			name = fmt.Sprint(column.Name, "_", n)
		}
		names[i], taken[name] = name, true
	}
	return names
}

// jsonObjects writes one JSON object a line.
func jsonObjects(out io.Writer, columns []record.Column) Writer {
	keys := make([][]byte, len(columns))
	for i, name := range distinctNames(columns) {
		keys[i] = append(record.Value{Kind: record.Text, Text: name}.JSON(), ':')
	}
	return lines(out, "{", ',', "}\n", func(line []byte, b *record.Batch, column int, cell record.Cell) []byte {
		return appendJSON(append(line, keys[column]...), b, cell)
	})
}

func appendJSON(line []byte, b *record.Batch, cell record.Cell) []byte {
	if cell.Kind == record.Nested {
		// Stored JSON may span lines, or be anything if another program wrote it.
		if compact := bytes.NewBuffer(line); json.Compact(compact, b.Bytes(cell)) == nil {
			return compact.Bytes()
		}
		cell.Kind = record.Text
	}
	return b.AppendJSON(line, cell)
}

// Delimited writes CSV or TSV, in which null is empty and empty text is "".
func Delimited(out io.Writer, delimiter byte) Writer { return File{}.delimited(out, delimiter) }

// delimited quotes text that would be taken for the file's null.
func (f File) delimited(out io.Writer, delimiter byte) Writer {
	end := "\n"
	if f.CRLF {
		end = "\r\n"
	}
	special := [256]bool{'"': true, '\r': true, '\n': true}
	special[delimiter] = true
	return lines(out, "", delimiter, end, func(line []byte, b *record.Batch, _ int, cell record.Cell) []byte {
		if cell.Kind == record.Null {
			return append(line, f.Null...)
		}
		if !cell.HasText() {
			return b.AppendText(line, cell)
		}
		text := b.Bytes(cell)
		if len(text) > 0 && string(text) != f.Null && !slices.ContainsFunc(text, func(c byte) bool { return special[c] }) {
			return append(line, text...)
		}
		line = append(line, '"')
		for _, c := range text {
			line = append(line, c)
			if c == '"' {
				line = append(line, c)
			}
		}
		return append(line, '"')
	})
}

// ForSpreadsheets puts an apostrophe before text that a spreadsheet would run
// as a formula. A load takes it off again.
func ForSpreadsheets(next Writer) Writer {
	return func(b *record.Batch) error {
		for _, vector := range b.Vectors {
			for row, cell := range vector.Cells {
				if cell.HasText() && cell.Kind != record.Digits && delimited.NeedsGuard(b.Bytes(cell)) {
					vector.Cells[row] = b.Store(cell.Kind, append([]byte("'"), b.Bytes(cell)...))
				}
			}
		}
		return next(b)
	}
}

// Header returns a batch whose one row is the names of some columns.
func Header(columns []record.Column) *record.Batch {
	b := &record.Batch{Lines: []int64{1}}
	for _, column := range columns {
		b.Vectors = append(b.Vectors, record.Vector{Cells: []record.Cell{b.Store(record.Text, []byte(column.Name))}})
	}
	return b
}

func lines(out io.Writer, start string, separator byte, end string, appendCell func(line []byte, b *record.Batch, column int, cell record.Cell) []byte) Writer {
	var buffer []byte
	return func(b *record.Batch) error {
		buffer = buffer[:0]
		for row := range b.Len() {
			buffer = append(buffer, start...)
			for i := range b.Vectors {
				if i > 0 {
					buffer = append(buffer, separator)
				}
				buffer = appendCell(buffer, b, i, b.Vectors[i].Cells[row])
			}
			buffer = append(buffer, end...)
		}
		_, err := out.Write(buffer)
		return err
	}
}

// MessagePackArrays writes one MessagePack array a row.
func MessagePackArrays(out io.Writer) Writer {
	encoder := msgpackfile.NewEncoder()
	return func(b *record.Batch) error {
		for row := range b.Len() {
			encoder.StartArray(len(b.Vectors))
			for i := range b.Vectors {
				encoder.Cell(b, b.Vectors[i].Cells[row])
			}
		}
		_, err := encoder.WriteTo(out)
		return err
	}
}
