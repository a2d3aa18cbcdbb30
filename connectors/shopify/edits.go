package shopify

import (
	"maps"

	"sluice/connectors"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

// A merge without an incremental_field selects rows by their creation, as
// created_at does, and then keeps them current by searching for changes.

// createdFromKey keeps table.createdFrom in a cursor, since a workflow may give another from_date to each run.
const createdFromKey = "created_from"

// mergesChanges reports whether the run is one of a series, and reading a row again does no harm.
func (t *table) mergesChanges() bool {
	return t.run.Merges && t.run.Options.Bool(connectors.Incremental)
}

// planEdits has the runs after the first look for changes to all rows so far.
func (t *table) planEdits() {
	// Metafields always name their time, as date_type.
	if !t.mergesChanges() || t.isMetafields() || t.run.Options["incremental_field"] != "" {
		return
	}
	if window.FromARun(t.run.Cursor) && t.run.Cursor[createdFromKey] == "" {
		t.run.Log(fault.Notef("This source goes by created_at, since its cursor is from other settings or an earlier version. Edits do not arrive until it starts over").
			WithRemedy(fault.Choose("Choose the time to follow", "in.incremental_field")))
		return
	}
	t.createdFrom = t.run.Options.Time("from_date", t.run.Start)
	if stored := window.CursorTime(t.run.Cursor, createdFromKey); !stored.IsZero() {
		t.createdFrom = window.Earlier(t.createdFrom, stored)
	}
	if t.run.Backfill != nil || window.Position(t.run.Cursor).IsZero() {
		return
	}
	// A cursor that was set by hand may lie before from_date.
	t.createdFrom = window.Earlier(t.createdFrom, t.window.Start)
	t.kept.Start, t.searchedBy = t.createdFrom, byChange
}

func (t *table) followsEdits() bool { return !t.createdFrom.IsZero() }

func (t *table) recordEdits(next record.Cursor) {
	if next != nil && t.followsEdits() {
		next[createdFromKey] = window.Format(t.createdFrom)
	}
}

// cursorAfterBackfill has later runs keep a backfill's rows current too, or returns nil to leave the cursor.
// It cannot do that across a gap, from which the edited rows alone would then arrive.
func (t *table) cursorAfterBackfill() record.Cursor {
	if !t.followsEdits() || !t.window.Start.Before(t.createdFrom) {
		return nil
	}
	if t.window.End.Before(t.createdFrom) || !window.FromARun(t.run.Cursor) {
		t.run.Flagf("Later runs bring edits only to the rows created since %s, so the earlier rows of this backfill will not be kept current", window.Format(t.createdFrom))
		return nil
	}
	next := maps.Clone(t.run.Cursor)
	next[createdFromKey] = window.Format(t.window.Start)
	next[readFromKey] = window.Format(t.readFrom())
	return next
}
