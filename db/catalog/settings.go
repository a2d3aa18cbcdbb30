package catalog

import (
	"context"
	"database/sql"
	"errors"
)

// Setting decodes a stored setting into value, which keeps what it holds if
// there is none.
func (c *Catalog) Setting(ctx context.Context, name string, value any) error {
	err := c.reads.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = ?`, name).Scan(document{value})
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

func (c *Catalog) SaveSetting(ctx context.Context, name string, value any) error {
	return c.exec(ctx, `INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)`, name, document{value})
}
