package catalog

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"time"
)

// TakeSlot claims a key if spacing has passed since its last claim, and returns
// the zero time; otherwise it returns when that will be. Keys may hold an
// account's secret, so only their hash is stored.
func (c *Catalog) TakeSlot(ctx context.Context, key string, spacing time.Duration, now time.Time) (free time.Time, err error) {
	hash := sha256.Sum256([]byte(key))
	err = c.transact(ctx, func(tx *sql.Tx) error {
		var taken time.Time
		err := tx.QueryRowContext(ctx, `SELECT taken_at FROM slots WHERE key = ?`, hash[:]).Scan(instant{&taken})
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if next := taken.Add(spacing); next.After(now) {
			free = next
			return nil
		}
		_, err = tx.ExecContext(ctx, `INSERT OR REPLACE INTO slots (key, taken_at) VALUES (?, ?)`, hash[:], at(now))
		return err
	})
	return free, err
}
