package storage

import (
	"cmp"
	"context"
	"fmt"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

// RenameTable gives a table another name; its cursors go with it. With
// overwrite, a table of that name is deleted in the same transaction.
func (w *Writer) RenameTable(ctx context.Context, from, to string, overwrite bool) error {
	return w.alter(ctx, Renamed, from, func(c *change) {
		if overwrite && to != from {
			c.start(Deleted, to)
			if c.table.exists() {
				c.remove()
				c.record()
			}
			c.start(Renamed, from)
		}
		c.claim(to)
		c.rename(to)
	})
}

// SwapTables exchanges the names of two tables in one transaction.
func (w *Writer) SwapTables(ctx context.Context, a, b string) error {
	if err := w.database.needsFile("Swapping tables"); err != nil {
		return err
	}
	if a == b {
		return fault.New(fault.Invalid, "A table cannot be swapped with itself")
	}
	return w.alter(ctx, Renamed, a, func(c *change) {
		first := c.table
		c.rename(unpublished)
		c.exec("UPDATE _sluice_tables SET name = ? WHERE id = ?", unpublished, first.id)
		c.start(Renamed, b)
		c.requireTable()
		c.rename(a)
		c.then(Renamed, unpublished)
		c.rename(b)
		c.entry.Facts = Facts{From: a, To: b}
	})
}

func (c *change) rename(to string) {
	if !c.concernsView() {
		c.exec(fmt.Sprintf("ALTER TABLE %s RENAME TO %s", sqlite.Quote(c.target), sqlite.Quote(to)))
	}
	c.entry.Facts = Facts{From: c.target, To: to}
	c.table.name, c.target = to, to
}

// MoveTable takes a table to another writer's database, with its settings,
// cursors and files, but nothing to undo. A crash can leave it in both
// databases, never in neither.
func (w *Writer) MoveTable(ctx context.Context, table string, to *Writer) error {
	if err := cmp.Or(w.database.needsFile("Moving a table"), to.database.needsFile("Moving a table")); err != nil {
		return err
	}
	moving, err := w.database.describe(ctx, table)
	if err != nil {
		return err
	}
	if moving.Definition != nil {
		return fault.New(fault.Conflict, "'%s.%s' is made by a query that finds its tables in this database. Define it anew in the other one", w.database.name, table)
	}
	// The ledger stays behind, so the table takes along the names that an erasure must search.
	places, err := inspect(ctx, w.database, table, func(tx *transaction, t description) []Place {
		return tx.places(w.database, t.id, table)
	})
	if err != nil {
		return err
	}
	_, err = to.apply(ctx, Moved, table, func(c *change) {
		c.entry.Facts = Facts{From: w.database.name, Earlier: places[1:]}
		c.copyFrom(w.database, moving)
	})
	if err != nil {
		return err
	}
	// A copy that stayed for undo would be out of an erasure's reach.
	return w.alter(context.WithoutCancel(ctx), Moved, table, func(c *change) {
		c.finalizeThrough(c.table.id, c.entry.ID)
		c.exec("DELETE FROM _sluice_seen WHERE table_id = ?1; DELETE FROM _sluice_files WHERE table_id = ?1", c.table.id)
		c.drop()
		c.entry.Facts.To = to.database.name
	})
}

func (c *change) drop() {
	if !c.concernsView() {
		c.exec("DROP TABLE main." + sqlite.Quote(c.target))
	}
	c.table.name, c.table.Rows = "", 0
}

func (c *change) copyFrom(origin *Database, t description) {
	c.register(t.Timezone)
	c.table.Columns, c.table.Settings, c.table.LastImport = t.Columns, t.Settings, t.LastImport
	c.table.Filled = t.Filled
	c.build()
	c.publish()
	c.attach(origin.path, "origin")
	c.table.Rows = c.exec(fmt.Sprintf("INSERT OR FAIL INTO main.%s (%s) SELECT %[2]s FROM origin.%[1]s ORDER BY _rowid_",
		sqlite.Quote(t.name), sqlite.Quote(record.ColumnNames(t.Columns)...)))
	c.table.LastRow = c.table.Rows
	for _, index := range c.indexes("origin", t.name) {
		if index.Removable {
			c.addIndex(index.Column)
		}
	}
	c.exec(`INSERT INTO main._sluice_files SELECT ?, ?, name, size, hash, version, set_aside FROM origin._sluice_files
		WHERE table_id = ? AND entry_id >= ? ORDER BY rowid`, c.table.id, c.entry.ID, t.id, t.Emptied)

	for _, e := range collect(&c.transaction, func(e *Entry) []any { return []any{&e.Source, sqlite.JSON{Value: &e.Cursor}} }, `
		SELECT source, cursor, max(id) FROM origin._sluice_ledger
		WHERE table_id = ? AND cursor IS NOT NULL AND NOT undone GROUP BY source`, t.id) {
		c.then(Moved, t.name)
		c.entry.Source, c.entry.Cursor = e.Source, e.Cursor
		c.exec(`INSERT INTO main._sluice_seen SELECT ?3, source, ?4, newest, identities `+stillSeen("origin"), t.id, e.Source, c.table.id, c.entry.ID)
	}
}
