package storage

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/browse"
	"sluice/db/storage/naming"
	"sluice/db/trino"
)

const (
	// draftSuffix marks the file of a database whose schema is made in Trino, but
	// which is not in use yet. oldSuffix marks the file that a move has replaced.
	draftSuffix = ".draft"
	oldSuffix   = ".before-move"
)

//go:embed trino.sql
var trinoSchema string

// CreateIn makes an empty database whose rows live in a Trino warehouse.
func (s *Storage) CreateIn(ctx context.Context, name, cluster string) error {
	if err := naming.Check("database", name); err != nil {
		return err
	}
	if exists(s.path(name)) {
		return databaseExists(name)
	}
	return s.draft(ctx, name, cluster, nil, func(*change) {}, func(draft string) error {
		if !exists(s.path(name)) {
			s.forget(name)
		}
		// Unlike a rename, a link replaces nothing.
		if err := os.Link(draft, s.path(name)); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return databaseExists(name)
	})
}

// Move takes a database's rows to a Trino warehouse, and returns the path at
// which its old file is kept. Until its last step the old file stays in use.
func (s *Storage) Move(ctx context.Context, name, cluster string) (old string, err error) {
	d, err := s.Database(ctx, name)
	if err != nil {
		return "", err
	}
	if d.cluster != "" {
		return "", fault.New(fault.Conflict, "Database '%s' is already in warehouse '%s'", name, d.cluster)
	}
	writer, err := d.Writer(ctx)
	if err != nil {
		return "", err
	}
	defer writer.Release()
	tables, err := d.describeStored(ctx)
	if err != nil {
		return "", err
	}
	for _, t := range tables {
		if t.Settings.ExpireDays != 0 {
			return "", fault.New(fault.Conflict, "Table '%s.%s' expires its rows, which is not supported on Trino. Turn that off first", name, t.name)
		}
	}
	old = d.path + oldSuffix
	return old, s.draft(ctx, name, cluster, tableNames(tables), func(c *change) { c.takeOver(d, tables) }, func(draft string) error {
		return s.closeAnd(d, fault.New(fault.Temporary, "Database '%s' was being moved. Try again", name), func(path string) error {
			if exists(path + walSuffix) {
				return stillOpen(name)
			}
			// The database has a file at every moment.
			if err := errors.Join(removeFiles(old), os.Link(path, old)); err != nil {
				return err
			}
			return os.Rename(draft, path)
		})
	})
}

// DeleteOldFile removes the file that a database had before it was moved.
func (s *Storage) DeleteOldFile(name string) error {
	if naming.Check("database", name) != nil || !exists(s.path(name)+oldSuffix) {
		return fault.New(fault.NotFound, "Database '%s' has no file from before a move", name)
	}
	return removeFiles(s.path(name) + oldSuffix)
}

// draft makes a schema and a file for it, fills them, and has install put the
// file to use. If any of that fails, neither is left.
func (s *Storage) draft(ctx context.Context, name, cluster string, tables []string, fill func(*change), install func(draft string) error) (err error) {
	if _, busy := s.drafts.LoadOrStore(name, true); busy {
		return fault.New(fault.Conflict, "Database '%s' is already being made or moved", name)
	}
	defer s.drafts.Delete(name)
	d := newDatabase(s, name)
	d.path += draftSuffix
	if err := d.abandonDraft(ctx, tables); err != nil {
		return err
	}
	d.cluster, d.tag = cluster, trino.NewTag()
	schema, err := d.schema(ctx)
	if err != nil {
		return err
	}
	if err := schema.Create(ctx); err != nil {
		return err
	}
	if err = d.writeDraft(ctx, schema, fill); err == nil {
		err = install(d.path)
	}
	if err != nil {
		ctx, cancel := trino.Afterwards(ctx)
		defer cancel()
		if schema.Drop(ctx, tables) != nil {
			return err // the draft tells the next try what to clear
		}
	}
	return errors.Join(err, removeFiles(d.path))
}

