package sqlite

import (
	"errors"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Code is one of SQLite's primary result codes.
type Code int32

const (
	BadSQL       Code = lib.SQLITE_ERROR
	Busy         Code = lib.SQLITE_BUSY
	NoMemory     Code = lib.SQLITE_NOMEM
	NotWritable  Code = lib.SQLITE_READONLY
	IOFailed     Code = lib.SQLITE_IOERR
	Corrupt      Code = lib.SQLITE_CORRUPT
	Full         Code = lib.SQLITE_FULL
	CannotOpen   Code = lib.SQLITE_CANTOPEN
	TooBig       Code = lib.SQLITE_TOOBIG
	Constraint   Code = lib.SQLITE_CONSTRAINT
	Mismatch     Code = lib.SQLITE_MISMATCH
	Denied       Code = lib.SQLITE_AUTH
	NotADatabase Code = lib.SQLITE_NOTADB
)

// Error is a failure in SQLite's words.
type Error struct {
	Code    Code
	Message string
}

func (e *Error) Error() string { return e.Message }

// CodeOf returns the code of the Error in err's chain, or 0.
func CodeOf(err error) Code {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return 0
}

func (c *Conn) check(code int32) error {
	if code == lib.SQLITE_OK {
		return nil
	}
	if cause := c.interrupted(); cause != nil {
		return cause
	}
	switch g := guardOf(c.tls); {
	case g == nil:
	case g.starved:
		g.starved = false
		return &Error{NoMemory, "out of memory"}
	case g.failure != nil:
		failure := g.failure
		g.failure = nil
		return failure
	}
	return &Error{Code: Code(code & 0xff), Message: libc.GoString(lib.Xsqlite3_errmsg(c.tls, c.db))}
}
