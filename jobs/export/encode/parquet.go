package encode

import (
	"io"
	"reflect"
	"time"

	"github.com/parquet-go/parquet-go"

	"sluice/db/fault"
	"sluice/db/record"
)

const (
	// rowGroupBytes bounds the memory that a file takes while it is written.
	rowGroupBytes = 16 << 20
	cellBytes     = 8
	secondsInDay  = 24 * 60 * 60
)

func parquetNode(columnType record.Type) parquet.Node {
	switch columnType {
	case record.Long:
		return parquet.Int(64)
	case record.Double:
		return parquet.Leaf(parquet.DoubleType)
	case record.Boolean:
		return parquet.Leaf(parquet.BooleanType)
	case record.Timestamp:
		return parquet.Timestamp(parquet.Microsecond)
	case record.Date:
		return parquet.Date()
	case record.JSON:
		return parquet.JSON()
	default:
		return parquet.String()
	}
}

// orderedGroup keeps its fields in order, where the library's group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type namedNode struct {
	parquet.Node
	name string
}

func (n namedNode) Name() string { return n.name }

// Value is for rows that are Go values, which are never written here.
func (namedNode) Value(reflect.Value) reflect.Value { return reflect.Value{} }

func parquetSchema(columns []record.Column) *parquet.Schema {
	group := orderedGroup{Group: parquet.Group{}}
	for i, name := range distinctNames(columns) {
		// Every reader knows the plain encoding.
		node := parquet.Optional(parquet.Encoded(parquetNode(columns[i].Type), &parquet.Plain))
		group.Group[name] = node
		group.fields = append(group.fields, namedNode{Node: node, name: name})
	}
	return parquet.NewSchema("rows", group)
}

func writeParquet(out io.Writer, file File) error {
	writer := parquet.NewGenericWriter[any](out, parquetSchema(file.Columns), parquet.Compression(&parquet.Snappy))
	var values []parquet.Value
	held := 0
	err := file.Rows(func(batch *record.Batch) error {
		for i, column := range file.Columns {
			values = values[:0]
			for _, cell := range batch.Vectors[i].Cells {
				value, err := parquetValue(batch, cell, column)
				if err != nil {
					return err
				}
				defined := 1
				if value.IsNull() {
					defined = 0
				}
				values = append(values, value.Level(0, defined, i))
			}
			if _, err := writer.ColumnWriters()[i].WriteRowValues(values); err != nil {
				return err
			}
		}
		held += len(batch.Data) + cellBytes*batch.Len()*len(file.Columns)
		if held < rowGroupBytes {
			return nil
		}
		held = 0
		return writer.Flush()
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

func parquetValue(batch *record.Batch, cell record.Cell, column record.Column) (parquet.Value, error) {
	switch {
	case cell.Kind == record.Null:
		return parquet.NullValue(), nil
	case column.Type == record.Long && cell.Kind == record.Int:
		return parquet.Int64Value(cell.Int()), nil
	case column.Type == record.Double && cell.Kind == record.Float:
		return parquet.DoubleValue(cell.Float()), nil
	case column.Type == record.Double && cell.Kind == record.Int:
		return parquet.DoubleValue(float64(cell.Int())), nil
	case column.Type == record.Boolean && cell.Kind == record.Bool:
		return parquet.BooleanValue(cell.Int() != 0), nil
	case column.Type == record.Timestamp && cell.HasText():
		instant, err := record.Microseconds(column.Name, batch.Bytes(cell))
		return parquet.Int64Value(instant.UnixMicro()), err
	case column.Type == record.Date && cell.HasText():
		if day, err := time.Parse(time.DateOnly, string(batch.Bytes(cell))); err == nil {
			return parquet.Int32Value(int32(day.Unix() / secondsInDay)), nil
		}
	case column.Type == record.String, column.Type == record.JSON, column.Type == record.Untyped:
		if cell.HasText() {
			return parquet.ByteArrayValue(batch.Bytes(cell)), nil
		}
		return parquet.ByteArrayValue(batch.AppendText(nil, cell)), nil
	}
	// Another program may have put anything in a table's file.
	return parquet.Value{}, fault.New(fault.Invalid, "Column %s is a %s, and %.40q is not one", column.Name, column.Type, batch.AppendText(nil, cell))
}
