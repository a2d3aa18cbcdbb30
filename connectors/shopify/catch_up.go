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
// either. Every incremental source therefore catches up now and then.
const (
	// defaultCatchUp is short, since reading all orders may take hours.
	defaultCatchUp = "7d"

	// readFromKey keeps where the source began, which no run goes behind.
	readFromKey = "read_from"
)

var incrementalOptions = append(window.Options(defaultLookback), window.CatchUpField(defaultCatchUp))

// bringsEdits reports a merge whose runs keep its rows current.
func (t *table) bringsEdits() bool {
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

// planCatchUp has a merge that brings edits go back to where it began, except for orders and checkouts.
func (t *table) planCatchUp() {
	if !window.CatchesUp(t.run) || t.run.Backfill != nil || t.run.Sample > 0 {
		return
	}
	if t.bringsEdits() && !t.isSale() {
		t.searched.Start = t.readFrom()
		t.kept.Start = window.Earlier(t.kept.Start, t.searched.Start)
	}
	t.run.Logf("This run reads %s further back, as one does each day, for changes that Shopify showed late or did not date", t.name)
}

// widenOverlap has the table remember every row that a merge which brings edits may read again.
func (t *table) widenOverlap(overlap *connectors.Overlap) {
	if !t.bringsEdits() {
		return
	}
	overlap.ForGood, overlap.From = true, record.MarkOf(t.kept.Start)
	if t.run.Backfill != nil {
		// A backfill takes its rows for new, which restores those that were deleted.
		overlap.From = record.LastMark
	} else if t.followsEdits() {
		// Any run may then bring any row, so each is known by its values too.
		overlap.Remember = record.MarkOf(t.createdFrom)
	}
}

func (t *table) recordCatchUp(next record.Cursor) {
	if next != nil && t.bringsEdits() {
		next[readFromKey] = window.Format(t.readFrom())
	}
	window.NoteCatchUp(t.run, next, t.written)
}
