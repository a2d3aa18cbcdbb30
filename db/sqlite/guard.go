package sqlite

import (
	"sync"
	"sync/atomic"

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
	used   *usage
	// starved says that the running statement was refused memory.
	starved bool
	// tempFiles has the size of each open temporary file.
	tempFiles map[uintptr]int64
	scratch   Scratch
	readable  func(Column) bool

	functions  []Function
	aggregates map[uintptr]Aggregate
	compare    func(a, b string) int
	args       []any
	cells      []Cell
	sources    []Source
	cursors    map[uintptr]Rows
	// failure is the error of the function that stopped the running statement.
	failure error
}

// usage is what counts towards the limits, which several connections may share.
type usage struct{ memory, tempFiles atomic.Int64 }

// guardSet has the guard of each confined connection.
type guardSet struct {
	all sync.Map // *libc.TLS to *guard
	// recent spares a callback for each row the search of that map.
	recent [256]atomic.Pointer[guard]
}

var guards guardSet

func guardOf(tls *libc.TLS) *guard {
	if g := guards.recent[uint8(tls.ID)].Load(); g != nil && g.conn.tls == tls {
		return g
	}
	found, _ := guards.all.Load(tls)
	g, _ := found.(*guard)
	return g
}

func (s *guardSet) Add(g *guard) {
	s.all.Store(g.conn.tls, g)
	s.recent[uint8(g.conn.tls.ID)].Store(g)
}

// Delete ends a connection's guard, if it has one, and its Scratch.
func (s *guardSet) Delete(tls *libc.TLS) {
	if g := guardOf(tls); g != nil {
		g.scratch.close()
		s.recent[uint8(tls.ID)].CompareAndSwap(g, nil)
		s.all.Delete(tls)
	}
}

// fail keeps the error that stops the running statement, and returns the code that tells SQLite.
func (g *guard) fail(err error) int32 {
	if g.failure == nil {
		g.failure = err
	}
	return lib.SQLITE_ERROR
}

// Confine makes the connection fit for untrusted SQL: it stays within limits,
// and can only select, the stored columns for which readable is true. A table
// of which no column is read comes with the database that the SQL gave it, if any.
func (c *Conn) Confine(limits Limits, readable func(Column) bool) {
	c.confine(limits, new(usage), readable)
}

// ConfineWith confines the connection as another is, and has the two stay within the limits together.
func (c *Conn) ConfineWith(other *Conn) {
	g := guardOf(other.tls)
	c.confine(g.limits, g.used, g.readable)
}

func (c *Conn) confine(limits Limits, used *usage, readable func(Column) bool) {
	guards.Add(&guard{
		conn: c, limits: limits, used: used, readable: readable, scratch: Scratch{conn: c},
		tempFiles: map[uintptr]int64{}, aggregates: map[uintptr]Aggregate{}, cursors: map[uintptr]Rows{},
	})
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
