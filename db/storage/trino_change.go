package storage

import (
	"slices"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/trino"
)

// account plans the step that does in Trino what a change did to the file's empty table.
func (s *trinoStore) account(c *change) {
	if c.err != nil {
		return
	}
	switch c.entry.Change {
	case CursorSet:
	case Configured:
		s.checkSettings(c)
	case Altered:
		s.checkReshape(c)
		planWrite(c)
	case Loaded, Rebuilt, Created:
		planWrite(c)
	case Renamed:
		s.planRename(c, c.before.name, c.table.name)
	case Deleted:
		s.planRename(c, c.before.name, keptName(c.entry.ID))
	case Reversed:
		s.planUndo(c)
	default:
		c.fail(s.needsFile("A change of this kind (" + string(c.entry.Change) + ")"))
	}
}

func (s *trinoStore) checkSettings(c *change) {
	if c.table.Settings.ExpireDays != 0 {
		c.fail(s.needsFile("Expiring rows"))
	}
}

func (s *trinoStore) planRename(c *change, from, to string) {
	if c.publication.step != nil {
		c.fail(s.needsFile("Renaming a table over another"))
	}
	c.publication.step = new(c.publication.schema.PlanRename(from, to))
}

// checkReshape admits what Trino does with exactly SQLite's result.
func (s *trinoStore) checkReshape(c *change) {
	if c.before.Rows == 0 {
		return
	}
	removed, changed := compareColumns(c.table.Columns, c.before.Columns)
	if len(removed) > 0 {
		c.fail(s.needsFile("Renaming or removing a column of a table with rows"))
	}
	now := positions(c.table.Columns)
	for _, earlier := range changed {
		switch from, to := earlier.Type, c.table.Columns[now[earlier.Name]].Type; {
		case from == record.Untyped, to == record.String && from != record.Double:
		case from != record.Long || to != record.Double:
			c.fail(s.needsFile("Changing a " + string(from) + " column to " + string(to)))
		case !keptExactAsDouble(c, earlier.Name):
			c.fail(fault.New(fault.Invalid, "The %w. Change it to string instead", &InexactError{earlier.Name}))
		}
	}
}

// keepsRows reports whether rows from before the change stay.
func (c *change) keepsRows() bool { return c.before.exists() && c.table.Emptied != c.entry.ID }

func keptExactAsDouble(c *change, column string) bool {
	i, known := positions(c.before.Columns)[column]
	if c.err != nil || !c.keepsRows() || !known || c.before.Columns[i].Type != record.Long {
		return true
	}
	exact, err := c.publication.schema.ExactAsDouble(c.ctx, c.before.name, column)
	c.fail(err)
	return exact
}

func planWrite(c *change) {
	p := c.publication
	w := p.write
	w.Table, w.Before, w.After = c.table.name, c.before.Columns, c.table.Columns
	if c.err != nil || c.keepsRows() && c.entry.Counts.Loaded == 0 && slices.Equal(w.Before, w.After) {
		return
	}
	if c.before.exists() {
		followSnapshot(c)
	}
	w.Snapshot = c.before.Snapshot
	if c.keepsRows() {
		w.Kept = trino.Totals{Rows: c.before.Rows, Bytes: c.before.Bytes, NewestTime: c.before.NewestTime}
	}
	if c.err != nil {
		return
	}
	step, f, err := p.schema.Plan(c.ctx, w)
	c.fail(err)
	counts := &c.entry.Counts
	counts.Supersede(f.Superseded)
	counts.Changed, counts.Unchanged = f.Changed, f.Matched-f.Changed
	if c.keepsRows() && counts.Loaded == counts.Unchanged && sameShape(w.Before, w.After) {
		c.table.Snapshot, c.table.Rows = c.before.Snapshot, c.before.Rows
		return
	}
	p.step, c.table.Rows, c.table.Bytes, c.table.NewestTime = &step, f.Rows, f.Bytes, f.NewestTime
}

// followSnapshot takes in what others have done to the table, such as compacting
// it or deleting rows. Undo must not go back past that.
func followSnapshot(c *change) {
	schema, t := c.publication.schema, &c.before
	current, err := schema.Snapshot(c.ctx, t.name)
	c.fail(err)
	if err != nil || current == t.Snapshot {
		return
	}
	rows, err := schema.Count(c.ctx, t.name)
	c.fail(err)
	if rows > t.Rows && c.keepsRows() {
		c.fail(fault.New(fault.Conflict, "Table '%s.%s' has %d rows in Trino, but its ledger knows of %d, so a load could double some. "+
			"Another program added rows, or an older backup was restored. Roll the table back to snapshot %d in Trino, or replace it",
			c.database.name, t.name, rows, t.Rows, t.Snapshot))
	}
	t.Snapshot, t.Rows = current, rows
	c.finalizeThrough(t.id, c.entry.ID)
}

func (s *trinoStore) planUndo(c *change) {
	p, r := c.publication, c.reversed
	earlier := r.undo.Before
	if !r.RemovesTable {
		c.table.Rows, c.table.Bytes, c.table.NewestTime = earlier.Rows, earlier.Bytes, earlier.NewestTime
	}
	if r.Change == Deleted {
		s.planRename(c, keptName(r.ID), c.table.name)
		return
	}
	if r.Change == CursorSet {
		return
	}
	current, err := p.schema.Snapshot(c.ctx, c.before.name)
	c.fail(err)
	if current != c.before.Snapshot {
		c.fail(fault.New(fault.Conflict, "This change can no longer be undone: another program has changed or compacted the table in Trino since"))
	}
	switch {
	case c.err != nil:
	case r.RemovesTable:
		// The file has no kept table of this name, so the sweep drops it.
		s.nextSweep = time.Time{}
		s.planRename(c, c.before.name, keptName(c.entry.ID))
	default:
		added, _ := compareColumns(c.table.Columns, c.before.Columns)
		step, err := p.schema.PlanReturn(c.ctx, c.table.name, current, earlier.Snapshot, c.table.Columns, record.ColumnNames(added))
		c.fail(err)
		p.step = &step
	}
}
