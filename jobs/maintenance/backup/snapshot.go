package backup

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
)

const snapshotTries = 3

var errRearranged = errors.New("databases or tables kept being renamed, moved or deleted meanwhile; try again")

// snapshot fills a directory with copies that fit each other.
func (s *Service) snapshot(ctx context.Context, to datadir.Dir, progress Progress) error {
	for try := 1; ; try++ {
		err := s.trySnapshot(ctx, to, progress)
		if try == snapshotTries || !errors.Is(err, errRearranged) {
			return err
		}
		if err := os.RemoveAll(string(to)); err != nil {
			return err
		}
	}
}

// trySnapshot copies the catalog first, so that whatever it has as done is in
// the databases. What they have beyond that, their ledgers tell, and each cursor
// is in the file with its rows.
func (s *Service) trySnapshot(ctx context.Context, to datadir.Dir, progress Progress) (err error) {
	for _, folder := range []string{to.Databases(), to.Uploads(), to.Parts()} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	before, err := s.layout(ctx)
	if err != nil {
		return err
	}
	if err := s.Catalog.Copy(ctx, to.Catalog()); err != nil {
		return err
	}
	copied, err := catalog.Open(ctx, to.Catalog())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, copied.Close()) }()
	// A part that is gone by now has been committed, or is no longer wanted.
	if err := s.pinWork(ctx, copied, to); err != nil {
		return err
	}
	present, err := s.layout(ctx)
	if err != nil {
		return err
	}
	for i, name := range slices.Sorted(maps.Keys(present)) {
		progress("Copying databases", int64(i), int64(len(present)))
		db, err := s.Storage.Database(ctx, name)
		if err == nil {
			err = db.Copy(ctx, filepath.Join(to.Databases(), name+".sqlite"))
		}
		if err != nil {
			return unlessGone(err)
		}
	}
	after, err := s.layout(ctx)
	if err != nil {
		return err
	}
	if before.rearrangedIn(after) || present.rearrangedIn(after) {
		return errRearranged
	}
	return copied.CatchUp(ctx, s.Catalog)
}

func unlessGone(err error) error {
	if fault.KindOf(err) == fault.NotFound {
		return errRearranged
	}
	return err
}

// pinWork takes the uploads and parts that the catalog's copy still needs.
func (s *Service) pinWork(ctx context.Context, copied *catalog.Catalog, to datadir.Dir) error {
	if err := copied.DeleteUnusedUploads(ctx, s.Clock.Now().Add(time.Hour)); err != nil {
		return err
	}
	uploads, uploadsErr := copied.Uploads(ctx)
	parts, partsErr := copied.AllBulkParts(ctx)
	err := cmp.Or(uploadsErr, partsErr)
	for _, upload := range uploads {
		err = cmp.Or(err, pin(filepath.Join(s.Dir.Uploads(), upload.ID), filepath.Join(to.Uploads(), upload.ID)))
	}
	for _, part := range parts {
		err = cmp.Or(err, pin(filepath.Join(s.Dir.Parts(), part.File), filepath.Join(to.Parts(), part.File)))
	}
	return err
}

// pin gives a file that never changes a second name, if it is still there.
func pin(from, to string) error {
	// Not every file system has hard links, and one to a symbolic link may lead elsewhere.
	if info, err := os.Lstat(from); err == nil && info.Mode().IsRegular() && os.Link(from, to) == nil {
		return nil
	}
	file, err := os.Open(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	return datadir.StreamFile(to, func(out io.Writer) error {
		_, err := io.Copy(out, file)
		return err
	})
}

// layout has the names of each database's tables.
type layout map[string][]string

func (s *Service) layout(ctx context.Context) (layout, error) {
	infos, err := s.Storage.Databases(ctx)
	if err != nil {
		return nil, err
	}
	found := layout{}
	for _, info := range infos {
		// Left out, it would be lost once the older backups had gone.
		if info.Problem != "" {
			return nil, errors.New("a database cannot be opened; the Databases page says which, and why")
		}
		db, err := s.Storage.Database(ctx, info.Name)
		if err != nil {
			return nil, unlessGone(err)
		}
		tables, err := db.Tables(ctx)
		if err != nil {
			return nil, unlessGone(err)
		}
		found[info.Name] = nil
		for _, table := range tables {
			found[info.Name] = append(found[info.Name], table.Name)
		}
	}
	return found, nil
}

// rearrangedIn reports whether a database has gone, or one has lost a table
// while another gained one. A table that moved may be in neither copy.
func (l layout) rearrangedIn(later layout) bool {
	for name := range l {
		if _, kept := later[name]; !kept {
			return true
		}
		for other := range later {
			if other != name && l.exceeds(later, name) && later.exceeds(l, other) {
				return true
			}
		}
	}
	return false
}

func (l layout) exceeds(other layout, database string) bool {
	return slices.ContainsFunc(l[database], func(table string) bool { return !slices.Contains(other[database], table) })
}
