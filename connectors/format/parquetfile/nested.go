package parquetfile

import (
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"sluice/connectors/format/object"
	"sluice/db/record"
)

// values has what is left of one row in each leaf column. A value's definition
// level says how much of its path exists, and its repetition level which list it continues.
type values [][]parquet.Value

func (v values) cell(b *record.Batch, column *parquet.Column) record.Cell {
	switch {
	case !column.Repeated() && v.skipIfAbsent(column):
		return record.Cell{}
	case !column.Repeated() && column.Leaf():
		return scalar(b, column, v.take(column))
	}
	stored := len(b.Data)
	text := v.appendField(nil, b, column)
	b.Data = b.Data[:stored]
	return b.Store(record.Nested, text)
}

func (v values) take(leaf *parquet.Column) parquet.Value {
	value := v[leaf.Index()][0]
	v[leaf.Index()] = v[leaf.Index()][1:]
	return value
}

// first returns what is left in the first leaf below a column.
func (v values) first(column *parquet.Column) []parquet.Value {
	for !column.Leaf() {
		column = column.Columns()[0]
	}
	return v[column.Index()]
}

// skipIfAbsent passes the placeholders that a null or an empty list leaves in its leaves.
func (v values) skipIfAbsent(column *parquet.Column) bool {
	absent := v.first(column)[0].DefinitionLevel() < column.MaxDefinitionLevel()
	if absent {
		v.skip(column)
	}
	return absent
}

func (v values) skip(column *parquet.Column) {
	if column.Leaf() {
		v.take(column)
	}
	for _, child := range column.Columns() {
		v.skip(child)
	}
}

func (v values) appendField(dst []byte, b *record.Batch, column *parquet.Column) []byte {
	switch {
	case column.Repeated():
		return v.appendEach(dst, column, "[]", func(dst []byte) []byte { return v.appendValue(dst, b, column) })
	case v.skipIfAbsent(column):
		return append(dst, "null"...)
	}
	return v.appendValue(dst, b, column)
}

func (v values) appendEach(dst []byte, repeated *parquet.Column, brackets string, item func([]byte) []byte) []byte {
	dst = append(dst, brackets[0])
	for more := !v.skipIfAbsent(repeated); more; {
		dst = item(dst)
		rest := v.first(repeated)
		more = len(rest) > 0 && rest[0].RepetitionLevel() >= repeated.MaxRepetitionLevel()
		if more {
			dst = append(dst, ',')
		}
	}
	return append(dst, brackets[1])
}

func (v values) appendValue(dst []byte, b *record.Batch, column *parquet.Column) []byte {
	if column.Leaf() {
		return b.AppendJSON(dst, scalar(b, column, v.take(column)))
	}
	children := column.Columns()
	if entries := children[0]; len(children) == 1 && entries.Repeated() {
		switch fields := entries.Columns(); logicalType(column).(type) {
		case *format.MapType:
			if len(fields) == 2 {
				return v.appendEach(dst, entries, "{}", func(dst []byte) []byte {
					return v.appendField(object.AppendKey(dst, b, v.cell(b, fields[0])), b, fields[1])
				})
			}
		case *format.ListType:
			// In older files the repeated field is itself the element.
			if len(fields) != 1 || entries.Name() == "array" || strings.HasSuffix(entries.Name(), "_tuple") {
				return v.appendField(dst, b, entries)
			}
			return v.appendEach(dst, entries, "[]", func(dst []byte) []byte { return v.appendField(dst, b, fields[0]) })
		}
	}
	separator := byte('{')
	for _, child := range children {
		dst = object.AppendKey(append(dst, separator), b, b.Store(record.Text, []byte(child.Name())))
		dst, separator = v.appendField(dst, b, child), ','
	}
	return append(dst, '}')
}
