package storage

import (
	"context"

	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/browse"
)

// Read lends a function the rows of a table or a view. mayRead is asked about each database that a view reads.
func (d *Database) Read(ctx context.Context, name string, mayRead func(database string) error, f func(browse.Reader) error) error {
	table, err := d.Table(ctx, name)
	if err != nil {
		return err
	}
	if !table.IsView() {
		return d.store.read(ctx, name, f)
	}
	view, err := d.ReadView(ctx, table, mayRead)
	if err != nil {
		return err
	}
	return f(view)
}

// Browse returns one page of a table.
func (d *Database) Browse(ctx context.Context, table string, view browse.View) (browse.Page, error) {
	return readRows(ctx, d, table, view, browse.Reader.Page)
}

// Count returns the number of rows in a view.
func (d *Database) Count(ctx context.Context, table string, view browse.View) (int64, error) {
	return readRows(ctx, d, table, view, browse.Reader.Count)
}

// Timeline counts a view's rows by their time, in at most 100 even periods.
func (d *Database) Timeline(ctx context.Context, table string, view browse.View) ([]browse.Period, error) {
	return readRows(ctx, d, table, view, browse.Reader.Timeline)
}

// Scan streams all rows of a view, in its order, from one snapshot; it ignores
// the view's paging. Each vector carries its column's name and type, and emit
// is called at least once. It may change the batch, but not keep it.
func (d *Database) Scan(ctx context.Context, table string, view browse.View, emit func(*record.Batch) error) error {
	return d.store.read(ctx, table, func(r browse.Reader) error { return r.Scan(ctx, view, emit) })
}

func readRows[T any](ctx context.Context, d *Database, table string, view browse.View,
	f func(browse.Reader, context.Context, browse.View) (T, error)) (result T, err error) {
	err = d.store.read(ctx, table, func(r browse.Reader) (err error) {
		result, err = f(r, ctx, view)
		return err
	})
	return result, err
}

// Profile reads all of a column.
func (d *Database) Profile(ctx context.Context, table, column string) (browse.Profile, error) {
	if err := d.needsFile("Profiling a column"); err != nil {
		return browse.Profile{}, err
	}
	return inspect(ctx, d, table, func(tx *transaction, t description) (p browse.Profile) {
		if t.Definition.isView() {
			tx.fail(t.public().KeptByQuery(d.name))
			return p
		}
		p, tx.err = browse.File{Conn: tx.conn, Table: t.browsed()}.Profile(column)
		return p
	})
}

// CanWiden reports whether a load could make a long column a double, with every value still exact.
func (d *Database) CanWiden(ctx context.Context, table, column string) (bool, error) {
	if err := d.needsFile("A dry run that widens a column"); err != nil {
		return false, err
	}
	return inspect(ctx, d, table, func(tx *transaction, _ description) bool {
		return tx.exactAsDouble("main."+sqlite.Quote(table), column)
	})
}
