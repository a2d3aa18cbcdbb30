package file

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"sluice/connectors"
	"sluice/connectors/fileset"
	"sluice/db/fault"
)

var destination = fileset.Destination(connectors.URLForm{Schemes: []string{LocalType}, Path: []string{fileset.PathOption}, Rooted: true})

func (Local) Write(_ context.Context, run *connectors.Run, delivery connectors.Delivery) (string, error) {
	name, content, err := fileset.Export(run.Options, delivery)
	if err != nil {
		return "", err
	}
	path, err := absolute(run, name)
	if err != nil {
		return "", err
	}
	writable := run.Disk
	writable.Folders = run.Disk.Writable
	place, err := locate(writable, path)
	if err != nil {
		return "", fault.New(fault.Forbidden, "%s is not in a folder that an admin has opened to exports; ask for a Server Folder authentication that allows them", path)
	}
	folder, err := place.openFolderOf(path)
	if err != nil {
		return "", explainFailure("write", path, err)
	}
	defer folder.Close()
	removeAbandoned(folder, run.Now())
	partial := fileset.PartialName(delivery)
	if err := publish(folder, partial, filepath.Base(path), content); err != nil {
		_ = folder.Remove(partial) // Otherwise a later delivery removes it.
		return "", explainFailure("write", path, err)
	}
	return path, nil
}

// openFolderOf makes the folder of a file if it is missing. It refuses the data directory and the names of backups.
func (p *place) openFolderOf(path string) (*os.Root, error) {
	if p.isBackup(filepath.Base(path)) {
		return nil, errors.New("its name is that of Sluice's backups")
	}
	folder := filepath.Dir(path)
	existing := folder
	for existing != filepath.Dir(existing) && isMissing(existing) {
		existing = filepath.Dir(existing)
	}
	if err := p.check(existing); errors.Is(err, errDataDir) {
		return nil, errors.New("it is in Sluice's data directory")
	} else if err != nil {
		return nil, err
	}
	start := cmp.Or(p.root, existing)
	relative, err := filepath.Rel(start, folder)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(start)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if err := root.MkdirAll(relative, 0o777); err != nil {
		return nil, err
	}
	return root.OpenRoot(relative)
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func removeAbandoned(folder *os.Root, now time.Time) {
	entries, _ := fs.ReadDir(folder.FS(), ".") // Writing needs no right to list.
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && fileset.IsAbandoned(info, now) {
			_ = folder.Remove(entry.Name())
		}
	}
}

// publish gives a file its name only once all of it is on the disk.
func publish(folder *os.Root, partial, name string, content io.Reader) error {
	_ = folder.Remove(partial) // An earlier attempt may have left it.
	file, err := folder.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := folder.Rename(partial, name); err != nil {
		return err
	}
	entries, err := folder.Open(".")
	if err != nil {
		return err
	}
	_ = entries.Sync() // Not every system can sync a folder.
	return entries.Close()
}
