package storage

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"

	"sluice/db/fault"
	"sluice/db/storage/naming"
)

// Delete removes a database for good, also one that cannot be opened.
func (s *Storage) Delete(ctx context.Context, name string) error {
	return s.retire(ctx, name, func(d *Database) error {
		if d.open(ctx) != nil {
			return nil //nolint:nilerr // a file that cannot be opened names nothing else to drop
		}
		return d.store.drop(ctx)
	}, func(path string) error {
		s.forget(name)
		if err := cmp.Or(removeFiles(path+oldSuffix), removeFiles(path)); err != nil {
			return fault.New(fault.Conflict, "Database '%s' cannot be deleted: %s", name, err)
		}
		return nil
	})
}

// removeFiles removes a database's file first: without its log it would be one that lost commits.
func removeFiles(path string) error {
	for _, suffix := range []string{"", walSuffix, "-shm"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Rename gives a database another name, unless another program has it open.
func (s *Storage) Rename(ctx context.Context, from, to string) error {
	if err := naming.Check("database", to); err != nil {
		return err
	}
	if _, err := s.Database(ctx, from); err != nil {
		return err
	}
	if exists(s.path(to)) {
		return databaseExists(to)
	}
	err := s.retire(ctx, from, func(d *Database) error { return d.needsFile("Renaming a database") }, func(path string) error {
		if exists(s.path(to)) {
			return databaseExists(to)
		}
		// The last connection to close removes the log.
		if exists(path + walSuffix) {
			return stillOpen(from)
		}
		s.forget(from)
		s.forget(to)
		return os.Rename(path, s.path(to))
	})
	if err == nil {
		s.notify(to, "")
	}
	return err
}

func stillOpen(name string) error {
	return fault.New(fault.Conflict, "A query or another program has database '%s' open. Try again once it has ended", name)
}

// retire waits for a database's writer, prepares it, and then is closeAnd.
func (s *Storage) retire(ctx context.Context, name string, prepare func(*Database) error, deal func(path string) error) error {
	d, err := s.find(name)
	if err != nil {
		return err
	}
	wait, cancel := context.WithTimeoutCause(ctx, s.lockWait,
		fault.New(fault.Conflict, "Database '%s' is being loaded. Cancel the job, or wait for it to end", name))
	defer cancel()
	writer, err := d.Writer(wait)
	if err != nil {
		return err
	}
	defer writer.Release()
	if err := prepare(d); err != nil {
		return err
	}
	if err := s.closeAnd(d, noDatabase(name), deal); err != nil {
		return err
	}
	s.notify(name, "")
	return nil
}

// closeAnd closes a database and lets a function deal with its file, which nobody can open meanwhile.
func (s *Storage) closeAnd(d *Database, cause error, deal func(path string) error) error {
	d.close(cause)

	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.databases, d.name)
	return deal(d.path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
