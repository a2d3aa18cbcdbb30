package sqlite

import (
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// blockSize is the largest power of two that SQLite's files take in one write.
const blockSize = 64 << 10

// gatherer joins writes to the log into aligned blocks. SQLite makes two for each
// page, both unaligned, which costs the system three times as much.
//
// It lives in C memory, and stands in for the methods of the log's file.
type gatherer struct {
	methods lib.Tsqlite3_io_methods
	own     uintptr
	// block[:size] is yet to be written, at offset.
	offset int64
	size   int32
	block  [blockSize]byte
}

// gatherWrites runs statements in a transaction, which must be rolled back if
// they fail. Nothing is held back once it returns, so a commit is SQLite's own.
func (c *Conn) gatherWrites(statements func() error) error {
	log := c.file(lib.SQLITE_FCNTL_JOURNAL_POINTER)
	if log == 0 || !c.InTransaction() || !c.logged(log) {
		return statements()
	}
	file := at[lib.Tsqlite3_file](log)
	p := allocate(c.tls, int(unsafe.Sizeof(gatherer{})))
	defer c.free(p)
	g := at[gatherer](p)
	g.methods, g.own, g.size = *at[lib.Tsqlite3_io_methods](file.FpMethods), file.FpMethods, 0
	g.methods.FxWrite, g.methods.FxRead, g.methods.FxSync = cFunc(gatheredWrite), cFunc(gatheredRead), cFunc(gatheredSync)
	file.FpMethods = p
	defer func() { file.FpMethods = g.own }()
	// After an error SQLite may have given up its lock, so the rest is dropped.
	if err := statements(); err != nil {
		return err
	}
	if code := g.flush(c.tls, log); code != lib.SQLITE_OK {
		return &Error{Code(code & 0xff), libc.GoString(lib.Xsqlite3_errstr(c.tls, code))}
	}
	return nil
}

// file returns the main database's file or its journal.
func (c *Conn) file(which int32) uintptr {
	out := c.tls.Alloc(pointerSize)
	defer c.tls.Free(pointerSize)
	if lib.Xsqlite3_file_control(c.tls, c.db, 0, which, out) != lib.SQLITE_OK {
		return 0
	}
	return *at[uintptr](out)
}

// logged tells a write-ahead log from a rollback journal, which may close at any time.
func (c *Conn) logged(journal uintptr) bool {
	modes, err := Collect(c, func(mode *string) []any { return []any{mode} }, "PRAGMA main.journal_mode")
	return err == nil && modes[0] == "wal" && at[lib.Tsqlite3_file](journal).FpMethods != 0
}

type transfer = func(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32

func gathererOf(file uintptr) *gatherer { return at[gatherer](at[lib.Tsqlite3_file](file).FpMethods) }

func (g *gatherer) original() *lib.Tsqlite3_io_methods { return at[lib.Tsqlite3_io_methods](g.own) }

func (g *gatherer) flush(tls *libc.TLS, file uintptr) int32 {
	size := g.size
	g.size = 0
	if size == 0 {
		return lib.SQLITE_OK
	}
	block := at[lib.Tsqlite3_file](file).FpMethods + unsafe.Offsetof(g.block)
	return goFunc[transfer](g.original().FxWrite)(tls, file, block, size, g.offset)
}

func gatheredWrite(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32 {
	g := gathererOf(file)
	for rest := libc.GoBytes(data, int(size)); len(rest) > 0; {
		if offset != g.offset+int64(g.size) || offset%blockSize == 0 {
			if code := g.flush(tls, file); code != lib.SQLITE_OK {
				return code
			}
			g.offset = offset
		}
		n := copy(g.block[g.size:blockSize-g.offset%blockSize], rest)
		g.size, offset, rest = g.size+int32(n), offset+int64(n), rest[n:]
	}
	return lib.SQLITE_OK
}

func gatheredRead(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32 {
	g := gathererOf(file)
	if code := g.flush(tls, file); code != lib.SQLITE_OK {
		return code
	}
	return goFunc[transfer](g.original().FxRead)(tls, file, data, size, offset)
}

func gatheredSync(tls *libc.TLS, file uintptr, flags int32) int32 {
	g := gathererOf(file)
	if code := g.flush(tls, file); code != lib.SQLITE_OK {
		return code
	}
	return goFunc[func(*libc.TLS, uintptr, int32) int32](g.original().FxSync)(tls, file, flags)
}
