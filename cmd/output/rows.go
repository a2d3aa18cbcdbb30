package output

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/vmihailenco/msgpack/v5"

	"sluice/db/record"
	"sluice/jobs/export/encode"
)

// PrintResult prints a query's result, which has one MessagePack array a row.
// A limit of 0 is none.
func (p *Printer) PrintResult(result io.Reader, limit int) error {
	arrays := encode.NewArrays(result, make([]record.Column, len(p.titles)))
	var batch record.Batch
	for {
		if err := arrays.Fill(&batch, cmp.Or(limit, math.MaxInt)-p.count); err != nil {
			return cutShort(err)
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
			cell, err := encode.DecodeCell(decoder, &batch)
			if err != nil {
				return cutShort(err)
			}
			if i > 0 {
				object = append(object, ",:"[i%2])
			}
			object = batch.AppendJSON(object, cell)
		}
		if err := visit(append(object, '}')); err != nil {
			return err
		}
	}
}
