package datadir

import (
	"crypto/rand"
	"io"
	"os"
)

// The reserve is a file that is given up when the disk is full, since even
// starting writes a little, and only then can anything be read or deleted.
const (
	reserveFile  = "reserve"
	reserveBytes = 2 << 20
)

// tendReserve gives the reserve up, or makes it where there is room to spare.
// It reports whether the disk is all but full. No failure here stops Sluice.
func (d Dir) tendReserve() (full bool) {
	path := d.join(reserveFile)
	free, err := FreeSpace(string(d))
	if err == nil && free < reserveBytes/2 {
		_ = os.Remove(path)
		return true
	}
	if file, err := os.Stat(path); (err == nil && file.Size() == reserveBytes) || free < 4*reserveBytes {
		return false
	}
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		// Zeros would take no space on a file system that compresses.
		_, _ = io.CopyN(file, rand.Reader, reserveBytes)
		_ = file.Close()
	}
	return false
}
