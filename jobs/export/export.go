// Package export writes batches of rows in the formats that people download.
package export

import (
	"bytes"
	"io"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/record"
)

// Writer writes the rows of one batch after another.
type Writer func(*record.Batch) error

// JSONArrays writes one JSON array a line.
func JSONArrays(out io.Writer) Writer {
	return lines(out, "[", ',', "]\n", (*record.Batch).AppendJSON)
}

// Delimited writes CSV or TSV, in which null is empty and empty text is "".
func Delimited(out io.Writer, delimiter byte) Writer {
	special := string([]byte{delimiter, '"', '\r', '\n'})
	return lines(out, "", delimiter, "\n", func(b *record.Batch, line []byte, cell record.Cell) []byte {
		if !cell.HasText() || (len(b.Bytes(cell)) > 0 && !bytes.ContainsAny(b.Bytes(cell), special)) {
			return b.AppendText(line, cell)
		}
		line = append(line, '"')
		line = append(line, bytes.ReplaceAll(b.Bytes(cell), []byte(`"`), []byte(`""`))...)
		return append(line, '"')
	})
}

// ForSpreadsheets puts an apostrophe before text that a spreadsheet would run
// as a formula.
func ForSpreadsheets(next Writer) Writer {
	return func(b *record.Batch) error {
		for _, vector := range b.Vectors {
			for row, cell := range vector.Cells {
				if cell.HasText() && bytes.IndexAny(b.Bytes(cell), "=+-@\t\r") == 0 {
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

func lines(out io.Writer, start string, separator byte, end string, appendCell func(*record.Batch, []byte, record.Cell) []byte) Writer {
	var buffer []byte
	return func(b *record.Batch) error {
		buffer = buffer[:0]
		for row := range b.Len() {
			buffer = append(buffer, start...)
			for i := range b.Vectors {
				if i > 0 {
					buffer = append(buffer, separator)
				}
				buffer = appendCell(b, buffer, b.Vectors[i].Cells[row])
			}
			buffer = append(buffer, end...)
		}
		_, err := out.Write(buffer)
		return err
	}
}

// MessagePackArrays writes one MessagePack array a row.
func MessagePackArrays(out io.Writer) Writer { return MessagePackMaps(out, nil) }

// MessagePackMaps writes one MessagePack map a row, or without keys an array.
func MessagePackMaps(out io.Writer, keys []string) Writer {
	var buffer bytes.Buffer
	encoder := msgpack.NewEncoder(&buffer)
	encodeLen := encoder.EncodeMapLen
	if keys == nil {
		encodeLen = encoder.EncodeArrayLen
	}
	return func(b *record.Batch) error {
		buffer.Reset()
		// Writing to a buffer cannot fail.
		for row := range b.Len() {
			_ = encodeLen(len(b.Vectors))
			for i := range b.Vectors {
				if keys != nil {
					_ = encoder.EncodeString(keys[i])
				}
				_ = encodeCell(encoder, b, b.Vectors[i].Cells[row])
			}
		}
		_, err := out.Write(buffer.Bytes())
		return err
	}
}

func encodeCell(encoder *msgpack.Encoder, b *record.Batch, cell record.Cell) error {
	switch cell.Kind {
	case record.Null:
		return encoder.EncodeNil()
	case record.Bool:
		return encoder.EncodeBool(cell.Int() == 1)
	case record.Int:
		return encoder.EncodeInt(cell.Int())
	case record.Float:
		return encoder.EncodeFloat64(cell.Float())
	default:
		return encoder.EncodeString(string(b.Bytes(cell)))
	}
}
