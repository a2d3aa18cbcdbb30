package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"sluice/db/fault"
)

// OwnerUserID is the user that commands act as. It cannot sign in.
const OwnerUserID = 1

// Role is what a user may do.
type Role string

const (
	Admin  Role = "admin"
	Editor Role = "editor"
	Viewer Role = "viewer"
)

// UserState says whether a user can act. Only an active one can.
type UserState string

const (
	Invited  UserState = "invited"
	Active   UserState = "active"
	Disabled UserState = "disabled"
	// Removed users keep their row, since jobs name them.
	Removed UserState = "removed"
)

type User struct {
	ID    int64
	Email string
	Role  Role
	State UserState
	// PasswordHash is empty for a user who has no password.
	PasswordHash string
	// Subject is who the user is to the provider of single sign-on.
	Subject    string
	CreatedAt  time.Time
	SignedInAt time.Time
}

func (u *User) columns() columns {
	return columns{
		{"id", &u.ID}, {"email", &u.Email}, {"role", &u.Role}, {"state", &u.State}, {"password_hash", &u.PasswordHash},
		{"subject", nullable[string]{&u.Subject}}, {"created_at", instant{&u.CreatedAt}}, {"signed_in_at", instant{&u.SignedInAt}},
	}
}

func (u User) administers() bool { return u.Role == Admin && u.State == Active }

func (c *Catalog) User(ctx context.Context, id int64) (User, error) {
	return find[User](ctx, c.reads, fmt.Sprint("User ", id), "users WHERE id = ?", id)
}

// UserByEmail, like Users and ChangeUser, passes over the owner.
func (c *Catalog) UserByEmail(ctx context.Context, email string) (User, error) {
	return find[User](ctx, c.reads, "User "+email, "users WHERE email = ? AND id != ?", email, OwnerUserID)
}

func (c *Catalog) UserBySubject(ctx context.Context, subject string) (User, error) {
	return find[User](ctx, c.reads, "The user", "users WHERE subject = ?", subject)
}

// Users lists those who have not been removed, by email.
func (c *Catalog) Users(ctx context.Context) ([]User, error) {
	return list[User](ctx, c.reads, "users WHERE id != ? AND state != ? ORDER BY email", OwnerUserID, Removed)
}

// HasAdmin reports whether an admin has an account in use.
func (c *Catalog) HasAdmin(ctx context.Context) (bool, error) { return hasAdmin(ctx, c.reads) }

func hasAdmin(ctx context.Context, db executor) (bool, error) {
	admins, err := list[User](ctx, db, "users WHERE id != ? AND role = ? AND state = ? LIMIT 1", OwnerUserID, Admin, Active)
	return len(admins) > 0, err
}

func (c *Catalog) CreateUser(ctx context.Context, user *User) error {
	return createUser(ctx, c.writes, user)
}

// CreateFirstAdmin adds an admin only while there is none.
func (c *Catalog) CreateFirstAdmin(ctx context.Context, user *User) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		exists, err := hasAdmin(ctx, tx)
		if err != nil {
			return err
		}
		if exists {
			return fault.New(fault.Conflict, "Sluice is already set up; sign in instead")
		}
		return createUser(ctx, tx, user)
	})
}

func createUser(ctx context.Context, db executor, user *User) (err error) {
	if user.ID, err = insert(ctx, db, "users", user.columns()[1:]); violates(err, sqlite3.SQLITE_CONSTRAINT_UNIQUE) {
		return fault.Field("email", "%s already has an account or an invitation", user.Email).WithKind(fault.Conflict)
	}
	return err
}

// ChangeUser edits a user, and in the same commit ends what the change leaves
// them no right to. It refuses to leave Sluice without an admin.
func (c *Catalog) ChangeUser(ctx context.Context, id int64, edit func(*User) error) (user User, err error) {
	err = c.transact(ctx, func(tx *sql.Tx) error {
		user, err = changeUser(ctx, tx, id, edit)
		return err
	})
	return user, err
}

func changeUser(ctx context.Context, tx *sql.Tx, id int64, edit func(*User) error) (User, error) {
	before, err := find[User](ctx, tx, fmt.Sprint("User ", id), "users WHERE id = ? AND id != ?", id, OwnerUserID)
	if err != nil {
		return before, err
	}
	user := before
	if err := edit(&user); err != nil {
		return user, err
	}
	if err := update(ctx, tx, "users", user.columns()[1:], id); err != nil {
		return user, err
	}
	if remains, err := hasAdmin(ctx, tx); err != nil {
		return user, err
	} else if before.administers() && !remains {
		return user, fault.New(fault.Conflict, "%s is the last admin; make someone else an admin first", user.Email)
	}
	shutOut := user.State == Disabled || user.State == Removed
	signedOut := shutOut || user.PasswordHash != before.PasswordHash
	for statement, applies := range map[string]bool{
		"DELETE FROM sessions WHERE user_id = ?":      signedOut,
		"DELETE FROM invitations WHERE user_id = ?":   signedOut || user.State != before.State,
		"DELETE FROM invitations WHERE sender_id = ?": !user.administers(),
		"DELETE FROM api_keys WHERE user_id = ?":      shutOut,
		"UPDATE restrictions SET members = (SELECT json_group_array(value) FROM json_each(members) WHERE value != ?)": user.State == Removed,
	} {
		if !applies {
			continue
		}
		if _, err := tx.ExecContext(ctx, statement, id); err != nil {
			return user, err
		}
	}
	return user, nil
}
