package catalog

import (
	"context"
	"fmt"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"sluice/db/fault"
)

// Authentication is the address and credentials of one account.
type Authentication struct {
	ID   int64
	Name string
	Type string
	// Options has a mask in place of each secret.
	Options map[string]string
	Secrets []byte
	// Trusted says that an admin set the address, so that it may be a private one.
	Trusted bool
	// Shared lets every editor use it.
	Shared    bool
	OwnerID   int64
	CreatedAt time.Time
	UpdatedAt time.Time
	TestedAt  time.Time
	TestError string
}

func (a *Authentication) columns() columns {
	return columns{
		{"id", &a.ID}, {"name", &a.Name}, {"type", &a.Type}, {"options", document{&a.Options}},
		{"secrets", &a.Secrets}, {"trusted", &a.Trusted}, {"shared", &a.Shared}, {"owner_id", &a.OwnerID},
		{"created_at", instant{&a.CreatedAt}}, {"updated_at", instant{&a.UpdatedAt}},
		{"tested_at", instant{&a.TestedAt}}, {"test_error", &a.TestError},
	}
}

// SaveAuthentication inserts one without an id, and otherwise updates it.
func (c *Catalog) SaveAuthentication(ctx context.Context, a *Authentication) (err error) {
	if a.ID == 0 {
		a.ID, err = insert(ctx, c.writes, "authentications", a.columns()[1:])
	} else {
		err = update(ctx, c.writes, "authentications", a.columns()[1:], a.ID)
	}
	return nameTaken(err, "an authentication", a.Name)
}

func (c *Catalog) ShareAuthentication(ctx context.Context, id int64, shared bool) error {
	return c.exec(ctx, `UPDATE authentications SET shared = ? WHERE id = ?`, shared, id)
}

func (c *Catalog) RecordAuthenticationTest(ctx context.Context, id int64, now time.Time, problem string) error {
	return c.exec(ctx, `UPDATE authentications SET tested_at = ?, test_error = ? WHERE id = ?`, at(now), problem, id)
}

func (c *Catalog) Authentications(ctx context.Context) ([]Authentication, error) {
	return list[Authentication](ctx, c.reads, "authentications ORDER BY name")
}

func (c *Catalog) Authentication(ctx context.Context, id int64) (Authentication, error) {
	return find[Authentication](ctx, c.reads, fmt.Sprint("Authentication ", id), "authentications WHERE id = ?", id)
}

func (c *Catalog) AuthenticationByName(ctx context.Context, name string) (Authentication, error) {
	return find[Authentication](ctx, c.reads, "Authentication '"+name+"'", "authentications WHERE name = ?", name)
}

func (c *Catalog) DeleteAuthentication(ctx context.Context, id int64) error {
	exporting, err := texts(ctx, c.reads, `SELECT name AS value FROM saved_queries WHERE spec ->> '$.export.authentication_id' = ?`, id)
	if err != nil {
		return err
	}
	if len(exporting) > 0 {
		return fault.New(fault.Conflict, "a saved query still exports through this authentication; change that query first")
	}
	err = c.exec(ctx, `DELETE FROM authentications WHERE id = ?`, id)
	if violates(err, sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY) {
		return fault.New(fault.Conflict, "this authentication is still in use")
	}
	return err
}
