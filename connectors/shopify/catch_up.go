package shopify

import (
	"time"

	"sluice/connectors"
	"sluice/connectors/window"
	"sluice/db/record"
)

// Shopify's search may show a change later than the lookback allows, and a change to
// a nested object need not mark its parent as changed. Its counts come from the same
// search, and an edit takes a record out of an earlier range, so they cannot reveal
// either. A merge that follows changes therefore catches up now and then.
const (
	// salesCatchUp is how far back it reads orders and checkouts, since all of them may take hours.
	salesCatchUp = 7 * 24 * time.Hour

	// readFromKey keeps where the source began, which no run goes behind.
	readFromKey = "read_from"
)

func (t *table) catchesUp() bool {
	return t.followsEdits() || t.mergesChanges() && t.followed == byChange
}

func (t *table) readFrom() time.Time {
	stored := window.CursorTime(t.run.Cursor, readFromKey)
	// A cursor that was set by hand has no catch-up planned, and begins anew.
	if stored.IsZero() || t.run.Cursor[record.CursorCatchUp] == "" {
		return t.window.Start
	}
	return window.Earlier(stored, t.window.Start)
}

func (t *table) catchesUpNow() bool {
	return t.catchesUp() && window.CatchUpIsDue(t.run) && t.run.Backfill == nil && t.run.Sample == 0
}

// planCatchUp widens the search of a run that is due to read further back.
func (t *table) planCatchUp() {
	if !t.catchesUpNow() {
		return
	}
	t.searched.Start = t.readFrom()
	if t.isSale() {
		t.searched.Start = window.Later(t.searched.Start, t.window.Start.Add(-salesCatchUp))
	}
	t.kept.Start = window.Earlier(t.kept.Start, t.searched.Start)
	t.run.Logf("This run reads %s further back, as one does each day, for changes that Shopify showed late or did not date", t.name)
}

// widenOverlap has the table remember all the rows that a catch-up reads again.
func (t *table) widenOverlap(overlap *connectors.Overlap) {
	if !t.catchesUp() {
		return
	}
	overlap.ForGood, overlap.CatchesUp = true, t.catchesUpNow()
	if t.run.Backfill != nil {
		// A backfill loads old rows as if they were new, which restores those that were deleted.
		overlap.From = max(overlap.From, overlap.Remember)
		return
	}
	overlap.From = record.MarkOf(t.kept.Start)
	// Any run may then bring any row, so each is known by its values too.
	if t.followsEdits() {
		overlap.Remember = record.MarkOf(t.createdFrom)
	}
}

func (t *table) recordCatchUp(next record.Cursor) {
	if next == nil || !t.catchesUp() {
		return
	}
	next[readFromKey] = window.Format(t.readFrom())
	window.NoteCatchUp(t.run, next, t.written)
}
