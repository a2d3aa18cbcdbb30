package file

import (
	"cmp"
	"errors"
	"io"
	"os"

	"sluice/connectors/fileset"
)

// steadyFile fails at its end if the file changed since it was listed. A load
// may read it twice, and must not take half of a file that is being written.
type steadyFile struct {
	file   *os.File
	listed *fileset.Entry
}

func (f *steadyFile) Read(buffer []byte) (int, error) {
	n, err := f.file.Read(buffer)
	return n, f.verify(err)
}

func (f *steadyFile) ReadAt(buffer []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(buffer, offset)
	return n, f.verify(err)
}

func (f *steadyFile) Close() error { return f.file.Close() }

func (f *steadyFile) verify(err error) error {
	if !errors.Is(err, io.EOF) {
		return err
	}
	now, statErr := f.file.Stat()
	if statErr != nil {
		return statErr
	}
	return cmp.Or(f.listed.Verify(now), err)
}
