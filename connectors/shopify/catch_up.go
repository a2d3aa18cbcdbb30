package shopify

import (
	"time"

	"sluice/connectors/option"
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
	stored, err := option.ParseTime(t.run.Cursor[readFromKey])
	// A cursor that was set by hand has no catch-up planned, and begins anew.
	if err != nil || t.run.Cursor[record.CursorCatchUp] == "" {
		return t.window.Start
	}
	return earlier(stored, t.window.Start)
}

// planCatchUp widens the search of a run that is due to read further back.
func (t *table) planCatchUp() {
	if !t.catchesUp() || !window.CatchUpIsDue(t.run) || t.run.Backfill != nil || t.run.Sample > 0 {
		return
	}
	t.searched.Start = t.readFrom()
	if recent := t.window.Start.Add(-salesCatchUp); t.isSale() && recent.After(t.searched.Start) {
		t.searched.Start = recent
	}
	t.kept.Start = earlier(t.kept.Start, t.searched.Start)
	t.run.Logf("This run reads %s further back, as one does each day, for changes that Shopify showed late or did not date", t.name)
}

func (t *table) recordCatchUp(next record.Cursor) {
	if next == nil || !t.catchesUp() {
		return
	}
	next[readFromKey] = cursorTime(t.readFrom())
	window.NoteCatchUp(t.run, next, t.written)
}
