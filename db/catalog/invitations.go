package catalog

import (
	"context"
	"database/sql"
	"time"
)

// SaveInvitation stores a user's one-time link, in place of any earlier one.
func (c *Catalog) SaveInvitation(ctx context.Context, hash []byte, userID, senderID int64, expires time.Time) error {
	return c.exec(ctx, `INSERT OR REPLACE INTO invitations (hash, user_id, sender_id, expires_at) VALUES (?, ?, ?, ?)`,
		hash, userID, senderID, at(expires))
}

// InvitedUser returns the user of a link that still works.
func (c *Catalog) InvitedUser(ctx context.Context, hash []byte, now time.Time) (User, error) {
	return invitedUser(ctx, c.reads, hash, now)
}

func invitedUser(ctx context.Context, db executor, hash []byte, now time.Time) (User, error) {
	return find[User](ctx, db, "The invitation",
		"users WHERE state IN (?, ?) AND id = (SELECT user_id FROM invitations WHERE hash = ? AND expires_at > ?)", Invited, Active, hash, at(now))
}

// AcceptInvitation gives a link's user a password, which uses the link up.
func (c *Catalog) AcceptInvitation(ctx context.Context, hash []byte, now time.Time, passwordHash string) (user User, err error) {
	err = c.transact(ctx, func(tx *sql.Tx) error {
		if user, err = invitedUser(ctx, tx, hash, now); err != nil {
			return err
		}
		user, err = changeUser(ctx, tx, user.ID, func(user *User) error {
			user.State, user.PasswordHash = Active, passwordHash
			return nil
		})
		return err
	})
	return user, err
}
