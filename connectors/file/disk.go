package file

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sluice/connectors"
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

// place is a path, and the folder that reading it must not leave.
type place struct {
	path string
	// root is "" for the data directory's owner, who may read anywhere.
	root    string
	dataDir string
}

func locate(disk connectors.Disk, path string) (place, error) {
	p := place{path: path, dataDir: disk.DataDir}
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

// check refuses a path that leads into the data directory. It must come before
// any open, since merely closing a live database file drops SQLite's locks.
func (p place) check(path string) error {
	real, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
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

var errDataDir = errors.New("it is in Sluice's data directory, which is never a source")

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

func (p place) entries(folder string) ([]fs.DirEntry, error) {
	return inRoot(p, folder, os.ReadDir, func(root *os.Root, name string) ([]fs.DirEntry, error) {
		return fs.ReadDir(root.FS(), filepath.ToSlash(name))
	})
}

// matching returns the files whose paths start with the place's, in order.
// Hidden files are left out unless the prefix names them: they are editors'
// and systems' leavings, or copies still under way.
func (p place) matching(ctx context.Context) ([]format.File, error) {
	folder, start := filepath.Split(p.path)
	files, err := p.walk(ctx, folder, start)
	slices.SortFunc(files, func(a, b format.File) int { return strings.Compare(a.Name, b.Name) })
	return files, err
}

func (p place) walk(ctx context.Context, folder, start string) ([]format.File, error) {
	entries, err := p.entries(folder)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	var files []format.File
	for _, entry := range entries {
		name := entry.Name()
		hidden := start == "" && (strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$"))
		if hidden || !strings.HasPrefix(name, start) {
			continue
		}
		found := make([]format.File, 1)
		if path := filepath.Join(folder, name); entry.IsDir() {
			found, err = p.walk(ctx, path, "")
		} else {
			found[0], err = p.file(path)
		}
		if errors.Is(err, errDataDir) && entry.IsDir() {
			continue
		}
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	return files, nil
}

func (p place) file(path string) (format.File, error) {
	info, err := inRoot(p, path, os.Stat, (*os.Root).Stat)
	if err != nil {
		return format.File{}, err
	}
	if !info.Mode().IsRegular() {
		return format.File{}, explain(path, errors.New("it is not an ordinary file"))
	}
	return format.File{Name: path, Size: info.Size(), Open: func() (format.Content, error) {
		opened, err := inRoot(p, path, os.Open, (*os.Root).Open)
		if err != nil {
			return nil, err
		}
		return &steadyFile{file: opened, listed: info}, nil
	}}, nil
}

// steadyFile fails at its end if the file changed since it was listed. A load
// may read it twice, and must not take half of a file that is being written.
type steadyFile struct {
	file   *os.File
	listed fs.FileInfo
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
	if now, statErr := f.file.Stat(); statErr != nil || now.Size() != f.listed.Size() || !now.ModTime().Equal(f.listed.ModTime()) {
		return fault.New(fault.Temporary, "%s changed while it was being read; load it once it is complete", f.file.Name())
	}
	return err
}
