package storage

import (
	"context"
	"errors"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// Spare takes part of a complete list of the source's keys, in which
// batch.Vectors[i] has the values of the column keys[i]. The rows that have
// those keys are not absent, though they do not arrive. Call it after the last Write.
func (l *Load) Spare(ctx context.Context, keys []string, batch *record.Batch) error {
	return l.run(ctx, func() {
		if !l.plan.DeleteAbsent {
			l.fail(errors.New("a list of keys is only for a load that deletes absent rows"))
			return
		}
		// In a table that is being built, no row is absent.
		if l.merge == nil || batch.Len() == 0 {
			return
		}
		for _, key := range keys {
			_, err := l.table.findColumn(key)
			l.fail(err)
		}
		lookup := l.conn.NewLookup(len(keys), "t._rowid_", l.joinByKey(keys, keys))
		defer lookup.Close()
		if l.err == nil {
			l.err = lookup.Look(batch, func(_ int, result *sqlite.Stmt) { l.merge.matched.add(result.Int(1)) })
		}
	})
}

// deleteAbsent deletes, and keeps for undo, the earlier rows that are not among the present ones.
func (l *Load) deleteAbsent(present rowSet) {
	absent := rowSet{}
	l.scanIDs("SELECT _rowid_ FROM "+l.targetSQL(), func(id int64) {
		if id <= l.table.LastRow && !present.has(id) {
			absent.add(id)
		}
	})
	l.deleteRows(absent)
}

func (t *transaction) scanIDs(query string, visit func(id int64)) {
	if t.err == nil {
		t.err = t.conn.Each(query, nil, func(row *sqlite.Stmt) error {
			visit(row.Int(0))
			return nil
		})
	}
}
