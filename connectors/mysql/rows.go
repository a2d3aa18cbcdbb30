package mysql

import (
	"bytes"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"io"
	"reflect"
	"strconv"
	"strings"

	"sluice/connectors/relational"
)

type typedRows interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypePrecisionScale
}

// speller appends the bytes that the driver gives for a value as its kind is spelled.
type speller func(dst, raw []byte) []byte

type rows struct {
	result   typedRows
	ended    func()
	columns  []relational.Column
	spellers []speller

	values       []driver.Value
	row, buffers [][]byte
}

func newRows(result typedRows, ended func()) *rows {
	r := &rows{result: result, ended: ended}
	for i, name := range result.Columns() {
		kind, spell := describe(result, i)
		r.columns, r.spellers = append(r.columns, relational.Column{Name: name, Kind: kind, Origin: result.ColumnTypeDatabaseTypeName(i)}), append(r.spellers, spell)
		r.buffers = append(r.buffers, []byte{}) // not nil, which is NULL
	}
	r.values, r.row = make([]driver.Value, len(r.columns)), make([][]byte, len(r.columns))
	return r
}

func describe(result typedRows, i int) (relational.Kind, speller) {
	switch name := result.ColumnTypeDatabaseTypeName(i); {
	case name == "UNSIGNED BIGINT":
		return relational.WideInteger, verbatim
	case name == "BIT" && isComputed(result, i):
		return relational.WideInteger, digitsOrBits
	case name == "BIT":
		return relational.WideInteger, bits
	case strings.HasSuffix(name, "INT"), name == "YEAR":
		return relational.Integer, verbatim
	case name == "FLOAT", name == "DOUBLE":
		return relational.Float, verbatim
	case name == "DECIMAL":
		precision, scale, _ := result.ColumnTypePrecisionScale(i)
		return relational.Decimal(int(precision), int(scale)), unpadded
	case name == "DATE":
		return relational.Date, verbatim
	case name == "DATETIME":
		return relational.Timestamp, timestamp("")
	case name == "TIMESTAMP":
		return relational.Timestamp, timestamp("Z")
	case name == "JSON":
		return relational.JSON, verbatim
	case strings.HasSuffix(name, "CHAR"), strings.HasSuffix(name, "TEXT"):
		return relational.Text, verbatim
	case strings.HasSuffix(name, "BINARY"), strings.HasSuffix(name, "BLOB"), name == "GEOMETRY", name == "VECTOR":
		return relational.Other, hex.AppendEncode
	}
	return relational.Other, verbatim
}

func verbatim(dst, raw []byte) []byte { return append(dst, raw...) }

func bits(dst, raw []byte) []byte {
	var n uint64
	for _, b := range raw {
		n = n<<8 | uint64(b)
	}
	return strconv.AppendUint(dst, n, 10)
}

// isComputed tells a BIT from a function such as max or coalesce, which comes
// as decimal digits. Only its BINARY flag says so, and the driver keeps that private.
func isComputed(result typedRows, i int) bool {
	const binaryFlag = 128
	column := reflect.ValueOf(result).Elem().FieldByName("rs").FieldByName("columns").Index(i)
	return column.FieldByName("flags").Uint()&binaryFlag != 0
}

func digitsOrBits(dst, raw []byte) []byte {
	if len(bytes.Trim(raw, "0123456789")) == 0 {
		return append(dst, raw...)
	}
	return bits(dst, raw)
}

// unpadded drops the zeros of ZEROFILL.
func unpadded(dst, raw []byte) []byte {
	for len(raw) > 1 && raw[0] == '0' && raw[1] != '.' {
		raw = raw[1:]
	}
	return append(dst, raw...)
}

// timestamp spells the zero time as the load's marker for a missing one.
func timestamp(zone string) speller {
	return func(dst, raw []byte) []byte {
		if len(bytes.TrimLeft(raw, "0-: .")) == 0 {
			return append(dst, "0000-00-00 00:00:00"...)
		}
		return append(append(dst, raw...), zone...)
	}
}

func (r *rows) Columns() []relational.Column { return r.columns }

func (r *rows) Next() ([][]byte, error) {
	if err := r.result.Next(r.values); errors.Is(err, io.EOF) {
		r.ended()
		return nil, r.result.Close()
	} else if err != nil {
		return nil, err
	}
	for i, value := range r.values {
		text := r.buffers[i][:0]
		switch value := value.(type) {
		case int64:
			text = strconv.AppendInt(text, value, 10)
		case float32:
			text = strconv.AppendFloat(text, float64(value), 'g', -1, 32)
		case float64:
			text = strconv.AppendFloat(text, value, 'g', -1, 64)
		case []byte:
			text = r.spellers[i](text, value)
		default:
			r.row[i] = nil
			continue
		}
		r.row[i], r.buffers[i] = text, text
	}
	return r.row, nil
}
