package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

// Undo knows rows by their ids. Another program that rebuilds a table, or dumps
// and reloads it, gives the rows other ids, and leaves no other trace. So each
// change notes what a few rows hold, and undo goes ahead only while they still do.
const witnessRows, witnessColumns = 8, 8

// witness sums up some columns of some rows, among them the first and the last.
type witness struct {
	Rows    []int64  `json:"rows,omitempty"`
	Columns []string `json:"columns,omitempty"`
	Hash    string   `json:"hash,omitempty"`
}

func (t *transaction) takeWitness(table string) witness {
	if !t.hasOwnRowIDs(table) {
		return witness{}
	}
	var w witness
	for _, column := range t.realColumns(table) {
		if len(w.Columns) < witnessColumns || isTime(column) {
			w.Columns = append(w.Columns, column.Name)
		}
	}
	w.Rows = t.numbers(fmt.Sprintf(`
		WITH RECURSIVE steps (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM steps WHERE n < ?1),
		ends (first, last) AS (SELECT (SELECT min(_rowid_) FROM main.%s), (SELECT max(_rowid_) FROM main.%[1]s))
		SELECT DISTINCT (SELECT min(_rowid_) FROM main.%[1]s t WHERE _rowid_ >= ends.first + (ends.last - ends.first) * steps.n / ?1)
		FROM ends, steps WHERE first IS NOT NULL`, sqlite.Quote(table)), witnessRows-1)
	w.Hash = t.hashOf(table, w)
	return w
}

func (t *transaction) realColumns(table string) (columns []record.Column) {
	if t.err == nil {
		columns, t.err = storedColumns(t.conn, description{name: table})
	}
	return columns
}

func (t *transaction) hashOf(table string, w witness) string {
	starts := []string{"_rowid_"}
	for _, name := range w.Columns {
		starts = append(starts, fmt.Sprintf("hex(substr(%s, 1, 64))", sqlite.Quote(name)))
	}
	rows := t.texts(fmt.Sprintf("SELECT %s FROM main.%s WHERE _rowid_ IN (SELECT value FROM json_each(?)) ORDER BY _rowid_",
		strings.Join(starts, " || ',' || "), sqlite.Quote(table)), sqlite.JSON{Value: w.Rows})
	return fmt.Sprintf("%x", xxh3.HashString(strings.Join(rows, ";")))
}

// rearranged reports whether another program has moved or changed the rows that a table's
// witness names, or has added one under an id that undo knows as that of a deleted row.
func (t *transaction) rearranged(d *Database, table description) bool {
	w := table.Witness
	if d.cluster != "" || !table.exists() || table.Definition.isView() {
		return false
	}
	stored := positions(table.Columns)
	lacksColumn := slices.ContainsFunc(w.Columns, func(name string) bool {
		_, ok := stored[name]
		return !ok
	})
	if lacksColumn || !t.hasOwnRowIDs(table.name) {
		return true
	}
	var highest int64
	if len(w.Rows) > 0 {
		highest = slices.Max(w.Rows)
	}
	reused := t.number("SELECT 1 FROM main."+sqlite.Quote(table.name)+" WHERE _rowid_ > ? AND _rowid_ <= ? LIMIT 1", highest, table.LastRow) != 0
	return reused || highest > 0 && t.hashOf(table.name, w) != w.Hash
}

// followRearrangement gives up undoing what came before another program's work, and counts the rows again.
func (c *change) followRearrangement() {
	if c.rearranged(c.database, c.before) {
		c.finalizeThrough(c.before.id, c.entry.ID)
		c.before.Rows = c.number("SELECT count(*) FROM " + c.targetSQL())
		c.table.Rows = c.before.Rows
	}
}

// followRenumbering is followRearrangement for a table that has just come back from
// being set aside. Erasing may have thinned it out, so only its ids can tell: they
// had gaps, and now run unbroken from 1.
func (c *change) followRenumbering(r Reversal) {
	earlier := r.undo.Before
	hadGaps := len(earlier.Witness.Rows) > 0 && slices.Max(earlier.Witness.Rows) > earlier.Rows
	if hadGaps && c.table.Rows == earlier.Rows && c.highestRow() == c.table.Rows {
		c.finalizeThrough(r.TableID, r.ID-1)
	}
}

// hasOwnRowIDs is false if another program has made the table WITHOUT ROWID, or given it an INTEGER PRIMARY KEY.
func (t *transaction) hasOwnRowIDs(table string) bool {
	return t.number(`
		SELECT (SELECT wr FROM pragma_table_list(?1) WHERE schema = 'main')
			OR EXISTS (SELECT 1 FROM pragma_table_info(?1, 'main') WHERE pk)
			AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1, 'main') WHERE origin = 'pk')`, table) == 0
}

// requireOwnRowIDs refuses to add to a table in which the new rows could not be told from the old.
func (c *change) requireOwnRowIDs() {
	if !c.hasOwnRowIDs(c.target) {
		c.fail(fault.New(fault.Conflict, "Another program has given '%s.%s' a primary key in place of its row ids, by which loads are undone. "+
			"Nothing was changed. Make that key a unique index, or replace the table", c.database.name, c.target))
	}
}
