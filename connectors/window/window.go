// Package window is incremental loading by time, shared by every connector
// that reads a range of it.
package window

import (
	"slices"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	lookbackOption = "lookback"
	// positionKey is the end of what has been read.
	positionKey = record.CursorPosition
	// floorKey is how far back identities were remembered. Reading from before
	// it, after lookback was raised, would load rows twice.
	floorKey = record.CursorOverlap
	// knownByKey is the knownBy of the run that remembered them.
	knownByKey = "known_by"
)

// Options declares incremental and lookback, shown under the given conditions.
func Options(lookback string, shownWhen ...option.Condition) option.Set {
	return option.Set{{
		Name: connectors.Incremental, Label: "Incremental Loading", Kind: option.Bool, ShownWhen: shownWhen,
		Help: "After the first run, load only what is new since the last successful one.",
	}, {
		Name: lookbackOption, Label: "Lookback", Kind: option.Duration, Default: lookback, Advanced: true, Tuning: true,
		ShownWhen: append([]option.Condition{option.When(connectors.Incremental, "true")}, shownWhen...),
		Help:      "How far each run reads behind the last one, for records that appear late. None is loaded twice.",
	}}
}

// Position returns how far a cursor has come, or zero if it is not a window's.
func Position(cursor record.Cursor) time.Time { return CursorTime(cursor, positionKey) }

// FromARun reports whether a cursor was stored by a run, and not written by hand.
func FromARun(cursor record.Cursor) bool { return cursor[knownByKey] != "" }

// Plan returns the range that a run reads: a backfill's; else, once there is a
// cursor, from the lookback or a catch-up before it to the present; else the configured one.
// knownBy spells the options that decide a record's identity.
func Plan(run *connectors.Run, knownBy string, configured record.Range) record.Range {
	present := run.Start.UTC().Truncate(time.Second)
	position := Position(run.Cursor)
	planned := configured
	switch {
	case run.Backfill != nil:
		planned = *run.Backfill
	case run.Options.Bool(connectors.Incremental) && !position.IsZero():
		start := position.Add(-run.Options.Duration(lookbackOption))
		if CatchUpIsDue(run) {
			start = furthestBack(run, position)
		}
		planned = record.Range{Start: Later(start, floor(run.Cursor, knownBy)), End: present}
	}
	// A cursor must never pass the present, or records yet to come would be missed.
	if planned.End.After(present) {
		planned.End = present
	}
	if planned.Start.After(planned.End) {
		planned.Start = planned.End
	}
	return planned
}

// Result reports a range as read. For an incremental source it moves the cursor
// and describes the overlap, whose Key and Field are key and timeField.
func Result(run *connectors.Run, knownBy string, read record.Range, timeField string, key ...string) connectors.Result {
	result := connectors.Result{Window: &read}
	if !run.Options.Bool(connectors.Incremental) {
		return result
	}
	result.Overlap = &connectors.Overlap{Key: key, Field: timeField, From: record.MarkOf(read.Start), Position: record.MarkOf(Position(run.Cursor))}
	if run.Backfill != nil {
		result.Overlap.Remember = record.MarkOf(floor(run.Cursor, knownBy))
		return result
	}
	// A clock that was set back does not take the cursor with it.
	position := Later(read.End, Position(run.Cursor))
	remember := Later(furthestBack(run, position), floor(run.Cursor, knownBy))
	// Earlier runs have remembered more than this one reads only if they planned to catch up.
	if run.Cursor[record.CursorCatchUp] == "" {
		remember = Later(remember, read.Start)
	}
	result.Overlap.Remember = record.MarkOf(remember)
	if CatchesUp(run) {
		result.Overlap.CatchesUp, result.Overlap.WithoutCatchUp = true, []fault.Remedy{noCatchUp}
	}
	result.Cursor = record.Cursor{
		positionKey: Format(position),
		floorKey:    Format(remember),
		knownByKey:  knownBy,
	}
	return result
}

// furthestBack is where the run starts that reads the furthest behind a position.
func furthestBack(run *connectors.Run, position time.Time) time.Time {
	lookback, catchUp := run.Options.Duration(lookbackOption), run.Options.Duration(catchUpOption)
	if catchUp <= lookback {
		return position.Add(-lookback)
	}
	return position.Add(-catchUp).Truncate(24 * time.Hour)
}

// floor is the earliest time whose loaded records a run would recognise. After
// an edit that changes their identities, it recognises none.
func floor(cursor record.Cursor, knownBy string) time.Time {
	if was, ok := cursor[knownByKey]; ok && was != knownBy {
		return Position(cursor)
	}
	return CursorTime(cursor, floorKey)
}

// CursorTime returns the time that a cursor keeps under a key, or zero.
func CursorTime(cursor record.Cursor, key string) time.Time {
	t, _ := option.ParseTime(cursor[key])
	return t
}

// Format spells a time for a cursor.
func Format(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }

// Earlier returns the earlier of two times.
func Earlier(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }

// Later returns the later of two times.
func Later(a, b time.Time) time.Time { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }
