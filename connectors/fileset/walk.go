package fileset

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"sluice/db/fault"
)

const maxDepth = 64

// Tree is a file system with folders. Its errors name the path.
type Tree interface {
	// ReadDir lists a folder, whose path is empty or ends with a slash. It does not follow links.
	ReadDir(folder string) ([]fs.DirEntry, error)
	// Stat follows links.
	Stat(path string) (fs.FileInfo, error)
}

// Walk fills the selection from a tree. It follows links to files, but not to folders.
func (s *Selection) Walk(ctx context.Context, tree Tree) error {
	folder, _ := split(s.Prefix)
	return s.walk(ctx, tree, folder, 0)
}

func (s *Selection) walk(ctx context.Context, tree Tree, folder string, depth int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if depth > maxDepth {
		return fault.New(fault.TooLarge, "%s lies deeper than the limit of %d folders", folder, maxDepth)
	}
	items, err := tree.ReadDir(folder)
	if err != nil {
		return err
	}
	slices.SortFunc(items, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, item := range items {
		switch path := folder + item.Name(); {
		case s.Full():
			return nil
		case !strings.HasPrefix(path, s.Prefix):
		case item.IsDir():
			if !s.hides(path) {
				err = s.walk(ctx, tree, path+"/", depth+1)
			}
		case s.Wants(path):
			err = s.addFile(tree, path, item)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Selection) addFile(tree Tree, path string, item fs.DirEntry) error {
	info, err := item.Info()
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has gone since the folder was read
	}
	if err != nil || info.Mode()&fs.ModeSymlink != 0 {
		if info, err = tree.Stat(path); err != nil {
			return err
		}
	}
	entry, err := EntryOf(path, info)
	if err == nil {
		s.Add(entry)
	}
	return err
}

// EntryOf describes a file of a tree, and refuses anything else.
func EntryOf(path string, info fs.FileInfo) (Entry, error) {
	if info.IsDir() {
		return Entry{}, fault.New(fault.Invalid, "cannot read %s: it is not an ordinary file but a link to a folder, which is not followed; load that folder by its own path", path)
	}
	if !info.Mode().IsRegular() {
		return Entry{}, fault.New(fault.Invalid, "cannot read %s: it is not an ordinary file", path)
	}
	return Entry{Path: path, Size: info.Size(), Modified: info.ModTime()}, nil
}

// Verify fails unless a tree's file is still as it was listed.
func (e Entry) Verify(now fs.FileInfo) error {
	if now.Size() != e.Size || !now.ModTime().Equal(e.Modified) {
		return e.Changed()
	}
	return nil
}

// Changed is the error for a file that is no longer as it was listed.
func (e Entry) Changed() error {
	return fault.New(fault.Temporary, "%s changed while it was being read; load it once it is complete", e.Path)
}
