package catalog

import (
	"context"
	"database/sql"
	"time"

	"sluice/db/fault"
)

// CreateSession signs a user in, unless they were disabled or given another
// password since they were read.
func (c *Catalog) CreateSession(ctx context.Context, hash []byte, user User, now, expires time.Time) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		found, err := change(ctx, tx, `UPDATE users SET signed_in_at = ? WHERE id = ? AND state = ? AND password_hash = ?`,
			at(now), user.ID, Active, user.PasswordHash)
		if err != nil {
			return err
		}
		if found == 0 {
			return fault.New(fault.Forbidden, "the account of %s is not in use; ask an admin", user.Email)
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO sessions (hash, user_id, expires_at) VALUES (?, ?, ?)`, hash, user.ID, at(expires))
		return err
	})
}

// SessionUser returns the user of a session that has not expired.
func (c *Catalog) SessionUser(ctx context.Context, hash []byte, now time.Time) (User, error) {
	return find[User](ctx, c.reads, "The session",
		"users WHERE id = (SELECT user_id FROM sessions WHERE hash = ? AND expires_at > ?)", hash, at(now))
}

func (c *Catalog) DeleteSession(ctx context.Context, hash []byte) error {
	return c.exec(ctx, `DELETE FROM sessions WHERE hash = ?`, hash)
}
