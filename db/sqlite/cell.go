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

// Cell returns one value of the current row.
func (s *Stmt) Cell(i int) Cell {
	tls, value := s.conn.tls, s.column(int32(i))
	cell := Cell{Class: Class(lib.Xsqlite3_value_type(tls, value))}
	switch cell.Class {
	case IntegerClass:
		cell.Int = lib.Xsqlite3_value_int64(tls, value)
	case RealClass:
		cell.Real = lib.Xsqlite3_value_double(tls, value)
	case TextClass:
		// The file may keep its text as UTF-16, which this converts.
		if text := lib.Xsqlite3_value_text(tls, value); text != 0 {
			cell.Bytes = libc.GoBytes(text, int(lib.Xsqlite3_value_bytes(tls, value)))
		}
	case BlobClass:
		cell.Bytes = s.bytes(value)
	case NullClass:
	}
	return cell
}

// DeclaredType is the type that a result's column has in its table, or "" for an expression.
func (s *Stmt) DeclaredType(i int) string {
	return libc.GoString(lib.Xsqlite3_column_decltype(s.conn.tls, s.handle, int32(i)))
}
