//go:build unix

package datadir

import "golang.org/x/sys/unix"

// FreeSpace is how many more bytes fit on the disk that holds a folder.
func FreeSpace(dir string) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // the types differ by system
}
