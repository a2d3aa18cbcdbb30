package storage

import (
	"context"

	"sluice/db/fault"
	"sluice/db/record"
)

// Writer is the turn to change a database. It is for one goroutine at a time.
type Writer struct {
	database *Database
	released bool
	// load is the newest, which may still be open.
	load *Load
}

// TryWriter returns the writer if nobody has it or waits for it.
func (d *Database) TryWriter() (*Writer, bool) {
	if !d.turn.TryAcquire(1) {
		return nil, false
	}
	return &Writer{database: d}, true
}

// Writer waits for the writer, behind those who asked earlier.
func (d *Database) Writer(ctx context.Context) (*Writer, error) {
	if err := d.acquire(ctx, d.turn); err != nil {
		return nil, err
	}
	return &Writer{database: d}, nil
}

// Release rolls back a load that is still open, and passes the turn on. Calling
// it again does nothing.
func (w *Writer) Release() {
	if w.released {
		return
	}
	if w.load != nil {
		w.load.Rollback()
	}
	w.released = true
	w.database.turn.Release(1)
}

// Database is the database that the writer changes.
func (w *Writer) Database() *Database { return w.database }

// CreateTable makes a table that has only the time column.
func (w *Writer) CreateTable(ctx context.Context, name, timezone string) (Table, error) {
	c, err := w.apply(ctx, Created, name, func(c *change) {
		c.register(timezone)
		c.build()
		c.publish()
	})
	if err != nil {
		return Table{}, err
	}
	return c.table.public(), nil
}

// DeleteTable sets a table aside, which frees its name.
func (w *Writer) DeleteTable(ctx context.Context, name string) error {
	return w.alter(ctx, Deleted, name, (*change).remove)
}

func (c *change) remove() {
	if !c.concernsView() {
		c.setAside()
	}
	c.entry.Facts.From = c.table.name
	c.table.name, c.table.Rows = "", 0
}

// SetCursor gives a source a cursor, and makes it forget what it has seen. An
// empty one makes it start over, as it does in a table that does not exist.
func (w *Writer) SetCursor(ctx context.Context, table, source string, cursor record.Cursor) error {
	err := w.alter(ctx, CursorSet, table, func(c *change) {
		c.entry.Source = source
		if len(cursor) > 0 {
			c.entry.Cursor = cursor
		}
	})
	if len(cursor) == 0 && fault.KindOf(err) == fault.NotFound {
		return nil
	}
	return err
}

// MaxExpireDays is a century.
const MaxExpireDays = 36500

// Configure changes a table's settings.
func (w *Writer) Configure(ctx context.Context, table string, settings TableSettings) error {
	if settings.ExpireDays < 0 || settings.ExpireDays > MaxExpireDays {
		return fault.Field("expire_days", "must be a number of days up to %d, or 0 to keep all rows", MaxExpireDays)
	}
	return w.alter(ctx, Configured, table, func(c *change) { c.table.Settings = settings })
}

// alter is apply for a table that must exist.
func (w *Writer) alter(ctx context.Context, kind EntryKind, table string, steps func(*change)) error {
	_, err := w.apply(ctx, kind, table, func(c *change) {
		c.requireTable()
		if c.err == nil {
			steps(c)
		}
	})
	return err
}

// apply makes one change to a table, as one transaction and one ledger entry.
func (w *Writer) apply(ctx context.Context, kind EntryKind, table string, steps func(*change)) (*change, error) {
	c, err := w.begin(ctx, kind, table)
	if err != nil {
		return nil, err
	}
	defer c.close()
	_ = c.run(ctx, func() { steps(c) }) // commit returns the error too
	return c, c.commit()
}
