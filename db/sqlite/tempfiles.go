package sqlite

import (
	"sync"

	"modernc.org/libc"
	lib "modernc.org/sqlite/lib"
)

// system holds SQLite's own file functions.
var system struct {
	open  func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	write func(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32
	close func(tls *libc.TLS, file uintptr) int32
}

// tempMethods are the methods of a temporary file, with counting added. They
// can only be copied from an open one.
var (
	tempMethods     uintptr
	tempMethodsOnce sync.Once
)

// countTempFiles holds each confined connection to its limit on the files that
// sorts spill to. They are unlinked, so nothing outside can measure them.
func countTempFiles(tls *libc.TLS) {
	wrap(&at[lib.Tsqlite3_vfs](lib.Xsqlite3_vfs_find(tls, 0)).FxOpen, &system.open, countedOpen)
}

func countedOpen(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32 {
	code := system.open(tls, vfs, name, file, flags, outFlags)
	if code != lib.SQLITE_OK || flags&lib.SQLITE_OPEN_DELETEONCLOSE == 0 || guardOf(tls) == nil {
		return code
	}
	opened := at[lib.Tsqlite3_file](file)
	tempMethodsOnce.Do(func() {
		methods := *at[lib.Tsqlite3_io_methods](opened.FpMethods)
		wrap(&methods.FxWrite, &system.write, countedWrite)
		wrap(&methods.FxClose, &system.close, countedClose)
		// Version 1 has no memory mapping, for which a sort would allocate space unseen.
		methods.FiVersion = 1
		tempMethods = permanent(tls, methods)
	})
	opened.FpMethods = tempMethods
	return code
}

func countedWrite(tls *libc.TLS, file, data uintptr, size int32, offset int64) int32 {
	g := guardOf(tls)
	if growth := offset + int64(size) - g.tempFiles[file]; growth > 0 {
		if g.used.tempFiles.Add(growth) > g.limits.TempFiles {
			g.used.tempFiles.Add(-growth)
			return lib.SQLITE_FULL
		}
		g.tempFiles[file] += growth
	}
	return system.write(tls, file, data, size, offset)
}

func countedClose(tls *libc.TLS, file uintptr) int32 {
	g := guardOf(tls)
	g.used.tempFiles.Add(-g.tempFiles[file])
	delete(g.tempFiles, file)
	return system.close(tls, file)
}

// SetTempDir says where all connections of the process put temporary files.
func SetTempDir(dir string) error {
	c, err := Open(":memory:", ReadWrite)
	if err != nil {
		return err
	}
	defer c.Close()
	return c.Exec("PRAGMA temp_store_directory = " + Quote(dir))
}
