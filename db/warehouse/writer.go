package warehouse

import (
	"context"

	"sluice/db/fault"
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
	if d.turn.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	if err := context.Cause(d.life); err != nil {
		d.turn.Release(1)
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
		if c.table.exists() {
			c.fail(fault.New(fault.Conflict, "Table '%s.%s' already exists", w.database.name, name))
		}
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
	_, err := w.apply(ctx, Deleted, name, func(c *change) {
		c.requireTable()
		c.setAside()
		c.table.name, c.table.Rows = "", 0
	})
	return err
}

// ResetCursor makes a source start over, and forget what it has seen. There is
// nothing to reset in a table that does not exist.
func (w *Writer) ResetCursor(ctx context.Context, table, source string) error {
	_, err := w.apply(ctx, CursorReset, table, func(c *change) {
		c.requireTable()
		c.entry.Source = source
	})
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	return err
}

// apply makes one change to a table, as one transaction and one ledger entry.
func (w *Writer) apply(ctx context.Context, kind Change, table string, steps func(*change)) (*change, error) {
	c, err := w.begin(ctx, kind, table)
	if err != nil {
		return nil, err
	}
	defer c.close()
	_ = c.run(ctx, func() { steps(c) }) // commit returns the error too
	return c, c.commit()
}
