package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"
)

// readerPatience is how long output waits for a pipe's reader before the rest goes to a file.
const readerPatience = 250 * time.Millisecond

// queueOutput keeps writes to a piped standard output from blocking until flush is called.
// Otherwise a command would hold the data directory's lock, or a server's download, while
// it waits for its reader, which may itself be waiting for the lock.
func queueOutput() (flush func() error, err error) {
	stdout, stderr := os.Stdout, os.Stderr
	out, err := stdout.Stat()
	if err != nil || out.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return func() error { return nil }, nil //nolint:nilerr // what is not a pipe needs no queue
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	os.Stdout = writer
	// After 2>&1 a note would block on the same pipe.
	if notes, err := stderr.Stat(); err == nil && os.SameFile(out, notes) {
		os.Stderr = writer
	}
	relayed := make(chan error, 1)
	go func() { relayed <- relay(stdout, reader) }()
	return func() error {
		os.Stdout, os.Stderr = stdout, stderr
		return errors.Join(writer.Close(), <-relayed)
	}, nil
}

// relay copies from to to, and reads all of from whether or not to keeps up.
func relay(to io.Writer, from io.ReadCloser) error {
	chunks := make(chan []byte, 16)
	var writing sync.WaitGroup
	var writeErr error
	writing.Go(func() {
		for chunk := range chunks {
			if writeErr == nil {
				_, writeErr = to.Write(chunk)
			}
		}
	})
	rest, readErr := passOn(chunks, from)
	close(chunks)
	// Closing it fails the command's next write, if reading has failed.
	readErr = errors.Join(readErr, from.Close())
	writing.Wait()
	if rest == nil {
		return errors.Join(readErr, writeErr)
	}
	defer os.Remove(rest.Name())
	defer rest.Close()
	if err := errors.Join(readErr, writeErr); err != nil {
		return err
	}
	if _, err := rest.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err := io.Copy(to, rest)
	return err
}

// passOn sends chunks for as long as they are taken, and returns a file of the rest if there is any.
func passOn(chunks chan<- []byte, from io.Reader) (rest *os.File, err error) {
	for {
		chunk := make([]byte, 64<<10)
		n, err := from.Read(chunk)
		if errors.Is(err, io.EOF) {
			return nil, nil //nolint:nilnil // nothing is left over
		}
		if err != nil {
			return nil, err
		}
		select {
		case chunks <- chunk[:n]:
		case <-time.After(readerPatience):
			return setAside(chunk[:n], from)
		}
	}
}

func setAside(first []byte, from io.Reader) (*os.File, error) {
	file, err := os.CreateTemp("", "sluice-output-")
	if err != nil {
		return nil, err
	}
	// Where an open file can be removed, even a killed command leaves no rows behind.
	_ = os.Remove(file.Name())
	if _, err := file.Write(first); err != nil {
		return file, err
	}
	_, err = io.Copy(file, from)
	return file, err
}
