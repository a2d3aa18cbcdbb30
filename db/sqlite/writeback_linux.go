package sqlite

import (
	"time"

	"golang.org/x/sys/unix"
	lib "modernc.org/sqlite/lib"
)

// writeBack keeps the disk busy with what is written to the main file until stop
// is called, so that a sync finds little left to do. Errors are left to that sync.
func (c *Conn) writeBack() (stop func()) {
	descriptor := c.descriptor()
	stopped := make(chan struct{})
	go func() {
		for tick := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-stopped:
				return
			case <-tick:
				_ = unix.SyncFileRange(descriptor, 0, 0, unix.SYNC_FILE_RANGE_WRITE)
			}
		}
	}()
	return func() { stopped <- struct{}{} }
}

// descriptor returns that of the main database's file.
func (c *Conn) descriptor() int {
	out := c.tls.Alloc(pointerSize)
	defer c.tls.Free(pointerSize)
	lib.Xsqlite3_file_control(c.tls, c.db, 0, lib.SQLITE_FCNTL_FILE_POINTER, out)
	return int(at[lib.TunixFile](*at[uintptr](out)).Fh)
}
