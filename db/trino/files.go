package trino

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"sluice/db/fault"
)

// files is the staging location. Paths are relative to it, with slashes.
type files interface {
	// put stores all of a file.
	put(ctx context.Context, path string, content *io.SectionReader) error
	// remove deletes a folder with all that it holds, if it is there.
	remove(ctx context.Context, folder string) error
}

func (c *Cluster) files() files {
	if dir, shared := strings.CutPrefix(c.StagingLocation, "file://"); shared {
		return sharedFolder(dir)
	}
	name, prefix, _ := strings.Cut(strings.TrimPrefix(c.StagingLocation, "s3://"), "/")
	return c.stagingBucket(name, prefix)
}

// sharedFolder has the same path on this machine and on Trino's.
type sharedFolder string

// put leaves it to the folder's own permissions to say who may read, since Trino runs as another user.
func (f sharedFolder) put(_ context.Context, path string, content *io.SectionReader) (err error) {
	defer func() {
		if err != nil {
			err = fault.Field("staging_location", "cannot be written: %w", err)
		}
	}()
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := root.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Close()
}

func (f sharedFolder) remove(_ context.Context, folder string) error {
	return os.RemoveAll(filepath.Join(string(f), folder))
}
