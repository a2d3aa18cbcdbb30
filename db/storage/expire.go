package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"sluice/db/record"
)

var errNoneExpired = errors.New("no row has expired")

// ExpiredBefore is the time before which rows have expired; zero if none do.
func (s TableSettings) ExpiredBefore(now time.Time) time.Time {
	if s.ExpireDays == 0 {
		return time.Time{}
	}
	return now.UTC().Truncate(time.Second).AddDate(0, 0, -s.ExpireDays)
}

// Expire removes, for good, the rows that are older than a table's settings allow.
func (w *Writer) Expire(ctx context.Context, table string) error {
	_, err := w.ExpireAndCount(ctx, table)
	return err
}

// ExpireAndCount is Expire, and returns how many rows went.
func (w *Writer) ExpireAndCount(ctx context.Context, table string) (removed int64, err error) {
	err = w.alter(ctx, Expired, table, func(c *change) {
		c.entry.Facts.Before = c.table.Settings.ExpiredBefore(w.database.storage.now())
		removed = c.removeExpired()
		if removed == 0 {
			c.fail(errNoneExpired)
		}
	})
	if errors.Is(err, errNoneExpired) {
		return 0, nil
	}
	return removed, err
}

// removeExpired returns how many rows it has removed.
func (c *change) removeExpired() int64 {
	cutoff := c.table.Settings.ExpiredBefore(c.database.storage.now())
	if cutoff.IsZero() {
		return 0
	}
	removed := c.exec("DELETE FROM "+c.targetSQL()+" WHERE time < ?1"+c.unlessBackdated(), cutoff.Unix())
	c.table.Rows -= removed
	return removed
}

// unlessBackdated spares the rows to which undoing a merge would give back a time from ?1 on.
func (c *change) unlessBackdated() (condition string) {
	for _, id := range c.numbers("SELECT id FROM _sluice_ledger WHERE table_id = ? AND kept = ?", c.table.id, string(keptRows)) {
		if slices.Contains(c.keptColumns(id), record.TimeColumn) {
			condition += fmt.Sprintf(" AND _rowid_ NOT IN (SELECT _rowid_ FROM %s WHERE time >= ?1)", keptName(id))
		}
	}
	return condition
}
