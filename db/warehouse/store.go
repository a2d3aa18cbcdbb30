package warehouse

import (
	"context"

	"sluice/db/record"
)

// store is where a database's rows live: in its own file, or in Trino. Either
// way the file has the ledger, the cursors and a table for each table, which is
// empty if the rows are elsewhere. So all that is not about rows is written once.
type store interface {
	browse(ctx context.Context, table string, view View) (Page, error)
	scan(ctx context.Context, table string, view View, emit func(*record.Batch) error) error
	count(ctx context.Context, table string, view View) (int64, error)
	timeline(ctx context.Context, table string, view View) ([]Period, error)
	query(ctx context.Context, q Query, emit func(*record.Batch) error) ([]record.Column, error)

	// begin opens a change's transaction, and commit ends it.
	begin(c *change)
	commit(c *change)
	// receive returns the way in for a load's rows.
	receive(l *Load) intake
	// account brings the size of the change's table up to date, before its entry is recorded.
	account(c *change)
	// settle finishes a commit that was cut short. The caller holds Database.writing.
	settle(ctx context.Context) error
	// drop removes whatever is outside the file.
	drop(ctx context.Context) error

	// refuse returns an error unless the rows are in the file, as something needs them to be.
	refuse(what string) error
	// cluster is the name of the warehouse that has the rows, or "".
	cluster() string
}

// intake takes one load's rows. It fails the load on any error.
type intake interface {
	// exactAsDouble reports whether a long column can be widened, with the rows taken so far.
	exactAsDouble(column string) bool
	// use names the columns of the batches to come.
	use(columns []record.Column)
	take(batch *record.Batch)
	// mergeRows returns how many of a merge's rows it has found to be new.
	mergeRows(keepTime bool) int64
	close()
}

// Browse returns one page of a table.
func (d *Database) Browse(ctx context.Context, table string, view View) (Page, error) {
	return d.store.browse(ctx, table, view)
}

// Scan streams all rows of a view, in its order, from one snapshot; it ignores
// the view's paging. Each vector carries its column's name and type, and emit
// is called at least once. It may change the batch, but not keep it.
func (d *Database) Scan(ctx context.Context, table string, view View, emit func(*record.Batch) error) error {
	return d.store.scan(ctx, table, view, emit)
}

// Count returns the number of rows in a view.
func (d *Database) Count(ctx context.Context, table string, view View) (int64, error) {
	return d.store.count(ctx, table, view)
}

// Timeline counts a view's rows by their time, in at most 100 even periods.
func (d *Database) Timeline(ctx context.Context, table string, view View) ([]Period, error) {
	return d.store.timeline(ctx, table, view)
}
