// Package sqlite is a direct binding of SQLite, for what database/sql cannot
// do: insert batches without copying each value, stop a running statement, and
// bound what a statement may read and use.
//
// Importing it sets the library up for the whole process, so every package
// that opens a database must do so.
package sqlite

import (
	"context"
	"strings"
	"time"

	"modernc.org/libc"
	driver "modernc.org/sqlite"
	lib "modernc.org/sqlite/lib"
)

func init() {
	tls := libc.NewTLS()
	defer tls.Close()
	countMemory(tls)
	allowSmallSorts(tls)
	countTempFiles(tls)
	// A POSIX lock is lost when any part of the process closes the file. Only
	// Linux has the better kind; elsewhere this fails and changes nothing.
	_, _ = driver.OFDLocking(true)
}

// Access says whether a connection may write. Attached files inherit it.
type Access int32

const (
	ReadOnly  Access = lib.SQLITE_OPEN_READONLY
	ReadWrite Access = lib.SQLITE_OPEN_READWRITE
)

// Conn is a connection, for one goroutine at a time.
type Conn struct {
	tls *libc.TLS
	db  uintptr
	// watched is the context that explains an interrupt.
	watched  context.Context
	mainName uintptr
}

// Open connects to a file that exists.
func Open(path string, access Access) (*Conn, error) {
	c := &Conn{tls: libc.NewTLS()}
	name := c.cString(path)
	defer c.free(name)
	out := c.tls.Alloc(pointerSize)
	code := lib.Xsqlite3_open_v2(c.tls, name, out, int32(access)|lib.SQLITE_OPEN_NOMUTEX|lib.SQLITE_OPEN_EXRESCODE, 0)
	c.db = *at[uintptr](out)
	c.tls.Free(pointerSize)
	if err := c.check(code); err != nil {
		c.Close()
		return nil, err
	}
	// Otherwise a misspelt name in double quotes is taken for a string.
	c.configure(lib.SQLITE_DBCONFIG_DQS_DML, int32(0), uintptr(0))
	c.configure(lib.SQLITE_DBCONFIG_DQS_DDL, int32(0), uintptr(0))
	return c, nil
}

// Close rolls back any transaction. Statements must be closed first.
func (c *Conn) Close() {
	lib.Xsqlite3_close_v2(c.tls, c.db)
	guards.Delete(c.tls)
	c.free(c.mainName)
	c.tls.Close()
}

// Abandon is Close without the checkpoint that would write to the file.
func (c *Conn) Abandon() {
	c.configure(lib.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int32(1), uintptr(0))
	c.Close()
}

// NameMain gives the main database a second name. Call it at most once.
func (c *Conn) NameMain(name string) {
	c.mainName = c.cString(name)
	c.configure(lib.SQLITE_DBCONFIG_MAINDBNAME, c.mainName)
}

func (c *Conn) configure(option int32, args ...any) {
	list := libc.NewVaList(args...)
	defer c.free(list)
	lib.Xsqlite3_db_config(c.tls, c.db, option, list)
}

// Exec runs each statement of a script, with the same arguments for all.
func (c *Conn) Exec(script string, args ...any) error {
	for {
		stmt, rest, err := c.prepareFirst(script)
		if stmt == nil {
			return err
		}
		err = stmt.each(args, func() error { return nil })
		stmt.Close()
		if err != nil {
			return err
		}
		script = rest
	}
}

// Each calls visit with each row of a query.
func (c *Conn) Each(query string, args []any, visit func(row *Stmt) error) error {
	stmt, err := c.Prepare(query)
	if err != nil {
		return err
	}
	defer stmt.Close()
	return stmt.each(args, func() error { return visit(stmt) })
}

// Collect returns the rows of a query. fields says where in a T the columns
// go, as for Stmt.Scan.
func Collect[T any](c *Conn, fields func(*T) []any, query string, args ...any) ([]T, error) {
	var rows []T
	err := c.Each(query, args, func(row *Stmt) error {
		rows = append(rows, *new(T))
		return row.Scan(fields(&rows[len(rows)-1])...)
	})
	return rows, err
}

// Int returns a query's first value, or 0 if it is null or there is no row.
func (c *Conn) Int(query string, args ...any) (int64, error) {
	values, err := Collect(c, func(n *int64) []any { return []any{n} }, query, args...)
	if err != nil || len(values) == 0 {
		return 0, err
	}
	return values[0], nil
}

// Changes is the number of rows that the last statement wrote.
func (c *Conn) Changes() int64 { return lib.Xsqlite3_changes64(c.tls, c.db) }

// InTransaction reports whether a transaction is open.
func (c *Conn) InTransaction() bool { return lib.Xsqlite3_get_autocommit(c.tls, c.db) == 0 }

// Rollback ends the transaction, unless an error already has.
func (c *Conn) Rollback() error {
	if !c.InTransaction() {
		return nil
	}
	return c.Exec("ROLLBACK")
}

// WaitForLocks sets how long a statement waits for another connection's lock.
func (c *Conn) WaitForLocks(wait time.Duration) {
	lib.Xsqlite3_busy_timeout(c.tls, c.db, int32(wait.Milliseconds()))
}

// CacheMisses counts the pages that the connection has had to read.
func (c *Conn) CacheMisses() int64 {
	const size = 2 * 8
	out := c.tls.Alloc(size)
	defer c.tls.Free(size)
	lib.Xsqlite3_db_status64(c.tls, c.db, lib.SQLITE_DBSTATUS_CACHE_MISS, out, out+size/2, 0)
	return *at[int64](out)
}

// Checkpoint copies the log of a file into it and empties the log, unless a reader needs it.
func (c *Conn) Checkpoint() (done bool) {
	defer c.writeBack()()
	busy, err := c.Int("PRAGMA main.wal_checkpoint(TRUNCATE)")
	return err == nil && busy == 0
}

// Shrink frees the page cache.
func (c *Conn) Shrink() { lib.Xsqlite3_db_release_memory(c.tls, c.db) }

// Watch makes statements fail with ctx's cause once it is done, until stop is
// called. A single call of an SQL function still runs to its end.
func (c *Conn) Watch(ctx context.Context) (stop func()) {
	c.watched = ctx
	stopped := make(chan struct{})
	cancel := context.AfterFunc(ctx, func() {
		tls := libc.NewTLS()
		defer tls.Close()
		// SQLite forgets an interrupt that arrives just before a statement starts.
		for again := time.Tick(10 * time.Millisecond); ; {
			lib.Xsqlite3_interrupt(tls, c.db)
			select {
			case <-stopped:
				return
			case <-again:
			}
		}
	})
	return func() {
		if !cancel() {
			stopped <- struct{}{}
		}
		c.watched = nil
	}
}

func (c *Conn) interrupted() error {
	if c.watched == nil {
		return nil
	}
	return context.Cause(c.watched)
}

// Quote makes names safe to use as identifiers, and joins them with commas.
func Quote(names ...string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return strings.Join(quoted, ", ")
}
