package window

import (
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/record"
)

const catchUpOption = "catch_up"

// CatchUpField declares how far a run reads back now and then. A source without it never does.
func CatchUpField(shownWhen ...option.Condition) option.Field {
	return option.Field{
		Name: catchUpOption, Label: "Daily Catch-Up", Kind: option.Duration, Default: "30d", Advanced: true, Tuning: true,
		ShownWhen: append([]option.Condition{option.When(connectors.Incremental, "true")}, shownWhen...),
		Help:      "How far one run a day reads back, for records that appear later than the lookback.",
	}
}

// CatchUpIsDue reports whether a run should read far behind its cursor.
func CatchUpIsDue(run *connectors.Run) bool {
	due := cursorTime(run.Cursor, record.CursorCatchUp)
	return !due.IsZero() && !run.Start.Before(due)
}

// NoteCatchUp keeps in the next cursor, if there is one, when to catch up. records is how many this run has read.
// The pause is a day, or a day for each million records, which bounds the cost.
func NoteCatchUp(run *connectors.Run, next record.Cursor, records int64) {
	if next == nil {
		return
	}
	due := run.Cursor[record.CursorCatchUp]
	if due == "" || CatchUpIsDue(run) {
		days := max(int(records/1_000_000), 1)
		due = run.Start.UTC().AddDate(0, 0, days).Format(time.RFC3339)
	}
	next[record.CursorCatchUp] = due
}
