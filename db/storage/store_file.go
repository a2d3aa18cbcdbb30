package storage

import (
	"context"
	"slices"

	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/browse"
)

// fileStore keeps the rows in the database's own file, where they commit with the ledger.
type fileStore struct{ *Database }

func (fileStore) begin(c *change)              { c.exec("BEGIN IMMEDIATE") }
func (fileStore) commit(c *change)             { c.exec("COMMIT") }
func (fileStore) settle(context.Context) error { return nil }
func (fileStore) drop(context.Context) error   { return nil }

func (s fileStore) read(ctx context.Context, table string, f func(browse.Reader) error) error {
	_, err := inspect(ctx, s.Database, table, func(tx *transaction, t description) (_ struct{}) {
		tx.fail(f(browse.File{Conn: tx.conn, Table: t.browsed()}))
		return
	})
	return err
}

func (fileStore) account(c *change) {
	c.table.Bytes = max(c.usedSpace()-c.usedBefore, 0)
	if c.table.name != "" {
		c.table.NewestTime = c.number("SELECT max(time) FROM main." + sqlite.Quote(c.table.name))
	}
}

func (fileStore) receive(l *Load) intake {
	if l.plan.Mode == record.Merge {
		l.createStage()
	}
	return fileIntake{l}
}

type fileIntake struct{ load *Load }

func (in fileIntake) use(columns []record.Column)   { in.load.useColumns(columns) }
func (in fileIntake) take(batch *record.Batch)      { in.load.insert(batch) }
func (in fileIntake) mergeRows(keepTime bool) int64 { return in.load.merge(keepTime) }

func (in fileIntake) exactAsDouble(column string) bool {
	l := in.load
	return l.exactAsDouble("main."+sqlite.Quote(l.target), column) && (!slices.Contains(l.staged, column) || l.exactAsDouble(stageTable, column))
}

func (in fileIntake) close() {
	in.load.inserter.Close()
	in.load.inserter = nil
}
