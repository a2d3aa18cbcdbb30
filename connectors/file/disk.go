package file

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sluice/connectors"
	"sluice/connectors/fileset"
	"sluice/connectors/format"
	"sluice/db/fault"
)

const separator = string(filepath.Separator)

// absolute returns the full path that a name means. It keeps a final
// separator, which tells a folder from the start of a name.
func absolute(run *connectors.Run, name string) (string, error) {
	path := filepath.Clean(name)
	if !filepath.IsAbs(name) {
		base := run.Options[connectors.Folder]
		if base == "" && len(run.Disk.Folders) == 1 {
			base = run.Disk.Folders[0]
		}
		if base == "" {
			return "", fault.New(fault.Invalid, "%q is not a full path, and no folder says where it starts; "+
				"give a full path, or the td_authentication_id of a Server Folder", name)
		}
		path = filepath.Join(base, name)
	}
	if name == "" || name == "." || os.IsPathSeparator(name[len(name)-1]) {
		path = strings.TrimSuffix(path, separator) + separator
	}
	return path, nil
}

// place is a fileset.Tree of the folder that reading a path must not leave.
type place struct {
	// root is "" for the data directory's owner, who may read anywhere.
	root                  string
	dataDir, backupPrefix string
}

func locate(disk connectors.Disk, path string) (place, error) {
	p := place{dataDir: disk.DataDir, backupPrefix: disk.BackupPrefix}
	if disk.Anywhere {
		return p, nil
	}
	for _, folder := range disk.Folders {
		if folder = filepath.Clean(folder); strings.HasPrefix(path, strings.TrimSuffix(folder, separator)+separator) {
			p.root = folder
			return p, nil
		}
	}
	return p, fault.New(fault.Forbidden, "%s is not in a folder that an admin has opened to sources; "+
		"upload the file, or ask for a Server Folder authentication", path)
}

// check refuses a path that leads into the data directory or to a backup. It must
// come before any open, since merely closing a live database file drops SQLite's locks.
func (p place) check(path string) error {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	if p.isBackup(filepath.Base(real)) {
		return errBackup
	}
	dataDir, err := os.Stat(p.dataDir)
	if err != nil {
		return err
	}
	// Comparing files rather than names holds on file systems that ignore case.
	for ; ; real = filepath.Dir(real) {
		if info, err := os.Stat(real); err == nil && os.SameFile(info, dataDir) {
			return errDataDir
		}
		if real == filepath.Dir(real) {
			return nil
		}
	}
}

func (p place) isBackup(name string) bool {
	return p.backupPrefix != "" && strings.HasPrefix(strings.ToLower(name), p.backupPrefix)
}

var (
	errDataDir = errors.New("it is in Sluice's data directory, which is never a source")
	errBackup  = errors.New("it is one of Sluice's backups, which are never a source")
)

// inRoot calls an os function, or its twin on the root, whose links cannot lead out.
func inRoot[T any](p place, path string, anywhere func(string) (T, error), within func(*os.Root, string) (T, error)) (result T, err error) {
	defer func() { err = explain(path, err) }()
	if err := p.check(path); err != nil {
		return result, err
	}
	if p.root == "" {
		return anywhere(path)
	}
	relative, err := filepath.Rel(p.root, path)
	if err != nil {
		return result, err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return result, err
	}
	defer root.Close()
	return within(root, relative)
}

func explain(path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fault.New(fault.Invalid, "cannot read %s: %w", path, err)
}

// ReadDir leaves out the data directory and backups, so that the folder around them can be a source.
func (p place) ReadDir(folder string) ([]fs.FileInfo, error) {
	folder = filepath.Clean(folder)
	entries, err := inRoot(p, folder, os.ReadDir, func(root *os.Root, name string) ([]fs.DirEntry, error) {
		return fs.ReadDir(root.FS(), filepath.ToSlash(name))
	})
	var infos []fs.FileInfo
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		info, err := entry.Info()
		switch {
		case errors.Is(err, fs.ErrNotExist), p.isBackup(entry.Name()), entry.IsDir() && errors.Is(p.check(path), errDataDir):
		case err != nil:
			return nil, explain(path, err)
		default:
			infos = append(infos, info)
		}
	}
	return infos, err
}

func (p place) Stat(path string) (fs.FileInfo, error) {
	return inRoot(p, path, os.Stat, (*os.Root).Stat)
}

func (p place) file(name string, entry fileset.Entry) format.File {
	return format.File{Name: name, Size: entry.Size, Open: func() (format.Content, error) {
		opened, err := inRoot(p, entry.Path, os.Open, (*os.Root).Open)
		if err != nil {
			return nil, err
		}
		return &steadyFile{file: opened, listed: entry}, nil
	}}
}

// steadyFile fails at its end if the file changed since it was listed. A load
// may read it twice, and must not take half of a file that is being written.
type steadyFile struct {
	file   *os.File
	listed fileset.Entry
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
