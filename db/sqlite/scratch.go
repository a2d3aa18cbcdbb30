package sqlite

import (
	"slices"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// Scratch is one of SQLite's temporary files, for Go's own use. It counts towards
// its confined connection's limit, is for that connection's goroutine, and ends with it.
type Scratch struct {
	conn *Conn
	// file is 0 until the first write.
	file uintptr
	size int64
}

// scratchPiece is the most that one call of the system reads or writes.
const scratchPiece = 64 << 10

type transfer = func(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32

// Scratch returns a confined connection's file.
func (c *Conn) Scratch() *Scratch { return &guardOf(c.tls).scratch }

// Size is the number of bytes written.
func (s *Scratch) Size() int64 { return s.size }

// Write appends to the file.
func (s *Scratch) Write(data []byte) (int, error) {
	if s.file == 0 {
		if err := s.open(); err != nil {
			return 0, err
		}
	}
	tls := s.conn.tls
	buffer := tls.Alloc(scratchPiece)
	defer tls.Free(scratchPiece)
	for piece := range slices.Chunk(data, scratchPiece) {
		copy(libc.GoBytes(buffer, scratchPiece), piece)
		if err := s.check(goFunc[transfer](s.methods().FxWrite)(tls, s.file, buffer, int32(len(piece)), s.size)); err != nil {
			return 0, err
		}
		s.size += int64(len(piece))
	}
	return len(data), nil
}

// ReadAt fills data with what has been written.
func (s *Scratch) ReadAt(data []byte, offset int64) (int, error) {
	tls := s.conn.tls
	buffer := tls.Alloc(scratchPiece)
	defer tls.Free(scratchPiece)
	for piece := range slices.Chunk(data, scratchPiece) {
		if err := s.check(goFunc[transfer](s.methods().FxRead)(tls, s.file, buffer, int32(len(piece)), offset)); err != nil {
			return 0, err
		}
		offset += int64(copy(piece, libc.GoBytes(buffer, scratchPiece)))
	}
	return len(data), nil
}

func (s *Scratch) open() error {
	const flags = lib.SQLITE_OPEN_TEMP_JOURNAL | lib.SQLITE_OPEN_READWRITE | lib.SQLITE_OPEN_CREATE | lib.SQLITE_OPEN_EXCLUSIVE | lib.SQLITE_OPEN_DELETEONCLOSE
	tls := s.conn.tls
	vfs := lib.Xsqlite3_vfs_find(tls, 0)
	size := int(at[lib.Tsqlite3_vfs](vfs).FszOsFile)
	file := allocate(tls, size)
	clear(libc.GoBytes(file, size))
	if err := s.check(countedOpen(tls, vfs, 0, file, flags, 0)); err != nil {
		s.conn.free(file)
		return err
	}
	s.file = file
	return nil
}

func (s *Scratch) close() {
	if s.file != 0 {
		goFunc[func(*libc.TLS, uintptr) int32](s.methods().FxClose)(s.conn.tls, s.file)
		s.conn.free(s.file)
	}
}

func (s *Scratch) methods() *lib.Tsqlite3_io_methods {
	return at[lib.Tsqlite3_io_methods](at[lib.Tsqlite3_file](s.file).FpMethods)
}

func (s *Scratch) check(code int32) error {
	if code == lib.SQLITE_OK {
		return nil
	}
	return &Error{Code(code & 0xff), libc.GoString(lib.Xsqlite3_errstr(s.conn.tls, code))}
}
