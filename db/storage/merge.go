package storage

import (
	"fmt"
	"slices"
	"strings"

	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

// merge applies each batch of a load to a table that has rows. It looks the rows
// up by key, appends those that are new, and rewrites only those that differ.
// An empty table needs none of this; see dropRepeatedKeys.
type merge struct {
	*Load
	// merged are the columns that an arriving row sets, to null if its batch lacks them.
	merged []string
	// lookup finds a batch's rows in the table. The updaters set every merged
	// column, without time and with it, since its index is costly to change.
	lookup, update, updateWithTime *sqlite.Batcher

	// matched has the table's rows that an arriving row has matched.
	matched rowSet
	// superseded counts the rows whose key came again later, and retimed those whose time changed.
	superseded, retimed int64
	// keptOut counts the rows that might only update, and found none.
	keptOut int64
	// twins is set once a key has matched more than one row of the table.
	twins bool
	// unsure is set if a row that was kept for undo may not have changed after all.
	unsure bool

	// These are reused from batch to batch.
	lastOfKey map[string]int
	nulls     []record.Cell
	picked    record.Batch
}

// What the lookup says of a row of the table.
const (
	sameValues = iota
	otherValues
	otherTime
)

// rewrites pairs rows of a batch with the rows of the table that they overwrite.
type rewrites struct {
	rows []int
	ids  []record.Cell
}

func newMerge(l *Load) *merge {
	return &merge{Load: l, merged: l.ownColumns(), matched: rowSet{}, lastOfKey: map[string]int{}}
}

// use takes in the columns of the batches to come.
func (m *merge) use(columns []record.Column) {
	merged, stored := setOf(m.merged), positions(m.before.Columns)
	var late []string
	for _, column := range columns {
		if merged[column.Name] {
			continue
		}
		m.merged = append(m.merged, column.Name)
		m.close()
		if _, ok := stored[column.Name]; ok {
			late = append(late, column.Name)
		}
	}
	m.clear(late)
}

// clear empties columns in the rows matched so far, which arrived without them.
func (m *merge) clear(columns []string) {
	if len(columns) == 0 {
		return
	}
	empty := nulls(len(columns))
	filled := fmt.Sprintf("%s WHERE (%s) IS NOT (%s)", m.listedRows(), qualified("t", columns), empty)
	for ids := range m.matched.lists() {
		m.keepRows(filled, ids)
		m.exec(fmt.Sprintf("UPDATE OR FAIL %s SET (%s) = (%s) WHERE _rowid_ IN (SELECT t._rowid_ FROM %s)",
			m.targetSQL(), sqlite.Quote(columns...), empty, filled), ids)
		m.unsure = true
	}
}

func (m *merge) prepare() {
	keys := m.plan.MergeKeys
	var values, arriving []string
	for i, name := range m.merged {
		if name != record.TimeColumn && !slices.Contains(keys, name) {
			values = append(values, name)
			arriving = append(arriving, batchColumn(i))
		}
	}
	verdict := fmt.Sprint(sameValues)
	if len(values) > 0 {
		verdict = fmt.Sprintf("(%s) IS NOT (%s)", strings.Join(arriving, ", "), qualified("t", values))
		m.update = m.conn.NewUpdater(m.targetSQL(), values)
	}
	if !m.plan.KeepTime {
		// The time that stands in for a missing one makes no row differ, but is written with one that does.
		time := batchColumn(slices.Index(m.merged, record.TimeColumn))
		verdict = fmt.Sprintf("CASE WHEN %s IS t.time THEN %s WHEN %s AND NOT (%[2]s) THEN %[4]d ELSE %d END",
			time, verdict, m.isDefaultTime(time), sameValues, otherTime)
		m.updateWithTime = m.conn.NewUpdater(m.targetSQL(), append(values, record.TimeColumn))
	}
	m.lookup = m.conn.NewLookup(len(m.merged), "t._rowid_, "+verdict, m.joinByKey(keys, m.merged))
}

func (m *merge) close() {
	m.lookup.Close()
	m.update.Close()
	m.updateWithTime.Close()
	m.lookup, m.update, m.updateWithTime = nil, nil, nil
}

func (m *merge) take(batch *record.Batch) {
	if m.lookup == nil {
		m.prepare()
	}
	if m.err != nil {
		return
	}
	full := m.withMergedColumns(batch)
	// settled marks the rows that are not to be appended.
	settled := m.markRepeats(full)
	repeated := slices.Clone(settled)
	var plain, retimed rewrites
	var keep []int64
	m.fail(m.lookup.Look(full, func(row int, result *sqlite.Stmt) {
		if repeated[row] {
			return
		}
		id, verdict := result.Int(1), result.Int(2)
		added := id > m.table.LastRow
		switch {
		case settled[row]:
			m.twins = true
		case added || m.matched.has(id):
			m.superseded++
			m.unsure = true
		}
		settled[row] = true
		if !added {
			m.matched.add(id)
		}
		if verdict == sameValues {
			return
		}
		if !added {
			keep = append(keep, id)
		}
		into := &plain
		if verdict == otherTime {
			into = &retimed
		}
		into.rows, into.ids = append(into.rows, row), append(into.ids, record.IntCell(id))
	}))
	if len(keep) > 0 {
		m.keepRows(m.listedRows(), idList(keep))
	}
	m.retimed += int64(len(retimed.rows))
	m.deferTimeIndexToRetime(m.retimed)
	m.rewrite(m.update, full, plain, false)
	m.rewrite(m.updateWithTime, full, retimed, true)
	m.appendRest(batch, settled)
}

// withMergedColumns returns a batch's rows with a vector for each merged column.
func (m *merge) withMergedColumns(batch *record.Batch) *record.Batch {
	if len(m.nulls) < batch.Len() {
		m.nulls = make([]record.Cell, batch.Len())
	}
	full := &record.Batch{Vectors: make([]record.Vector, len(m.merged)), Lines: batch.Lines, Data: batch.Data}
	arrived := positions(m.columns)
	for i, name := range m.merged {
		full.Vectors[i] = record.Vector{Field: record.Field{Name: name}, Cells: m.nulls[:batch.Len()]}
		if at, ok := arrived[name]; ok {
			full.Vectors[i].Cells = batch.Vectors[at].Cells
		}
	}
	return full
}

// markRepeats marks and counts the rows whose key comes again within the batch.
func (m *merge) markRepeats(full *record.Batch) []bool {
	repeated := make([]bool, full.Len())
	var keys [][]record.Cell
	for _, name := range m.plan.MergeKeys {
		keys = append(keys, full.Vectors[slices.Index(m.merged, name)].Cells)
	}
	if rising(keys[0]) {
		return repeated
	}
	clear(m.lastOfKey)
	var key []byte
	for row := range full.Len() {
		key = key[:0]
		for _, cells := range keys {
			key = full.AppendKey(key, cells[row])
		}
		if earlier, ok := m.lastOfKey[string(key)]; ok {
			repeated[earlier] = true
			m.superseded++
		}
		m.lastOfKey[string(key)] = row
	}
	return repeated
}

// rising reports whether cells are integers, each above the last, as most keys are.
func rising(cells []record.Cell) bool {
	for i, cell := range cells {
		if cell.Kind != record.Int || i > 0 && cell.Int() <= cells[i-1].Int() {
			return false
		}
	}
	return true
}

func (m *merge) rewrite(updater *sqlite.Batcher, full *record.Batch, r rewrites, withTime bool) {
	if len(r.rows) == 0 || m.err != nil {
		return
	}
	var vectors []record.Vector
	for _, vector := range full.Vectors {
		if vector.Name != record.TimeColumn && !slices.Contains(m.plan.MergeKeys, vector.Name) {
			vectors = append(vectors, vector)
		}
	}
	if withTime {
		vectors = append(vectors, full.Vectors[slices.Index(m.merged, record.TimeColumn)])
	}
	picked := m.pick(full, vectors, r.rows)
	picked.Vectors[picked.AddVector(record.Field{Name: naming.RowID})].Cells = r.ids
	written, err := updater.Write(picked)
	m.fail(err)
	// A trigger has ignored the rest.
	m.unsure = m.unsure || written < int64(len(r.rows))
}

func (m *merge) appendRest(batch *record.Batch, settled []bool) {
	var rows []int
	for row, done := range settled {
		if done {
			continue
		}
		if _, only := slices.BinarySearch(m.updateOnly, batch.Lines[row]); only {
			m.keptOut++
		} else {
			rows = append(rows, row)
		}
	}
	if len(rows) > 0 {
		m.insert(m.pick(batch, batch.Vectors, rows))
	}
}

// pick copies some rows of some of a batch's vectors. The result is valid until the next call.
func (m *merge) pick(batch *record.Batch, vectors []record.Vector, rows []int) *record.Batch {
	picked := &m.picked
	picked.Reset()
	picked.Data = batch.Data
	for _, row := range rows {
		picked.Lines = append(picked.Lines, batch.Lines[row])
	}
	for _, vector := range vectors {
		cells := picked.Vectors[picked.AddVector(vector.Field)].Cells
		for i, row := range rows {
			cells[i] = vector.Cells[row]
		}
	}
	return picked
}

// finish counts what became of the rows, and deletes the absent ones if the plan asks for that.
func (m *merge) finish() {
	m.close()
	counts := &m.entry.Counts
	counts.Supersede(m.superseded)
	counts.SkipSeen(m.keptOut)
	if m.kept == keptRows {
		counts.Changed = m.countChanged()
	}
	counts.Unchanged = counts.Loaded - m.inserted - counts.Changed
	if m.deletesAbsent {
		m.deleteAbsent(m.matched)
	}
	if m.kept == keptRows && counts.Changed+counts.Deleted == 0 {
		m.exec("DROP TABLE " + m.keptSQL())
		m.usedBefore -= m.entry.KeptBytes
		m.kept, m.entry.KeptBytes = "", 0
	}
}

// countChanged counts the keys whose rows differ from what they were.
func (m *merge) countChanged() int64 {
	if m.unsure {
		// A kept row lacks the columns that the load has added, which were null.
		var now, then []string
		stored := positions(m.before.Columns)
		for _, column := range m.table.Columns {
			was := "NULL"
			if _, ok := stored[column.Name]; ok {
				was = "k." + sqlite.Quote(column.Name)
			}
			now, then = append(now, "t."+sqlite.Quote(column.Name)), append(then, was)
		}
		m.exec(fmt.Sprintf("DELETE FROM %s AS k WHERE (SELECT (%s) IS (%s) FROM %s t WHERE t._rowid_ = k._rowid_)",
			m.keptSQL(), strings.Join(then, ", "), strings.Join(now, ", "), m.targetSQL()))
	}
	if m.twins {
		return m.number(fmt.Sprintf("SELECT count(*) FROM (SELECT DISTINCT %s FROM %s)", sqlite.Quote(m.plan.MergeKeys...), m.keptSQL()))
	}
	return m.number("SELECT count(*) FROM " + m.keptSQL())
}

func (c *change) keptSQL() string { return "main." + keptName(c.entry.ID) }

// keepRows keeps for undo, whole, the rows that a FROM clause has as t. One that is kept already stays as it was.
func (c *change) keepRows(from string, args ...any) {
	columns := record.ColumnNames(c.before.Columns)
	used := c.usedSpace()
	if c.kept == "" {
		c.kept = keptRows
		c.exec(fmt.Sprintf("CREATE TABLE %s (_rowid_ INTEGER PRIMARY KEY, %s)", c.keptSQL(), sqlite.Quote(columns...)))
	}
	c.exec(fmt.Sprintf("INSERT OR IGNORE INTO %s SELECT t._rowid_, %s FROM %s", c.keptSQL(), qualified("t", columns), from), args...)
	grown := c.usedSpace() - used
	c.entry.KeptBytes += grown
	c.usedBefore += grown
}

// qualified lists columns of the table that a query calls alias.
func qualified(alias string, columns []string) string {
	names := make([]string, len(columns))
	for i, name := range columns {
		names[i] = alias + "." + sqlite.Quote(name)
	}
	return strings.Join(names, ", ")
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
