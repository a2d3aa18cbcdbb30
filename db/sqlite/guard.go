package sqlite

import (
	"sync"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Limits bound what a connection uses, in bytes.
type Limits struct {
	// Memory fails a statement with NoMemory, and TempFiles with Full.
	Memory, TempFiles int64
	// Value and SQL fail it with TooBig.
	Value, SQL int32
}

// guard holds one connection's restrictions. SQLite's callbacks find it by the
// TLS that they are called on, and so run on the connection's own goroutine.
type guard struct {
	conn   *Conn
	limits Limits
	memory int64
	// starved says that the running statement was refused memory.
	starved  bool
	tempSize int64
	// tempFiles has the size of each open temporary file.
	tempFiles map[uintptr]int64
	readable  func(Column) bool

	functions  []Function
	aggregates map[uintptr]Aggregate
	compare    func(a, b string) int
	args       []any
	// failure is the error of the function that stopped the running statement.
	failure error
}

var guards sync.Map // *libc.TLS to *guard

func guardOf(tls *libc.TLS) *guard {
	found, _ := guards.Load(tls)
	g, _ := found.(*guard)
	return g
}

// Confine makes the connection fit for untrusted SQL: it stays within limits,
// and can only select, the stored columns for which readable is true. A table
// of which no column is read comes with the database that the SQL gave it, if any.
func (c *Conn) Confine(limits Limits, readable func(Column) bool) {
	guards.Store(c.tls, &guard{conn: c, limits: limits, tempFiles: map[uintptr]int64{}, readable: readable, aggregates: map[uintptr]Aggregate{}})
	lib.Xsqlite3_limit(c.tls, c.db, lib.SQLITE_LIMIT_LENGTH, limits.Value)
	c.configure(lib.SQLITE_DBCONFIG_DEFENSIVE, int32(1), uintptr(0))
	lib.Xsqlite3_set_authorizer(c.tls, c.db, cFunc(authorize), 0)
}

// ExecTrusted runs on a confined connection what its own SQL may not, such as ATTACH.
func (c *Conn) ExecTrusted(script string, args ...any) error {
	c.Trust(true)
	defer c.Trust(false)
	return c.Exec(script, args...)
}

// Trust lifts or restores what a confined connection's SQL is kept from. The limits stay.
func (c *Conn) Trust(trusted bool) {
	authorizer := cFunc(authorize)
	if trusted {
		authorizer = 0
	}
	lib.Xsqlite3_set_authorizer(c.tls, c.db, authorizer, 0)
}

func authorize(tls *libc.TLS, _ uintptr, action int32, first, second, database, _ uintptr) int32 {
	allowed := false
	switch action {
	case lib.SQLITE_SELECT, lib.SQLITE_RECURSIVE:
		allowed = true
	case lib.SQLITE_FUNCTION:
		allowed = libc.GoString(second) != "load_extension"
	case lib.SQLITE_READ:
		allowed = guardOf(tls).readable(Column{Database: libc.GoString(database), Table: libc.GoString(first), Origin: libc.GoString(second)})
	}
	if allowed {
		return lib.SQLITE_OK
	}
	return lib.SQLITE_DENY
}
