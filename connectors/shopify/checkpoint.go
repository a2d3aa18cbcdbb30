package shopify

import (
	"maps"
	"slices"
	"time"

	"sluice/db/record"
)

// checkpoint holds times and ids, since Shopify's cursors do not last.
type checkpoint struct {
	// Tables describes what is being read. Only the same reading may resume.
	Tables  []string  `json:"tables"`
	Reached time.Time `json:"reached"`
	Taken   []string  `json:"taken"`
	// Rows has how many each table has written.
	Rows []int64 `json:"rows"`
}

// prepareCheckpoints finds where an earlier attempt stopped, or clears the spool
// of it. A fetch has one checkpoint, so only a lone reader takes any.
func prepareCheckpoints(readers []*reader) error {
	if len(readers) == 0 {
		return nil
	}
	first := readers[0]
	var saved checkpoint
	found, err := first.run.Spool.Resume(&saved)
	if err != nil {
		return err
	}
	if len(readers) == 1 {
		first.saved = &checkpoint{}
		for _, t := range first.tables {
			first.saved.Tables = append(first.saved.Tables, t.describe())
		}
		if slices.Equal(saved.Tables, first.saved.Tables) {
			first.saved = &saved
			return nil
		}
	}
	if found {
		return first.run.Spool.Clear()
	}
	return nil
}

// resume takes what an earlier attempt read off the rest of a scan.
func (r *reader) resume(rest *record.Range, taken map[string]bool) {
	if r.saved == nil || r.saved.Reached.IsZero() {
		return
	}
	rest.Start = r.saved.Reached
	for _, id := range r.saved.Taken {
		taken[id] = true
	}
	for i, t := range r.tables {
		t.written = r.saved.Rows[i]
	}
	r.run.Logf("Going on from %s, after %d %s", rest.Start.UTC().Format(time.RFC3339), len(taken), r.noun)
}

// checkpoint saves nothing once a table has failed, or a retry would skip the rows that it missed.
func (r *reader) checkpoint(reached time.Time, taken map[string]bool) error {
	if r.saved == nil || slices.ContainsFunc(r.tables, (*table).failed) {
		return nil
	}
	next := checkpoint{Tables: r.saved.Tables, Reached: reached, Taken: slices.Collect(maps.Keys(taken))}
	for _, t := range r.tables {
		next.Rows = append(next.Rows, t.written)
	}
	return r.run.Spool.Checkpoint(next)
}
