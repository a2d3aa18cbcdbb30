package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

// Load is an open transaction that fills a table. Nobody sees any of it before
// Commit. After an error, other than an InexactError, it can only be rolled back.
type Load struct {
	*change
	plan   Plan
	start  Table
	intake intake
	// columns are those of the last Write, and inserter fills them.
	columns  []record.Column
	inserter *sqlite.Batcher
	// arrived has the columns of every Write.
	arrived map[string]bool
	// written counts the rows that the load was given, inserted those that it
	// appended, and ignored those that a trigger kept it from appending.
	written, inserted, ignored int64
	order                      timeOrder
	// rootPages has those of the indexes that were looked up. The table is built by then.
	rootPages map[string]int64

	// merge is set while rows are merged into a table that exists in the file.
	merge *merge
	// updateOnly is that of the last Write.
	updateOnly []int64
	// keysRise says that the first key has only risen so far, up to lastKey.
	keysRise      bool
	lastKey       int64
	deletesAbsent bool
}

// Begin starts a load, and creates its table if need be.
func (w *Writer) Begin(ctx context.Context, plan Plan) (*Load, error) {
	if !slices.Contains(record.Modes, plan.Mode) {
		return nil, fault.Field("mode", "%q is not one of %v", plan.Mode, record.Modes)
	}
	if plan.Mode == record.Merge && len(plan.MergeKeys) == 0 {
		return nil, fault.Field("merge_keys", "a merge needs at least one key column")
	}
	if plan.DeleteAbsent && plan.Mode != record.Merge {
		return nil, fault.Field("mode", "only a merge can delete the rows that are absent from its source")
	}
	if plan.DeleteAbsent && w.database.cluster != "" {
		return nil, w.database.needsFile("Following deletions")
	}
	kind := Loaded
	if plan.Rebuild {
		kind = Rebuilt
	}
	c, err := w.begin(ctx, kind, plan.Table)
	if err != nil {
		return nil, err
	}
	c.entry.LoadID, c.entry.JobID, c.entry.Source, c.entry.Mode = plan.LoadID, plan.JobID, plan.Source, plan.Mode
	l := &Load{change: c, plan: plan, arrived: map[string]bool{}, rootPages: map[string]int64{}}
	err = l.run(ctx, func() {
		l.checkPlan()
		l.checkDefinition()
		l.prepare()
	})
	if err != nil {
		l.Rollback()
		return nil, err
	}
	w.load = l
	return l, nil
}

func (l *Load) checkPlan() {
	if l.number("SELECT 1 FROM _sluice_ledger WHERE load_id = ?", l.plan.LoadID) != 0 {
		l.fail(ErrCommitted)
	}
	if l.plan.Source == "" {
		return
	}
	current, err := position(l.conn, l.table.id, l.plan.Source)
	l.fail(err)
	if current.Version != l.plan.CursorVersion {
		l.fail(fault.New(fault.Conflict, "The source's cursor in '%s.%s' changed during this run, so nothing was loaded. Run it again",
			l.database.name, l.plan.Table))
	}
}

func (l *Load) prepare() {
	switch mode := l.plan.Mode; {
	case !l.table.exists():
		l.register(l.plan.Timezone)
		l.build()
	case mode.Replaces():
		if mode != record.Truncate {
			l.table.Columns = []record.Column{timeColumn}
		} else {
			l.requireNoGeneratedColumns()
		}
		l.table.Rows, l.table.Bytes, l.table.Emptied = 0, 0, l.entry.ID
		l.build()
	case len(l.table.Columns) == 1 && l.table.Rows == 0 && l.highestRow() == 0:
		// A table that was created and never filled is as good as new.
		l.build()
	default:
		l.requireOwnRowIDs()
		l.table.LastRow = max(l.table.LastRow, l.highestRow())
		l.order.newest = l.table.NewestTime
	}
	l.order.missesBefore = l.conn.CacheMisses()
	l.intake = l.database.store.receive(l)
	l.start = l.table.public()
}

// Table is the table as the load found it, or as it emptied it.
func (l *Load) Table() Table { return l.start }

// Write adds converted rows, in which batch.Vectors[i] fills columns[i]. It
// first grows the table to fit the columns. updateOnly has, in order, the lines of rows that
// a merge skips if the table lacks their key. Trino adds them, since no row can be removed there.
func (l *Load) Write(ctx context.Context, columns []record.Column, batch *record.Batch, updateOnly ...int64) error {
	l.updateOnly = updateOnly
	var inexact error
	err := l.run(ctx, func() {
		if l.columns == nil || !slices.Equal(columns, l.columns) {
			inexact = l.checkColumns(columns)
			if inexact != nil {
				return
			}
			l.grow(columns)
			l.columns = slices.Clone(columns)
			for _, column := range columns {
				l.arrived[column.Name] = true
			}
			l.intake.use(columns)
		}
		switch {
		case l.err != nil || batch == nil || batch.Len() == 0:
		case len(batch.Vectors) != len(l.columns):
			l.fail(fmt.Errorf("a batch has %d vectors for %d columns", len(batch.Vectors), len(l.columns)))
		default:
			l.take(batch)
		}
	})
	return cmp.Or(err, inexact)
}

func (l *Load) take(batch *record.Batch) {
	if l.plan.Mode == record.Merge {
		l.checkKeys()
	}
	if l.err == nil {
		l.intake.take(batch)
		l.written += int64(batch.Len())
	}
}

