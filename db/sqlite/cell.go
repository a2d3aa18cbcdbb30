package sqlite

import (
	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Class is how SQLite stores a value, whatever its column declares.
type Class int32

const (
	NullClass    Class = lib.SQLITE_NULL
	IntegerClass Class = lib.SQLITE_INTEGER
	RealClass    Class = lib.SQLITE_FLOAT
	TextClass    Class = lib.SQLITE_TEXT
	BlobClass    Class = lib.SQLITE_BLOB
)

// Cell is a value as it is stored. Its class says which field holds it.
type Cell struct {
	Class Class
	Int   int64
	Real  float64
	// Bytes has text, as UTF-8, or a blob. It is valid until the next step.
	Bytes []byte
}

// Value returns the cell as nil, an int64, a float64, a string or a []byte of its own.
func (c Cell) Value() any {
	switch c.Class {
	case IntegerClass:
		return c.Int
	case RealClass:
		return c.Real
	case TextClass:
		return string(c.Bytes)
	case BlobClass:
		return append([]byte{}, c.Bytes...)
	}
	return nil
}

// Cell returns one value of the current row.
func (s *Stmt) Cell(i int) (cell Cell) {
	readCell(s.conn.tls, s.column(int32(i)), &cell)
	return cell
}

// readCell sets the class, and only the field that holds the value.
func readCell(tls *libc.TLS, value uintptr, cell *Cell) {
	cell.Class = Class(lib.Xsqlite3_value_type(tls, value))
	switch cell.Class {
	case IntegerClass:
		cell.Int = lib.Xsqlite3_value_int64(tls, value)
	case RealClass:
		cell.Real = lib.Xsqlite3_value_double(tls, value)
	case TextClass:
		cell.Bytes = nil
		// The file may keep its text as UTF-16, which this converts.
		if text := lib.Xsqlite3_value_text(tls, value); text != 0 {
			cell.Bytes = libc.GoBytes(text, int(lib.Xsqlite3_value_bytes(tls, value)))
		}
	case BlobClass:
		cell.Bytes = valueBytes(tls, value)
	case NullClass:
	}
}

// DeclaredType is the type that a result's column has in its table, or "" for an expression.
func (s *Stmt) DeclaredType(i int) string {
	return libc.GoString(lib.Xsqlite3_column_decltype(s.conn.tls, s.handle, int32(i)))
}
