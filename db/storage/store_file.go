package storage

import (
	"context"
	"fmt"
	"strings"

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
		c.table.Witness = c.takeWitness(c.table.name)
	}
}

func (fileStore) receive(l *Load) intake {
	// In an empty table no row can match. A person's index or trigger, though, must not see a key twice.
	if l.plan.Mode == record.Merge && (l.highestRow() != 0 || l.plan.SomeOnlyUpdate || len(l.objects(l.target)) > 0) {
		l.merge = newMerge(l)
	}
	return fileIntake{l}
}

type fileIntake struct{ load *Load }

func (in fileIntake) use(columns []record.Column) {
	l := in.load
	l.inserter.Close()
	l.inserter = l.conn.NewInserter(l.targetSQL(), record.ColumnNames(columns))
	if l.merge != nil {
		l.merge.use(columns)
	}
}

func (in fileIntake) take(batch *record.Batch) {
	l := in.load
	if l.merge != nil {
		l.merge.take(batch)
		return
	}
	if l.plan.Mode == record.Merge {
		l.watchKeys(batch)
	}
	l.insert(batch)
}

func (in fileIntake) finishMerge() {
	l := in.load
	if l.merge != nil {
		l.merge.finish()
	} else if l.inserted > 0 {
		l.dropRepeatedKeys()
	}
}

// builtTheSame compares the two tables row by row, and stops at the first that differs.
func (in fileIntake) builtTheSame() bool {
	l := in.load
	if l.inserted != l.before.Rows || !sameShape(l.before.Columns, l.table.Columns) || !l.hasOwnRowIDs(l.before.name) {
		return false
	}
	earlier := "main." + sqlite.Quote(l.before.name)
	first := l.number("SELECT min(_rowid_) FROM " + earlier)
	var now, then []string
	for _, column := range l.table.Columns {
		name := sqlite.Quote(column.Name)
		value := "n." + name
		// Where rows expire by their time, each load must renew it.
		if isTime(column) && l.table.Settings.ExpireDays == 0 {
			value = fmt.Sprintf("iif(%s, o.time, n.time)", l.isDefaultTime(value))
		}
		now, then = append(now, value), append(then, "o."+name)
	}
	differs := l.number(fmt.Sprintf("SELECT 1 FROM %s n LEFT JOIN %s o ON o._rowid_ = n._rowid_ + ? WHERE o._rowid_ IS NULL OR (%s) IS NOT (%s) LIMIT 1",
		l.targetSQL(), earlier, strings.Join(now, ", "), strings.Join(then, ", ")), first-l.table.LastRow-1)
	return differs == 0 && l.number("SELECT count(*) FROM "+earlier) == l.inserted
}

func (in fileIntake) exactAsDouble(column string) bool {
	l := in.load
	// Undo would put the rows that a merge has kept so far back into the wider column.
	_, stored := positions(l.before.Columns)[column]
	if l.kept == keptRows && stored && !l.exactAsDouble(l.keptSQL(), column) {
		return false
	}
	return l.exactAsDouble(l.targetSQL(), column)
}

func (in fileIntake) close() {
	l := in.load
	l.inserter.Close()
	l.inserter = nil
	if l.merge != nil {
		l.merge.close()
	}
}
