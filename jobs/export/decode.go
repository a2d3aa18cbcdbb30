package export

import (
	"bufio"
	"errors"
	"io"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"sluice/db/record"
)

// Arrays reads back what MessagePackArrays wrote.
type Arrays struct {
	decoder *msgpack.Decoder
	columns []record.Column
}

func NewArrays(in io.Reader, columns []record.Column) Arrays {
	return Arrays{decoder: msgpack.NewDecoder(bufio.NewReaderSize(in, 256<<10)), columns: columns}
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
		for i := range batch.Vectors {
			cell, err := DecodeCell(a.decoder, batch)
			if err != nil {
				return err
			}
			batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cell)
		}
		batch.Lines = append(batch.Lines, 0)
	}
	return nil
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