// insert appends rows to the table in the file.
func (l *Load) insert(batch *record.Batch) {
	l.order.observe(batch.Vectors[slices.IndexFunc(l.columns, isTime)].Cells)
	l.deferTimeIndex(l.inserted+int64(batch.Len()), l.conn.CacheMisses()-l.order.missesBefore)
	l.packIndexes()
	inserter := l.inserter
	if l.inserted == 0 && l.highestRow() < l.table.LastRow {
		// The first rows are given their ids, from which SQLite counts on.
		batch = numbered(batch, l.table.LastRow+1)
		inserter = l.conn.NewInserter(l.targetSQL(), append(record.ColumnNames(l.columns), naming.RowID))
		defer inserter.Close()
	}
	if l.err != nil {
		return
	}
	inserted, err := inserter.Write(batch)
	l.fail(err)
	l.inserted += inserted
	l.ignored += int64(batch.Len()) - inserted
}

// numbered returns a batch with one more vector, which counts up from first.
func numbered(batch *record.Batch, first int64) *record.Batch {
	ids := make([]record.Cell, batch.Len())
	for i := range ids {
		ids[i] = record.IntCell(first + int64(i))
	}
	longer := *batch
	longer.Vectors = append(slices.Clip(batch.Vectors), record.Vector{Cells: ids})
	return &longer
}

// Commit makes the whole load durable and visible, or none of it.
func (l *Load) Commit(ctx context.Context, outcome Outcome) (Entry, error) {
	defer l.Rollback()
	if err := l.run(ctx, func() { l.finish(outcome) }); err != nil {
		return Entry{}, err
	}
	l.record()
	if l.err == nil && outcome.Approve != nil {
		l.fail(outcome.Approve(l.entry))
	}
	if err := l.conclude(); err != nil {
		return Entry{}, err
	}
	return l.entry, nil
}

func (l *Load) finish(outcome Outcome) {
	if outcome.Counts.Loaded != l.written {
		l.fail(fmt.Errorf("the load counts %d rows but wrote %d", outcome.Counts.Loaded, l.written))
	}
	l.entry.Counts, l.entry.Cursor, l.rememberFrom = outcome.Counts, outcome.Cursor, outcome.RememberFrom
	l.entry.Counts.Ignore(l.ignored)
	l.entry.Facts.Read = outcome.Read
	l.deletesAbsent = l.plan.DeleteAbsent && !outcome.Incomplete
	if l.plan.Mode == record.ReplaceOnNewData && l.written == 0 && l.before.exists() {
		l.discardBuilt()
	} else {
		l.finishRows()
	}
	l.finishDefinition()
	l.noteFilled(outcome)
	if outcome.RenewsSeen {
		l.renewSeen()
	}
	for _, file := range outcome.Files {
		l.exec("INSERT INTO _sluice_files VALUES (?, ?, ?, ?, ?, ?, ?)",
			l.table.id, l.entry.ID, file.Name, file.Size, file.Hash[:], file.Version, file.SetAside)
	}
	l.checkSpace()
}

// discardBuilt leaves the table as it was, in place of the one that the load has built.
func (l *Load) discardBuilt() {
	l.exec("DROP TABLE " + unpublished)
	l.table, l.target = l.before, l.before.name
	l.usedBefore = l.usedSpace() - l.table.Bytes
}

func (l *Load) finishRows() {
	if l.plan.Mode == record.Merge {
		l.intake.finishMerge()
	}
	if l.table.Settings.FixedSchema {
		unfilled, _ := compareColumns(l.table.Columns, l.before.Columns)
		l.addColumns(unfilled)
	}
	if l.target == unpublished && l.before.exists() && !l.redefines() && l.intake.builtTheSame() {
		emptied, columns := l.table.Emptied, l.table.Columns
		l.discardBuilt()
		// The table holds the rows of this load's files, and of no others.
		l.table.Emptied, l.table.Columns = emptied, columns
		l.entry.Counts.Unchanged = l.entry.Counts.Loaded
		return
	}
	l.restoreTimeIndex()
	if l.inserted > 0 {
		l.undo.FirstRow, l.undo.LastRow = l.table.LastRow+1, l.highestRow()
		l.table.LastRow = l.undo.LastRow
		l.table.Rows += l.inserted
	}
	if l.target == unpublished {
		l.publish()
	}
	l.entry.Added, l.entry.Widened = compareColumns(l.start.Columns, l.table.Columns)
}

// isDefaultTime is the condition that a time only stands in for a missing one.
func (l *Load) isDefaultTime(time string) string {
	if l.plan.DefaultTime.IsZero() {
		return "0"
	}
	return fmt.Sprintf("%s = %d", time, l.plan.DefaultTime.Unix())
}

// checkSpace refuses a commit whose log could not be copied into the file. The
// log would then fill the disk, and even deleting rows would fail.
func (l *Load) checkSpace() {
	d := l.database
	growth := l.number("PRAGMA main.page_count")*pageSize - fileSize(d.path)
	// What is not in the log yet is still in the cache, and is written twice.
	needed := growth + max(growth-fileSize(d.path+walSuffix), 0)
	free, err := d.storage.freeSpace(d.storage.dir)
	l.fail(err)
	if free < needed {
		l.fail(d.diskFull())
	}
}

// Rollback leaves everything as it was. It does nothing after Commit.
func (l *Load) Rollback() {
	if l.intake != nil {
		l.intake.close()
	}
	l.close()
}
