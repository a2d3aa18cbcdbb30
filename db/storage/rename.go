package storage

import (
	"context"
	"fmt"

	"sluice/db/fault"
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

func (c *change) drop() {
	if !c.concernsView() {
		c.exec("DROP TABLE main." + sqlite.Quote(c.target))
	}
	c.table.name, c.table.Rows = "", 0
}
