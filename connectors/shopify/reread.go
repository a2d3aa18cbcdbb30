package shopify

import (
	"time"

	"sluice/connectors/option"
	"sluice/db/record"
)

// Shopify's search may show a change later than the lookback allows, and a change to
// a nested object need not mark its parent as changed. Its counts come from the same
// search, and an edit takes a record out of an earlier range, so they cannot reveal
// either. A merge that follows changes therefore reads further back now and then.
const (
	rereadEvery = 24 * time.Hour
	// salesRereadSpan is how far back it reads orders and checkouts, since all of them may take hours.
	salesRereadSpan = 7 * 24 * time.Hour

	// rereadKey keeps in a cursor when that is next due.
	rereadKey = "reread_after"
	// readFromKey keeps where the source began, which no run goes behind.
	readFromKey = "read_from"
)

func (t *table) rereads() bool {
	return t.followsEdits() || t.mergesChanges() && t.followed == byChange
}

func (t *table) rereadIsDue() bool {
	due, err := option.ParseTime(t.run.Cursor[rereadKey])
	return err == nil && !t.run.Start.Before(due)
}

func (t *table) readFrom() time.Time {
	stored, err := option.ParseTime(t.run.Cursor[readFromKey])
	if err != nil {
		return t.window.Start
	}
	return earlier(stored, t.window.Start)
}

// planReread widens the search of a run that is due to read further back.
func (t *table) planReread() {
	if !t.rereads() || !t.rereadIsDue() || t.run.Backfill != nil || t.run.Sample > 0 {
		return
	}
	t.searched.Start = t.readFrom()
	if recent := t.window.Start.Add(-salesRereadSpan); t.isSale() && recent.After(t.searched.Start) {
		t.searched.Start = recent
	}
	t.kept.Start = earlier(t.kept.Start, t.searched.Start)
	t.run.Logf("This run reads %s further back, as one does each day, for changes that Shopify showed late or did not date", t.name)
}

func (t *table) recordReread(next record.Cursor) {
	if next == nil || !t.rereads() {
		return
	}
	next[readFromKey] = cursorTime(t.readFrom())
	next[rereadKey] = t.run.Cursor[rereadKey]
	if next[rereadKey] == "" || t.rereadIsDue() {
		next[rereadKey] = cursorTime(t.run.Start.Add(rereadEvery).Truncate(time.Minute))
	}
}
