package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"sluice/db/fault"
)

// OwnerUserID is the user that commands act as. It cannot sign in.
const OwnerUserID = 1

// Role is what a user may do.
type Role string

const Admin Role = "admin"

type User struct {
	ID           int64
	Email        string
	Role         Role
	PasswordHash string
	CreatedAt    time.Time
}

func (u *User) columns() columns {
	return columns{
		{"id", &u.ID}, {"email", &u.Email}, {"role", &u.Role},
		{"password_hash", &u.PasswordHash}, {"created_at", instant{&u.CreatedAt}},
	}
}

func (c *Catalog) User(ctx context.Context, id int64) (User, error) {
	return find[User](ctx, c.reads, fmt.Sprint("User ", id), "users WHERE id = ?", id)
}

func (c *Catalog) UserByEmail(ctx context.Context, email string) (User, error) {
	return find[User](ctx, c.reads, "User "+email, "users WHERE email = ?", email)
}

// HasAccounts reports whether anyone can sign in.
func (c *Catalog) HasAccounts(ctx context.Context) (bool, error) {
	return hasAccounts(ctx, c.reads)
}

func hasAccounts(ctx context.Context, db executor) (bool, error) {
	users, err := list[User](ctx, db, "users WHERE id != ? LIMIT 1", OwnerUserID)
	return len(users) > 0, err
}

// CreateFirstUser adds a user only while there is none.
func (c *Catalog) CreateFirstUser(ctx context.Context, user *User) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		exists, err := hasAccounts(ctx, tx)
		if err != nil {
			return err
		}
		if exists {
			return fault.New(fault.Conflict, "Sluice is already set up; sign in instead")
		}
		user.ID, err = insert(ctx, tx, "users", user.columns()[1:])
		return err
	})
}

func (c *Catalog) CreateSession(ctx context.Context, hash []byte, userID int64, expires time.Time) error {
	return c.exec(ctx, `INSERT INTO sessions (hash, user_id, expires_at) VALUES (?, ?, ?)`, hash, userID, at(expires))
}

// SessionUser returns the user of a session that has not expired.
func (c *Catalog) SessionUser(ctx context.Context, hash []byte, now time.Time) (User, error) {
	return find[User](ctx, c.reads, "The session",
		"users WHERE id = (SELECT user_id FROM sessions WHERE hash = ? AND expires_at > ?)", hash, at(now))
}

func (c *Catalog) DeleteSession(ctx context.Context, hash []byte) error {
	return c.exec(ctx, `DELETE FROM sessions WHERE hash = ?`, hash)
}
