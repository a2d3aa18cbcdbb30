package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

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
				"give a full path, or use the authentication of a Server Folder", name)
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
	// cleared is the last folder that was found to lie outside the data directory.
	cleared atomic.Pointer[fs.FileInfo]
}

func locate(disk connectors.Disk, path string) (*place, error) {
	p := &place{dataDir: disk.DataDir, backupPrefix: disk.BackupPrefix}
	if disk.Anywhere {
		return p, nil
	}
	for _, folder := range disk.Folders {
		folder = filepath.Clean(folder)
		if strings.HasPrefix(path, strings.TrimSuffix(folder, separator)+separator) {
			p.root = folder
			return p, nil
		}
	}
	return p, fault.New(fault.Forbidden, "%s is not in a folder that an admin has opened to sources; "+
		"upload the file, or ask for a Server Folder authentication", path)
}

// check refuses a path that leads into the data directory or to a backup. It must
// come before any open, since merely closing a live database file drops SQLite's locks.
func (p *place) check(path string) error {
	if p.isCleared(path) {
		return nil
	}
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
	var folder fs.FileInfo
	// Comparing files rather than names holds on file systems that ignore case.
	for ; ; real = filepath.Dir(real) {
		info, err := os.Stat(real)
		if err == nil && os.SameFile(info, dataDir) {
			return errDataDir
		}
		if err == nil && folder == nil && info.IsDir() {
			folder = info
		}
		if real == filepath.Dir(real) {
			p.cleared.Store(&folder)
			return nil
		}
	}
}

// isCleared spares an ordinary file the tracing that its neighbour has had.
func (p *place) isCleared(path string) bool {
	cleared := p.cleared.Load()
	if cleared == nil || p.isBackup(filepath.Base(path)) {
		return false
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	folder, err := os.Stat(filepath.Dir(path))
	return err == nil && os.SameFile(folder, *cleared)
}

func (p *place) isBackup(name string) bool {
	return p.backupPrefix != "" && strings.HasPrefix(strings.ToLower(name), p.backupPrefix)
}

var (
	errDataDir = errors.New("it is in Sluice's data directory, which is never a source")
	errBackup  = errors.New("it is one of Sluice's backups, which are never a source")
)

// inRoot calls an os function, or its twin on the root, whose links cannot lead out.
func inRoot[T any](p *place, path string, anywhere func(string) (T, error), within func(*os.Root, string) (T, error)) (result T, err error) {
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

func explain(path string, err error) error { return explainFailure("read", path, err) }

func explainFailure(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fault.New(fault.Invalid, "cannot %s %s: %w", verb, path, err)
}

// ReadDir leaves out the data directory and backups, so that the folder around them can be a source.
func (p *place) ReadDir(folder string) ([]fs.DirEntry, error) {
	folder = filepath.Clean(folder)
	entries, err := inRoot(p, folder, os.ReadDir, func(root *os.Root, name string) ([]fs.DirEntry, error) {
		return fs.ReadDir(root.FS(), filepath.ToSlash(name))
	})
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return p.isBackup(entry.Name()) || entry.IsDir() && errors.Is(p.check(filepath.Join(folder, entry.Name())), errDataDir)
	}), err
}

func (p *place) Stat(path string) (fs.FileInfo, error) {
	return inRoot(p, path, os.Stat, (*os.Root).Stat)
}

// openFlags does not wait on a pipe that has taken a file's place, and saves four system calls a file.
const openFlags = os.O_RDONLY | syscall.O_NONBLOCK

func (p *place) file(name, version string, entry *fileset.Entry) format.File {
	return format.File{Name: name, Size: entry.Size, Version: version, Open: func() (format.Content, error) {
		opened, err := inRoot(p, entry.Path,
			func(path string) (*os.File, error) { return os.OpenFile(path, openFlags, 0) },
			func(root *os.Root, path string) (*os.File, error) { return root.OpenFile(path, openFlags, 0) })
		if err != nil {
			return nil, err
		}
		return &steadyFile{file: opened, listed: entry}, nil
	}}
}
