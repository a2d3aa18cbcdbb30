package sqlite

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Stmt is a prepared statement.
type Stmt struct {
	conn   *Conn
	handle uintptr
}

// transient has SQLite copy the text that it is given.
const transient = ^uintptr(0)

// JSON binds or scans a value as JSON text. Scanning a null leaves it alone.
type JSON struct{ Value any }

// Prepare compiles exactly one statement.
func (c *Conn) Prepare(sql string) (*Stmt, error) {
	stmt, rest, err := c.prepareFirst(sql)
	if err != nil {
		return nil, err
	}
	if stmt == nil {
		return nil, &Error{BadSQL, "there is no SQL statement to run"}
	}
	second, _, err := c.prepareFirst(rest)
	if second == nil && err == nil {
		return stmt, nil
	}
	second.Close()
	stmt.Close()
	return nil, &Error{BadSQL, "only one SQL statement can run at a time"}
}

// prepareFirst returns a nil statement for a script of only space and comments.
func (c *Conn) prepareFirst(script string) (stmt *Stmt, rest string, err error) {
	if strings.ContainsRune(script, 0) {
		return nil, "", &Error{BadSQL, "the SQL holds a NUL character"}
	}
	// SQLite's own limit would also hold for the schema, and call a file with a long declaration corrupt.
	if g := guardOf(c.tls); g != nil && g.limits.SQL > 0 && len(script) > int(g.limits.SQL) {
		return nil, "", &Error{TooBig, "the statement is too long"}
	}
	text := c.cString(script)
	defer c.free(text)
	out := c.tls.Alloc(2 * pointerSize)
	defer c.tls.Free(2 * pointerSize)
	tail := out + uintptr(pointerSize)
	if err := c.check(lib.Xsqlite3_prepare_v2(c.tls, c.db, text, -1, out, tail)); err != nil || *at[uintptr](out) == 0 {
		return nil, "", err
	}
	return &Stmt{c, *at[uintptr](out)}, script[*at[uintptr](tail)-text:], nil
}

// Close frees the statement, which may be nil.
func (s *Stmt) Close() {
	if s != nil {
		lib.Xsqlite3_finalize(s.conn.tls, s.handle)
	}
}

// Bind sets the parameters in order, and ignores arguments beyond the last. A
// time is stored as Unix microseconds.
func (s *Stmt) Bind(args ...any) error {
	wanted := int(lib.Xsqlite3_bind_parameter_count(s.conn.tls, s.handle))
	for i, arg := range args[:min(wanted, len(args))] {
		if err := s.bind(int32(i+1), arg); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stmt) bind(i int32, arg any) error {
	c := s.conn
	switch v := arg.(type) {
	case nil:
		return c.check(lib.Xsqlite3_bind_null(c.tls, s.handle, i))
	case int64:
		return c.check(lib.Xsqlite3_bind_int64(c.tls, s.handle, i, v))
	case float64:
		return c.check(lib.Xsqlite3_bind_double(c.tls, s.handle, i, v))
	case int:
		return s.bind(i, int64(v))
	case bool:
		if v {
			return s.bind(i, 1)
		}
		return s.bind(i, 0)
	case time.Time:
		return s.bind(i, v.UnixMicro())
	case string:
		return s.bindCopy(lib.Xsqlite3_bind_text, i, v)
	case []byte:
		return s.bindCopy(lib.Xsqlite3_bind_blob, i, string(v))
	case JSON:
		text, err := json.Marshal(v.Value)
		if err != nil {
			return err
		}
		return s.bind(i, string(text))
	}
	return fmt.Errorf("sqlite: cannot bind a %T", arg)
}

func (s *Stmt) bindCopy(bind func(*libc.TLS, uintptr, int32, uintptr, int32, uintptr) int32, i int32, value string) error {
	p := s.conn.cString(value)
	defer s.conn.free(p)
	return s.conn.check(bind(s.conn.tls, s.handle, i, p, int32(len(value)), transient))
}

// Step moves to the next row. After the last, the statement can be bound again.
func (s *Stmt) Step() (bool, error) {
	if err := s.conn.interrupted(); err != nil {
		return false, err
	}
	var err error
	switch code := lib.Xsqlite3_step(s.conn.tls, s.handle); code {
	case lib.SQLITE_ROW:
		return true, nil
	case lib.SQLITE_DONE:
	default:
		err = s.conn.check(code)
	}
	lib.Xsqlite3_reset(s.conn.tls, s.handle)
	return false, err
}

func (s *Stmt) each(args []any, visit func() error) error {
	if err := s.Bind(args...); err != nil {
		return err
	}
	for {
		if more, err := s.Step(); !more {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
}

// Scan copies the row's first columns to *int64, *bool, *string, *[]byte, *time.Time
// or JSON destinations, or into a []byte of fixed size.
func (s *Stmt) Scan(destinations ...any) error {
	for i, destination := range destinations {
		column := s.column(int32(i))
		switch d := destination.(type) {
		case *int64:
			*d = lib.Xsqlite3_value_int64(s.conn.tls, column)
		case *bool:
			*d = lib.Xsqlite3_value_int64(s.conn.tls, column) != 0
		case *time.Time:
			*d = time.UnixMicro(lib.Xsqlite3_value_int64(s.conn.tls, column)).UTC()
		case *string:
			*d = string(s.bytes(column))
		case *[]byte:
			*d = append([]byte(nil), s.bytes(column)...)
		case []byte:
			copy(d, s.bytes(column))
		case JSON:
			if text := s.bytes(column); len(text) > 0 {
				if err := json.Unmarshal(text, d.Value); err != nil {
					return &Error{Corrupt, err.Error()}
				}
			}
		default:
			return fmt.Errorf("sqlite: cannot scan into a %T", destination)
		}
	}
	return nil
}

// column returns a value of the current row, which is safe to read since one goroutine has the connection.
func (s *Stmt) column(i int32) uintptr { return lib.Xsqlite3_column_value(s.conn.tls, s.handle, i) }

// bytes is valid until the next step.
func (s *Stmt) bytes(column uintptr) []byte { return valueBytes(s.conn.tls, column) }

func valueBytes(tls *libc.TLS, value uintptr) []byte {
	p := lib.Xsqlite3_value_blob(tls, value)
	if p == 0 {
		return nil
	}
	return libc.GoBytes(p, int(lib.Xsqlite3_value_bytes(tls, value)))
}

// ReadOnly reports whether the statement leaves every file as it is.
func (s *Stmt) ReadOnly() bool { return lib.Xsqlite3_stmt_readonly(s.conn.tls, s.handle) != 0 }

// Column is a column of a result. Database, Table and Origin name the stored
// column that it shows, and are empty for an expression.
type Column struct {
	Name                    string
	Database, Table, Origin string
}

// Columns describes the statement's result.
func (s *Stmt) Columns() []Column {
	tls := s.conn.tls
	columns := make([]Column, lib.Xsqlite3_column_count(tls, s.handle))
	for i := range int32(len(columns)) {
		columns[i] = Column{
			Name:     libc.GoString(lib.Xsqlite3_column_name(tls, s.handle, i)),
			Database: libc.GoString(lib.Xsqlite3_column_database_name(tls, s.handle, i)),
			Table:    libc.GoString(lib.Xsqlite3_column_table_name(tls, s.handle, i)),
			Origin:   libc.GoString(lib.Xsqlite3_column_origin_name(tls, s.handle, i)),
		}
	}
	return columns
}
