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

// A merge collects its input in a temporary file, which needs no log and is
// gone when it is detached.
const (
	stageDatabase = "stage"
	stageTable    = stageDatabase + "._sluice_input"
	// matchTable pairs each row of the table with the input row that updates it.
	matchTable = stageDatabase + "._sluice_matches"
)

func (l *Load) createStage() {
	l.staged = []string{record.TimeColumn}
	l.attach("", stageDatabase)
	l.exec(fmt.Sprintf("CREATE TABLE %s (time); CREATE TABLE %s (target INTEGER PRIMARY KEY, input INTEGER)", stageTable, matchTable))
}

func (l *Load) growStage(columns []record.Column) {
	for _, column := range columns {
		if !slices.Contains(l.staged, column.Name) {
			l.staged = append(l.staged, column.Name)
			l.exec(fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", stageTable, sqlite.Quote(column.Name)))
		}
	}
}

func (l *Load) checkKeys() {
	for _, key := range l.plan.MergeKeys {
		if !slices.Contains(l.staged, key) {
			l.fail(fault.Field("merge_keys", "the input has no column %q%s", key, fault.Suggest(key, l.staged)))
		}
	}
}

// merge moves the staged rows into the table, and returns how many were new.
// Each statement walks the input and looks rows of the table up by key or id.
func (l *Load) merge(keepTime bool) (added int64) {
	superseded := l.exec(fmt.Sprintf("DELETE FROM %s WHERE _rowid_ NOT IN (SELECT max(_rowid_) FROM %[1]s GROUP BY %s)",
		stageTable, sqlite.Quote(l.plan.MergeKeys...)))
	l.entry.Counts.Loaded -= superseded
	l.entry.Counts.Skipped += superseded

	if l.highestRow() > 0 {
		l.match()
	}
	if l.entry.Updated > 0 {
		l.overwrite(keepTime)
	}
	added = l.entry.Counts.Loaded - l.entry.Updated
	l.deferTimeIndex(added, added)
	l.exec(fmt.Sprintf(`
		INSERT OR FAIL INTO main.%s (_rowid_, %s)
		SELECT _rowid_ + ?, %[2]s FROM %s WHERE _rowid_ NOT IN (SELECT input FROM %s) ORDER BY _rowid_`,
		sqlite.Quote(l.target), sqlite.Quote(l.staged...), stageTable, matchTable), l.table.LastRow)
	l.indexKeys()
	return added
}

// indexKeys makes the index that every merge on these keys uses. It is not
// unique, since appends may repeat a key.
func (l *Load) indexKeys() (name string) {
	keys := sqlite.Quote(l.plan.MergeKeys...)
	name = fmt.Sprintf("%s_keys_%d_%.6x", naming.OwnPrefix, l.table.Built, sha256.Sum256([]byte(keys)))
	l.exec(fmt.Sprintf("CREATE INDEX IF NOT EXISTS main.%s ON %s (%s)", name, sqlite.Quote(l.target), keys))
	return name
}

func (l *Load) match() {
	same := make([]string, len(l.plan.MergeKeys))
	for i, key := range l.plan.MergeKeys {
		same[i] = fmt.Sprintf("t.%s = s.%[1]s", sqlite.Quote(key))
	}
	l.exec(fmt.Sprintf("INSERT INTO %s SELECT t._rowid_, s._rowid_ FROM %s s CROSS JOIN main.%s t INDEXED BY %s ON %s",
		matchTable, stageTable, sqlite.Quote(l.target), l.indexKeys(), strings.Join(same, " AND ")))
	l.entry.Updated = l.number("SELECT count(DISTINCT input) FROM " + matchTable)
}

// overwrite updates the matched rows, after keeping what they held for undo.
func (l *Load) overwrite(keepTime bool) {
	changing := slices.DeleteFunc(slices.Clone(l.staged), func(name string) bool {
		return slices.Contains(l.plan.MergeKeys, name) || keepTime && name == record.TimeColumn
	})
	if len(changing) == 0 {
		return
	}
	table, columns := "main."+sqlite.Quote(l.target), sqlite.Quote(changing...)
	matched := "_rowid_ IN (SELECT target FROM " + matchTable + ")"

	l.kept = keptRows
	used := l.usedSpace()
	l.exec(fmt.Sprintf(`
		CREATE TABLE main.%s (_rowid_ INTEGER PRIMARY KEY, %s);
		INSERT OR FAIL INTO main.%[1]s SELECT _rowid_, %[2]s FROM %s WHERE %s`, keptName(l.entry.ID), columns, table, matched))
	l.entry.KeptBytes = l.usedSpace() - used
	l.usedBefore += l.entry.KeptBytes

	l.exec(fmt.Sprintf(`
		UPDATE OR FAIL %s AS t SET (%s) = (
			SELECT %[2]s FROM %s WHERE _rowid_ = (SELECT input FROM %s WHERE target = t._rowid_))
		WHERE %s`, table, columns, stageTable, matchTable, matched))
}
