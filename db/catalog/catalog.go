// Package catalog stores what Sluice knows besides users' data: people,
// authentications, sources, jobs and settings.
package catalog

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"time"

	_ "modernc.org/sqlite" // the database/sql driver

	_ "sluice/db/sqlite" // configures SQLite before its first use
)

// Migration n takes the catalog from user_version n-1 to n. A new catalog starts from the snapshot.
//
//go:embed migrations/*.sql snapshot.sql
var migrations embed.FS

// Catalog has one connection for writing, so that writers wait their turn in
// Go rather than fail in SQLite, and a few for reading.
type Catalog struct {
	path          string
	reads, writes pool
}

// Open opens the catalog, making or migrating it as needed.
func Open(ctx context.Context, path string) (*Catalog, error) { return open(ctx, path, migrations) }

func open(ctx context.Context, path string, scripts fs.FS) (*Catalog, error) {
	// SQLite would make the file readable by all. An existing one is never
	// opened from here, since closing it would drop this process's locks.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close()
	}
	name := uri(path)
	writes, err := sql.Open("sqlite", name+"&_pragma=foreign_keys(1)&_pragma=synchronous(FULL)&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	writes.SetMaxOpenConns(1)
	reads, err := sql.Open("sqlite", name+"&_pragma=query_only(1)")
	if err != nil {
		return nil, errors.Join(err, writes.Close())
	}
	reads.SetMaxOpenConns(4)
	reads.SetMaxIdleConns(4)
	reads.SetConnMaxIdleTime(5 * time.Minute)
	c := &Catalog{path: path}
	c.reads, c.writes = pool{reads, c}, pool{writes, c}
	if err := c.migrate(ctx, scripts); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, explain(err)), c.Close())
	}
	return c, nil
}

func uri(path string) string {
	return "file:" + (&url.URL{Path: path}).EscapedPath() + "?_pragma=busy_timeout(10000)"
}

// Close closes the catalog.
func (c *Catalog) Close() error { return errors.Join(c.reads.Close(), c.writes.Close()) }

func (c *Catalog) migrate(ctx context.Context, scripts fs.FS) error {
	names, err := fs.Glob(scripts, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := c.writes.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	if version > len(names) {
		return errors.New("it was written by a newer Sluice; upgrade this one")
	}
	if _, err := c.writes.ExecContext(ctx, `PRAGMA journal_mode = WAL`); err != nil || version == len(names) {
		return err
	}
	if version > 0 {
		// The copy is the way back to the version before.
		earlier := fmt.Sprintf("%s.v%d", c.path, version)
		if err := c.Copy(ctx, earlier); err != nil {
			return fmt.Errorf("copy it to %s before upgrading: %w", earlier, err)
		}
	}
	return c.transact(ctx, func(tx *sql.Tx) error {
		if version == 0 {
			if err := runScript(ctx, tx, scripts, "snapshot.sql"); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
				return err
			}
		}
		for _, name := range names[version:] {
			if err := runScript(ctx, tx, scripts, name); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA user_version = %d`, len(names)))
		return err
	})
}

func runScript(ctx context.Context, tx *sql.Tx, scripts fs.FS, name string) error {
	script, err := fs.ReadFile(scripts, name)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, string(script)); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (c *Catalog) transact(ctx context.Context, work func(*sql.Tx) error) error {
	if u := c.unitOf(ctx); u != nil {
		return explain(work(u.tx))
	}
	tx, err := c.writes.BeginTx(ctx, nil)
	if err != nil {
		return explain(err)
	}
	defer func() { _ = tx.Rollback() }()
	if err := work(tx); err != nil {
		return explain(err)
	}
	return explain(tx.Commit())
}

func (c *Catalog) exec(ctx context.Context, query string, args ...any) error {
	_, err := c.writes.ExecContext(ctx, query, args...)
	return explain(err)
}