// abandonDraft clears what an earlier try left, if one was cut short.
func (d *Database) abandonDraft(ctx context.Context, tables []string) error {
	draft, err := os.Stat(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// One that was linked into place is in use, and so is its schema.
	if live, err := os.Stat(d.storage.path(d.name)); err == nil && os.SameFile(draft, live) {
		return os.Remove(d.path)
	}
	conn, err := d.connect(sqlite.ReadWrite)
	if err != nil {
		return err
	}
	_, err = d.findStore(conn)
	conn.Close()
	if err == nil && d.cluster != "" {
		var schema trino.Schema
		if schema, err = d.schema(ctx); err == nil {
			err = schema.Drop(ctx, tables)
		}
	}
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return err
	}
	return removeFiles(d.path)
}

func (d *Database) writeDraft(ctx context.Context, schema trino.Schema, fill func(*change)) error {
	if err := os.WriteFile(d.path, nil, 0o600); err != nil {
		return err
	}
	conn, err := d.connect(sqlite.ReadWrite)
	if err != nil {
		return err
	}
	defer conn.Close()
	c := &change{transaction: transaction{conn: conn, err: d.fill(conn)}, database: d, publication: &publication{schema: schema}}
	return c.run(ctx, func() {
		c.exec("BEGIN;"+trinoSchema+"INSERT INTO _sluice_cluster VALUES (?, ?); COMMIT; BEGIN", schema.Cluster.Name, schema.Tag)
		fill(c)
		c.exec("COMMIT")
	})
}

// takeOver copies a database's ledger, with nothing left to undo, and sends its rows to Trino.
func (c *change) takeOver(origin *Database, tables []description) {
	c.attach(origin.path, "origin")
	c.exec("DELETE FROM main._sluice_database")
	for _, own := range []string{"database", "tables", "ledger", "files", "seen"} {
		c.exec(fmt.Sprintf("INSERT INTO main._sluice_%s SELECT * FROM origin._sluice_%[1]s", own))
	}
	// Finalizing drops kept tables by their bare names, which must not find the origin's.
	c.exec("COMMIT; DETACH origin; BEGIN")
	for _, id := range c.numbers("SELECT id FROM _sluice_ledger WHERE undo IS NOT NULL") {
		c.finalize(id)
	}
	for _, t := range tables {
		c.table, c.entry.ID = t, t.Built
		c.build()
		c.publish()
		if c.err == nil {
			c.fail(origin.send(c.ctx, c.publication.schema, &c.table))
		}
		c.exec("UPDATE _sluice_tables SET description = ? WHERE id = ?", sqlite.JSON{Value: c.table}, t.id)
	}
}

// send makes a table in Trino, and checks that it has as many rows as the one in the file.
func (d *Database) send(ctx context.Context, schema trino.Schema, t *description) error {
	stage := schema.NewStage()
	defer func() {
		ctx, cancel := trino.Afterwards(ctx)
		defer cancel()
		_ = stage.Discard(ctx) // else the first commit sweeps it
	}()
	if err := d.Scan(ctx, t.name, browse.View{}, func(batch *record.Batch) error { return stage.Write(ctx, t.Columns, batch) }); err != nil {
		return err
	}
	step, f, err := schema.Plan(ctx, trino.Write{Table: t.name, After: t.Columns, Stage: stage})
	if err != nil {
		return err
	}
	if err := schema.Publish(ctx, &step, func() error { return nil }); err != nil {
		return err
	}
	here, hereErr := d.Count(ctx, t.name, browse.View{})
	there, thereErr := schema.Count(ctx, t.name)
	snapshot, err := schema.Snapshot(ctx, t.name)
	if err := errors.Join(hereErr, thereErr, err); err != nil {
		return err
	}
	if here != there {
		return fault.New(fault.Conflict, "Table '%s.%s' has %d rows, but %d arrived in Trino. Nothing was moved", d.name, t.name, here, there)
	}
	t.Rows, t.Bytes, t.Snapshot = there, f.Bytes, snapshot
	return nil
}
