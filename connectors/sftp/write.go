package sftp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/fileset"
)

var destination = fileset.Destination(connectors.URLForm{
	Schemes: []string{"sftp"}, User: "user", Password: "password", Host: "host", Port: "port", Path: []string{fileset.PathOption}, Rooted: true,
})

func (connector) Write(ctx context.Context, run *connectors.Run, delivery connectors.Delivery) (string, error) {
	name, content, err := fileset.Export(run.Options, delivery)
	if err != nil {
		return "", err
	}
	// A URL's path is a full one, unless it starts at the home folder in this way.
	name = strings.TrimPrefix(strings.TrimPrefix(name, "/~/"), "~/")
	server, err := connect(ctx, run)
	if err != nil {
		return "", err
	}
	defer server.Close()
	folder := path.Dir(name)
	partial := path.Join(folder, fileset.PartialName(delivery))
	if err := server.client.MkdirAll(folder); err != nil {
		return "", explainFailure("make", folder, err)
	}
	server.removeAbandoned(folder, run.Now())
	err = server.upload(partial, content)
	if err == nil {
		err = server.rename(partial, name)
	}
	if err != nil {
		_ = server.client.Remove(partial) // Otherwise a later delivery removes it.
		return "", explainFailure("write", name, err)
	}
	return name + " on the SFTP server", nil
}

// removeAbandoned does what it can, since an account need not be allowed to list or remove files.
func (s *server) removeAbandoned(folder string, now time.Time) {
	files, _ := s.client.ReadDir(folder)
	for _, file := range files {
		if fileset.IsAbandoned(file, now) {
			_ = s.client.Remove(path.Join(folder, file.Name()))
		}
	}
}

func (s *server) upload(name string, content io.Reader) error {
	file, err := s.client.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = file.ReadFromWithConcurrency(content, 0)
	if _, syncs := s.client.HasExtension("fsync@openssh.com"); syncs && err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// rename replaces a file in one step if the server can. On other servers the name is missing for a moment.
func (s *server) rename(from, to string) error {
	if _, replaces := s.client.HasExtension("posix-rename@openssh.com"); replaces {
		return s.client.PosixRename(from, to)
	}
	existing, err := s.client.Lstat(to)
	if err == nil && !existing.IsDir() {
		err = s.client.Remove(to)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.client.Rename(from, to)
}
