package encode

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"sluice/connectors/format/msgpackfile"
	"sluice/db/record"
)

// Arrays reads back what MessagePackArrays wrote.
type Arrays struct {
	source  *bufio.Reader
	decoder *msgpack.Decoder
	columns []record.Column
}

func NewArrays(in io.Reader, columns []record.Column) Arrays {
	source := bufio.NewReaderSize(in, 256<<10)
	return Arrays{source: source, decoder: msgpack.NewDecoder(source), columns: columns}
}

// Fill puts the next rows in a batch, at most so many. It leaves it empty at the end.
func (a Arrays) Fill(batch *record.Batch, most int) error {
	batch.Reset()
	for _, column := range a.columns {
		batch.AddVector(record.Field{Name: column.Name, Type: column.Type})
	}
	for !batch.Full() && batch.Len() < most {
		if _, err := a.decoder.DecodeArrayLen(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for rest := a.readPlain(batch, batch.Vectors); len(rest) > 0; rest = a.readPlain(batch, rest[1:]) {
			cell, err := DecodeCell(a.decoder, batch)
			if err != nil {
				return err
			}
			rest[0].Cells = append(rest[0].Cells, cell)
		}
		batch.Lines = append(batch.Lines, 0)
	}
	return nil
}

// readPlain gives each vector a cell while the decoder is not needed, and returns those that are left.
func (a Arrays) readPlain(batch *record.Batch, vectors []record.Vector) []record.Vector {
	buffered, _ := a.source.Peek(a.source.Buffered())
	used := 0
	for len(vectors) > 0 {
		cell, size := msgpackfile.PlainValue(batch, buffered[used:])
		if size == 0 {
			break
		}
		vectors[0].Cells = append(vectors[0].Cells, cell)
		vectors, used = vectors[1:], used+size
	}
	_, _ = a.source.Discard(used)
	return vectors
}

// DecodeCell reads text straight into the batch, so that a value costs no allocation.
func DecodeCell(decoder *msgpack.Decoder, b *record.Batch) (record.Cell, error) {
	switch code, err := decoder.PeekCode(); {
	case err != nil:
		return record.Cell{}, err
	case msgpcode.IsString(code):
		size, err := decoder.DecodeBytesLen()
		if err != nil {
			return record.Cell{}, err
		}
		start := len(b.Data)
		b.Data = slices.Grow(b.Data, size)[:start+size]
		return record.Span(record.Text, start, start+size), decoder.ReadFull(b.Data[start:])
	case code == msgpcode.Nil:
		return record.Cell{}, decoder.DecodeNil()
	case code == msgpcode.Double:
		number, err := decoder.DecodeFloat64()
		return record.FloatCell(number), err
	case code == msgpcode.True || code == msgpcode.False:
		truth, err := decoder.DecodeBool()
		return record.BoolCell(truth), err
	default:
		number, err := decoder.DecodeInt64()
		return record.IntCell(number), err
	}
}
