package storage

import (
	"context"

	"sluice/db/record"
	"sluice/db/storage/browse"
	"sluice/db/trino"
)

// store is where a database's rows live: in its own file, or in Trino. Either
// way the file has the ledger, the cursors and a table for each table, which is
// empty if the rows are elsewhere. So all that is not about rows is written once.
type store interface {
	// read lends a function the rows of a table.
	read(ctx context.Context, table string, f func(browse.Reader) error) error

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
}

// intake takes one load's rows. It fails the load on any error.
type intake interface {
	// exactAsDouble reports whether a long column can be widened, with the rows taken so far.
	exactAsDouble(column string) bool
	// use names the columns of the batches to come.
	use(columns []record.Column)
	take(batch *record.Batch)
	// finishMerge follows a merge's last batch.
	finishMerge()
	// builtTheSame reports whether the table that the load has built is known to equal the one that it would replace.
	builtTheSame() bool
	close()
}

// needsFile refuses something, unless the rows are in the database's file.
func (d *Database) needsFile(what string) error {
	if d.cluster == "" {
		return nil
	}
	return trino.Unsupported(what, d.name)
}
