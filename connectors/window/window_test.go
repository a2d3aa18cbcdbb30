package window_test

import (
	"fmt"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/window"
	"sluice/db/record"
)

func at(hour int) time.Time { return time.Date(2026, 11, 4, hour, 0, 0, 0, time.UTC) }

func hours(start, end int) record.Range { return record.Range{Start: at(start), End: at(end)} }

func cursor(position, floor int) record.Cursor {
	return record.Cursor{"position": at(position).Format(time.RFC3339), "overlap_from": at(floor).Format(time.RFC3339), "known_by": "id"}
}

func TestIncrementalRuns(t *testing.T) {
	for name, test := range map[string]struct {
		lookback   string
		now        int
		cursor     record.Cursor
		configured record.Range
		read       record.Range
		next       record.Cursor
	}{
		"the first run reads the configured range":      {"2h", 12, nil, hours(1, 8), hours(1, 8), cursor(8, 6)},
		"the cursor never passes the present":           {"2h", 12, nil, hours(1, 20), hours(1, 12), cursor(12, 10)},
		"the lookback never passes the start":           {"9h", 12, nil, hours(7, 8), hours(7, 8), cursor(8, 7)},
		"an empty cursor is none":                       {"9h", 12, record.Cursor{}, hours(7, 8), hours(7, 8), cursor(8, 7)},
		"a later run goes on to the present":            {"2h", 20, cursor(8, 6), hours(1, 8), hours(6, 20), cursor(20, 18)},
		"a raised lookback stops at what is remembered": {"9h", 9, cursor(8, 6), hours(1, 8), hours(6, 9), cursor(9, 6)},
		"a lowered lookback applies at once":            {"1h", 9, cursor(8, 6), hours(1, 8), hours(7, 9), cursor(9, 8)},
		"a clock set back leaves the cursor":            {"2h", 3, cursor(8, 6), hours(1, 8), hours(3, 3), cursor(8, 6)},
	} {
		t.Run(name, func(t *testing.T) {
			run := &connectors.Run{
				Options: option.Values{"incremental": "true", "lookback": test.lookback},
				Start:   at(test.now).Add(time.Millisecond), Cursor: test.cursor,
			}
			read := window.Plan(run, "id", test.configured)
			result := window.Result(run, "id", read, "updated_at", "id")
			remember, _ := option.ParseTime(test.next["overlap_from"])
			want := connectors.Overlap{Key: []string{"id"}, Field: "updated_at", From: record.MarkOf(test.read.Start), Remember: record.MarkOf(remember)}
			position, _ := option.ParseTime(test.cursor["position"])
			want.Position = record.MarkOf(position)
			if got, want := fmt.Sprint(result.Window, result.Cursor, *result.Overlap), fmt.Sprint(test.read, test.next, want); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestRecordsKnownInAnotherWayAreNotReadAgain(t *testing.T) {
	run := &connectors.Run{Options: option.Values{"incremental": "true", "lookback": "4h"}, Start: at(9), Cursor: cursor(8, 4)}
	for range 2 {
		read := window.Plan(run, "email", hours(1, 8))
		if read != hours(8, 9) {
			t.Errorf("from the cursor %v, the run reads %v", run.Cursor, read)
		}
		run.Cursor = window.Result(run, "email", read, "at").Cursor
	}
}

func TestFullLoadIgnoresTheCursor(t *testing.T) {
	run := &connectors.Run{Start: at(12), Cursor: cursor(8, 6)}
	result := window.Result(run, "id", window.Plan(run, "id", hours(1, 4)), "at")
	if *result.Window != hours(1, 4) || result.Cursor != nil || result.Overlap != nil {
		t.Errorf("got %+v", result)
	}
}

func TestBackfillKeepsTheCursorAndWhatIsRemembered(t *testing.T) {
	backfill := hours(2, 7)
	run := &connectors.Run{Options: option.Values{"incremental": "true"}, Start: at(12), Cursor: cursor(8, 6), Backfill: &backfill}
	result := window.Result(run, "id", window.Plan(run, "id", hours(5, 8)), "at")
	if *result.Window != backfill || result.Cursor != nil || result.Overlap.Remember != record.MarkOf(at(6)) {
		t.Errorf("got %+v, %+v", result, result.Overlap)
	}
}

func TestLookbackAppliesOnlyToIncrementalSources(t *testing.T) {
	for incremental, want := range map[string]string{"true": "24h", "false": ""} {
		got, err := window.Options("24h").Resolve(option.Values{"incremental": incremental})
		if err != nil || got["lookback"] != want {
			t.Errorf("incremental %s: got %v, %v", incremental, got, err)
		}
	}
}
