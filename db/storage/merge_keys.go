package storage

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

func (l *Load) checkKeys() {
	names := record.ColumnNames(l.columns)
	for _, key := range l.plan.MergeKeys {
		if !slices.Contains(names, key) {
			l.fail(fault.Field("merge_keys", "the input has no column %q%s", key, fault.Suggest(key, names)))
		}
	}
}

// indexKeys makes the index that every merge on these keys uses. It is not
// unique, since appends may repeat a key.
func (l *Load) indexKeys(keys []string) (name string) {
	name = keyIndex(l.table, keys)
	l.buildIndex(name, sqlite.Quote(keys...))
	return name
}

func keyIndex(table description, keys []string) string {
	return fmt.Sprintf("%s_keys_%d_%.6x", naming.OwnPrefix, table.Built, sha256.Sum256([]byte(sqlite.Quote(keys...))))
}

// batchColumn is the name by which a lookup reads a batch's i-th vector.
func batchColumn(i int) string { return fmt.Sprint("batch.column", i+2) }

// joinByKey joins a lookup's batch, whose vectors fill columns, to the table as t.
func (l *Load) joinByKey(keys, columns []string) string {
	same := make([]string, len(keys))
	for i, key := range keys {
		same[i] = fmt.Sprintf("t.%s = %s", sqlite.Quote(key), batchColumn(slices.Index(columns, key)))
	}
	return fmt.Sprintf("CROSS JOIN %s t INDEXED BY %s ON %s", l.targetSQL(), l.indexKeys(keys), strings.Join(same, " AND "))
}

// dropRepeatedKeys ends a merge into a table that was empty, to which
// the rows were simply appended. It leaves the last row of each key.
func (l *Load) dropRepeatedKeys() {
	keys, table := sqlite.Quote(l.plan.MergeKeys...), l.targetSQL()
	index := l.indexKeys(l.plan.MergeKeys)
	byKey := fmt.Sprintf("FROM %s INDEXED BY %s GROUP BY %s", table, index, keys)
	if l.keysRise || l.number("SELECT 1 "+byKey+" HAVING count(*) > 1 LIMIT 1") == 0 {
		return
	}
	superseded := l.exec(fmt.Sprintf("DELETE FROM %s WHERE _rowid_ NOT IN (SELECT max(_rowid_) %s)", table, byKey))
	l.inserted -= superseded
	l.entry.Counts.Supersede(superseded)
}

// watchKeys notices whether a merge's first key only rises, so that no key repeats.
// While it does, keeping the index up costs far less than building it at the end.
func (l *Load) watchKeys(batch *record.Batch) {
	cells := batch.Vectors[positions(l.columns)[l.plan.MergeKeys[0]]].Cells
	rose := l.keysRise
	l.keysRise = rising(cells) && (l.written == 0 || rose && cells[0].Int() > l.lastKey)
	l.lastKey = cells[len(cells)-1].Int()
	switch {
	case l.keysRise && !rose:
		l.indexKeys(l.plan.MergeKeys)
	case rose && !l.keysRise:
		l.dropIndex(keyIndex(l.table, l.plan.MergeKeys))
	}
}
