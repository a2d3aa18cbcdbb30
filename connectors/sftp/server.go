package sftp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/pkg/sftp"

	"sluice/connectors/fileset"
	"sluice/db/fault"
)

// readAhead is asked for in many packets at once, which hides the distance to the server.
const readAhead = 2 << 20

// server is a fileset.Store and a fileset.Tree.
type server struct {
	client *sftp.Client
	hangUp func()
}

func (s *server) Close() error {
	s.hangUp()
	return nil
}

func (s *server) List(ctx context.Context, selection *fileset.Selection) error {
	return selection.Walk(ctx, s)
}

func (s *server) ReadDir(folder string) ([]fs.DirEntry, error) {
	folder = cmp.Or(folder, ".")
	infos, err := s.client.ReadDir(folder)
	items := make([]fs.DirEntry, len(infos))
	for i, info := range infos {
		items[i] = fs.FileInfoToDirEntry(info)
	}
	return items, explain(folder, err)
}

func (s *server) Stat(path string) (fs.FileInfo, error) {
	info, err := s.client.Stat(path)
	return info, explain(path, err)
}

func (s *server) Copy(_ context.Context, to io.Writer, entry fileset.Entry, start, end int64) error {
	err := s.read(to, entry, start, end)
	if errors.Is(err, fs.ErrNotExist) {
		return entry.Changed()
	}
	if err != nil {
		return err
	}
	now, err := s.Stat(entry.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // some servers remove a file once it has been read
	}
	if err != nil {
		return err
	}
	return entry.Verify(now)
}

func (s *server) read(to io.Writer, entry fileset.Entry, start, end int64) error {
	file, err := s.client.Open(entry.Path)
	if err != nil {
		return explain(entry.Path, err)
	}
	defer file.Close()
	buffer := make([]byte, min(readAhead, end-start))
	for start < end {
		// ReadAt also says EOF when a server sends less than it was asked for.
		n, err := file.ReadAt(buffer[:min(int64(len(buffer)), end-start)], start)
		if n == 0 && err == io.EOF { //nolint:errorlint // a lost connection may wrap it
			return entry.Changed()
		}
		if n == 0 {
			return explain(entry.Path, err)
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return err
		}
		start += int64(n)
	}
	return nil
}

func explain(path string, err error) error { return explainFailure("read", path, err) }

// explainFailure tells the server's refusals, which are final, from a broken connection.
func explainFailure(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if _, refused := errors.AsType[*sftp.StatusError](err); refused || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return fault.New(fault.Invalid, "cannot %s %s on the server: %w", verb, path, err)
	}
	return fault.New(fault.Temporary, "the connection broke off or stalled while trying to %s %s: %w", verb, path, err)
}
