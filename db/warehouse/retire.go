package warehouse

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"sluice/db/fault"
)

// Delete removes a database for good, also one that cannot be opened.
func (w *Warehouse) Delete(ctx context.Context, name string) error {
	return w.retire(ctx, name, func(path string) error {
		// The file goes first: without its log it would be a database that lost commits.
		for _, suffix := range []string{"", walSuffix, "-shm"} {
			if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return fault.New(fault.Conflict, "Database '%s' cannot be deleted: %w", name, err)
			}
		}
		return nil
	})
}

// Rename gives a database another name, unless something is reading it.
func (w *Warehouse) Rename(ctx context.Context, from, to string) error {
	if err := CheckName("database", to); err != nil {
		return err
	}
	if _, err := w.Database(ctx, from); err != nil {
		return err
	}
	taken := fault.New(fault.Conflict, "Database '%s' already exists", to)
	if exists(w.path(to)) {
		return taken
	}
	return w.retire(ctx, from, func(path string) error {
		if exists(w.path(to)) {
			return taken
		}
		// The last connection to close removes the log.
		if exists(path + walSuffix) {
			return fault.New(fault.Conflict, "A query or another program has database '%s' open. Try again once it has ended", from)
		}
		return os.Rename(path, w.path(to))
	})
}

// retire closes a database and lets a function deal with its file, which nobody can open meanwhile.
func (w *Warehouse) retire(ctx context.Context, name string, deal func(path string) error) error {
	d, err := w.find(name)
	if err != nil {
		return err
	}
	wait, cancel := context.WithTimeoutCause(ctx, w.lockWait,
		fault.New(fault.Conflict, "Database '%s' is being loaded. Cancel the job, or wait for it to end", name))
	defer cancel()
	writer, err := d.Writer(wait)
	if err != nil {
		return err
	}
	defer writer.Release()
	d.close(noDatabase(name))

	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.databases, name)
	return deal(d.path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
