package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"sluice/db/record"
)

// PrintResult prints a query's result, which has one MessagePack array a row.
// A limit of 0 is none.
func (p *Printer) PrintResult(result io.Reader, limit int) error {
	decoder := msgpack.NewDecoder(bufio.NewReaderSize(result, 256<<10))
	var batch record.Batch
	for {
		batch.Reset()
		for range p.titles {
			batch.AddVector(record.Field{})
		}
		for !batch.Full() && (limit == 0 || p.count+batch.Len() < limit) {
			if _, err := decoder.DecodeArrayLen(); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return cutShort(err)
			}
			for i := range batch.Vectors {
				cell, err := decodeCell(decoder, &batch)
				if err != nil {
					return cutShort(err)
				}
				batch.Vectors[i].Cells = append(batch.Vectors[i].Cells, cell)
			}
			batch.Lines = append(batch.Lines, 0)
		}
		if batch.Len() == 0 {
			return p.End()
		}
		if err := p.Print(&batch); err != nil {
			return err
		}
	}
}

func cutShort(err error) error { return fmt.Errorf("the rows did not all arrive: %w", err) }

// EachObject passes on each MessagePack map as a JSON object, with its keys in order.
func EachObject(maps io.Reader, visit func(object []byte) error) error {
	decoder := msgpack.NewDecoder(maps)
	for {
		members, err := decoder.DecodeMapLen()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return cutShort(err)
		}
		var batch record.Batch
		object := []byte{'{'}
		for i := range 2 * members {
			cell, err := decodeCell(decoder, &batch)
			if err != nil {
				return cutShort(err)
			}
			if i > 0 {
				object = append(object, ",:"[i%2])
			}
			object = appendJSON(object, &batch, cell)
		}
		if err := visit(append(object, '}')); err != nil {
			return err
		}
	}
}

// decodeCell reads text straight into the batch, so that a value costs no allocation.
func decodeCell(decoder *msgpack.Decoder, b *record.Batch) (record.Cell, error) {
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
