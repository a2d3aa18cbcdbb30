package window

import (
	"maps"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

const catchUpOption = "catch_up"

var noCatchUp = fault.Set("Leave late records out", "in."+catchUpOption, "0s")

// CatchUpField declares how far a run reads back now and then. A source without it never does.
func CatchUpField(reach string, shownWhen ...option.Condition) option.Field {
	return option.Field{
		Name: catchUpOption, Label: "Daily Catch-Up", Kind: option.Duration, Default: reach, Advanced: true, Tuning: true,
		ShownWhen: append([]option.Condition{option.When(connectors.Incremental, "true")}, shownWhen...),
		Help:      "How far one run a day reads back, for records that appear later than the lookback.",
	}
}

// CatchUpIsDue reports whether a run should read far behind its cursor.
func CatchUpIsDue(run *connectors.Run) bool { return IsDue(run.Cursor, run.Start) }

// CatchesUp reports whether a catch-up is due, and the source's CatchUpField lets it read further back than any run does.
func CatchesUp(run *connectors.Run) bool {
	return CatchUpIsDue(run) && run.Options.Duration(catchUpOption) > run.Options.Duration(lookbackOption)
}

// IsDue reports whether the time has come for a cursor's catch-up.
func IsDue(cursor record.Cursor, now time.Time) bool {
	due := CursorTime(cursor, record.CursorCatchUp)
	return !due.IsZero() && !now.Before(due)
}

// PutOff returns a cursor whose catch-up is due a day from now.
func PutOff(cursor record.Cursor, now time.Time) record.Cursor {
	cursor = maps.Clone(cursor)
	cursor[record.CursorCatchUp] = daysAfter(now, 1)
	return cursor
}

func daysAfter(now time.Time, days int) string {
	return now.UTC().AddDate(0, 0, days).Format(time.RFC3339)
}

// NoteCatchUp keeps in the next cursor, if there is one, when to catch up. records is how many this run has read.
// The pause is a day, or a day for each million records, which bounds the cost.
func NoteCatchUp(run *connectors.Run, next record.Cursor, records int64) {
	if next == nil {
		return
	}
	due := run.Cursor[record.CursorCatchUp]
	if due == "" || CatchUpIsDue(run) {
		due = daysAfter(run.Start, max(int(records/1_000_000), 1))
	}
	next[record.CursorCatchUp] = due
}
