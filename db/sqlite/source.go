package sqlite

import (
	"fmt"
	"strings"
	"sync"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Rows is one reading of a Source.
type Rows interface {
	Next() (bool, error)
	// Cell is valid until Next is called.
	Cell(column int) (Cell, error)
}

// Source is a table whose rows Go supplies. Its columns are c1, c2 and so on, and its errors fail the statement as they are.
type Source struct {
	Name    string
	Columns int
	Open    func() (Rows, error)
}

// sourceTable and sourceCursor are what SQLite holds of a Source and of its Rows.
type (
	sourceTable struct {
		lib.Tsqlite3_vtab
		source uintptr
	}
	sourceCursor struct {
		lib.Tsqlite3_vtab_cursor
		row   int64
		ended int32
	}
)

// sourceModule is the virtual table's methods. Without xCreate, the table exists under the module's name.
var sourceModule = sync.OnceValue(func() uintptr {
	tls := libc.NewTLS()
	defer tls.Close()
	return permanent(tls, lib.Tsqlite3_module{
		FxConnect: cFunc(connectSource), FxDisconnect: cFunc(disconnectSource), FxBestIndex: cFunc(estimateSource),
		FxOpen: cFunc(openCursor), FxClose: cFunc(closeCursor), FxFilter: cFunc(firstRow), FxNext: cFunc(nextRow),
		FxEof: cFunc(pastLastRow), FxColumn: cFunc(rowCell), FxRowid: cFunc(rowNumber),
	})
})

// DefineSource adds a table to a confined connection.
func (c *Conn) DefineSource(s Source) error {
	g := guardOf(c.tls)
	name, index := c.cString(s.Name), uintptr(len(g.sources))
	defer c.free(name)
	g.sources = append(g.sources, s)
	return c.check(lib.Xsqlite3_create_module(c.tls, c.db, name, sourceModule(), index))
}

func connectSource(tls *libc.TLS, db, source uintptr, _ int32, _, table, _ uintptr) int32 {
	g := guardOf(tls)
	columns := make([]string, g.sources[source].Columns)
	for i := range columns {
		columns[i] = fmt.Sprint("c", i+1)
	}
	declaration := g.conn.cString("CREATE TABLE x (" + strings.Join(columns, ", ") + ")")
	defer g.conn.free(declaration)
	code := lib.Xsqlite3_declare_vtab(tls, db, declaration)
	if code == lib.SQLITE_OK {
		*at[uintptr](table) = permanent(tls, sourceTable{source: source})
	}
	return code
}

func disconnectSource(tls *libc.TLS, table uintptr) int32 {
	libc.Xfree(tls, table)
	return lib.SQLITE_OK
}

// estimateSource gives SQLite's own guess at the number of a query's groups.
func estimateSource(_ *libc.TLS, _, info uintptr) int32 {
	const rows = 100
	estimate := at[lib.Tsqlite3_index_info](info)
	estimate.FestimatedRows, estimate.FestimatedCost = rows, rows
	return lib.SQLITE_OK
}

func openCursor(tls *libc.TLS, _, cursor uintptr) int32 {
	*at[uintptr](cursor) = permanent(tls, sourceCursor{})
	return lib.SQLITE_OK
}

func closeCursor(tls *libc.TLS, cursor uintptr) int32 {
	delete(guardOf(tls).cursors, cursor)
	libc.Xfree(tls, cursor)
	return lib.SQLITE_OK
}

func firstRow(tls *libc.TLS, cursor uintptr, _ int32, _ uintptr, _ int32, _ uintptr) int32 {
	g, state := guardOf(tls), at[sourceCursor](cursor)
	rows, err := g.sources[at[sourceTable](state.FpVtab).source].Open()
	if err != nil {
		return g.fail(err)
	}
	g.cursors[cursor], state.row = rows, 0
	return nextRow(tls, cursor)
}

func nextRow(tls *libc.TLS, cursor uintptr) int32 {
	g, state := guardOf(tls), at[sourceCursor](cursor)
	more, err := g.cursors[cursor].Next()
	if err != nil {
		return g.fail(err)
	}
	state.row++
	state.ended = libc.BoolInt32(!more)
	return lib.SQLITE_OK
}

func pastLastRow(_ *libc.TLS, cursor uintptr) int32 { return at[sourceCursor](cursor).ended }

func rowCell(tls *libc.TLS, cursor, context uintptr, column int32) int32 {
	g := guardOf(tls)
	cell, err := g.cursors[cursor].Cell(int(column))
	if err != nil {
		return g.fail(err)
	}
	switch cell.Class {
	case IntegerClass:
		lib.Xsqlite3_result_int64(tls, context, cell.Int)
	case RealClass:
		lib.Xsqlite3_result_double(tls, context, cell.Real)
	case TextClass:
		answerCopy(g.conn, lib.Xsqlite3_result_text, context, cell.Bytes)
	case BlobClass:
		answerCopy(g.conn, lib.Xsqlite3_result_blob, context, cell.Bytes)
	case NullClass:
	}
	return lib.SQLITE_OK
}

func rowNumber(_ *libc.TLS, cursor, number uintptr) int32 {
	*at[int64](number) = at[sourceCursor](cursor).row
	return lib.SQLITE_OK
}
