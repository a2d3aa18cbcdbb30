package trino

import (
	"io"
	"math"
	"os"

	"github.com/parquet-go/parquet-go"

	"sluice/db/record"
)

const (
	// groupBytes bounds the memory of a load, and partBytes its temporary file.
	groupBytes = 32 << 20
	partBytes  = 8 * groupBytes
	cellBytes  = 8
)

// part is a Parquet file that is being written. It is an interface to keep the library's generic
// types out of Stage, since every package that can reach them compiles them again.
type part interface {
	// write adds cells to one field.
	write(f field, batch *record.Batch, cells []record.Cell) error
	// endBatch follows the writes of all fields.
	endBatch(batch *record.Batch) error
	full() bool
	finish() (*io.SectionReader, error)
	remove()
}

type parquetPart struct {
	file   *os.File
	writer *parquet.GenericWriter[any]
	// taken counts bytes before compression, and flushed those of ended row groups.
	taken, flushed int
	values         []parquet.Value
}

func newPart(dir string, fields []field) (part, error) {
	group := parquet.Group{}
	for _, f := range fields {
		node := parquet.String()
		switch f.Type {
		case record.Long:
			node = parquet.Leaf(parquet.Int64Type)
		case record.Double:
			node = parquet.Leaf(parquet.DoubleType)
		case record.Boolean:
			node = parquet.Leaf(parquet.BooleanType)
		}
		group[f.name] = parquet.Optional(parquet.Encoded(node, &parquet.Plain))
	}
	file, err := os.CreateTemp(dir, "stage-*.parquet")
	if err != nil {
		return nil, err
	}
	return &parquetPart{file: file, writer: parquet.NewGenericWriter[any](file, parquet.NewSchema("rows", group), parquet.Compression(&parquet.Snappy))}, nil
}

func (p *parquetPart) write(f field, batch *record.Batch, cells []record.Cell) error {
	leaf, _ := p.writer.Schema().Lookup(f.name)
	p.values = p.values[:0]
	for _, cell := range cells {
		value, defined := parquetValue(batch, cell, f.Type), 1
		if value.IsNull() {
			defined = 0
		}
		p.values = append(p.values, value.Level(0, defined, leaf.ColumnIndex))
	}
	p.taken += cellBytes * len(cells)
	_, err := p.writer.ColumnWriters()[leaf.ColumnIndex].WriteRowValues(p.values)
	return err
}

// parquetValue is what SQLite would hold, which has no NaN and no negative zero.
func parquetValue(batch *record.Batch, cell record.Cell, to record.Type) parquet.Value {
	switch {
	case cell.Kind == record.Null, cell.Kind == record.Float && math.IsNaN(cell.Float()):
		return parquet.NullValue()
	case cell.HasText():
		return parquet.ByteArrayValue(batch.Bytes(cell))
	case to == record.Boolean:
		return parquet.BooleanValue(cell.Int() != 0)
	case to == record.Long:
		return parquet.Int64Value(cell.Int())
	case cell.Kind != record.Float:
		return parquet.DoubleValue(float64(cell.Int()))
	case cell.Float() == 0:
		return parquet.DoubleValue(0)
	}
	return parquet.DoubleValue(cell.Float())
}

func (p *parquetPart) endBatch(batch *record.Batch) error {
	p.taken += len(batch.Data)
	if p.taken-p.flushed < groupBytes {
		return nil
	}
	p.flushed = p.taken
	return p.writer.Flush()
}

func (p *parquetPart) full() bool { return p.taken >= partBytes }

func (p *parquetPart) finish() (*io.SectionReader, error) {
	if err := p.writer.Close(); err != nil {
		return nil, err
	}
	size, err := p.file.Seek(0, io.SeekCurrent)
	return io.NewSectionReader(p.file, 0, size), err
}

func (p *parquetPart) remove() {
	p.file.Close()
	_ = os.Remove(p.file.Name()) // start-up clears the folder
}
