package window

import (
	"errors"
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
func CatchUpIsDue(run *connectors.Run) bool {
	due := CursorTime(run.Cursor, record.CursorCatchUp)
	return !due.IsZero() && !run.Start.Before(due)
}

// CatchesUp reports whether a catch-up is due, and the source's CatchUpField lets it read further back than any run does.
func CatchesUp(run *connectors.Run) bool {
	return CatchUpIsDue(run) && run.Options.Duration(catchUpOption) > run.Options.Duration(lookbackOption)
}

// ExplainFailure is FailedCatchUp for a source with a CatchUpField, if its run was to catch up.
func ExplainFailure(run *connectors.Run, err error) error {
	if !CatchesUp(run) || run.Backfill != nil {
		return err
	}
	return FailedCatchUp(err, fault.Choose("Catch up less far", "in."+catchUpOption), noCatchUp)
}

// FailedCatchUp adds the ways on to an error that may come of reading so far back, as when a service refuses a long range.
func FailedCatchUp(err error, remedies ...fault.Remedy) error {
	kind := fault.KindOf(err)
	if kind != fault.Invalid && kind != fault.TooLarge && kind != fault.Temporary {
		return err
	}
	hint := fault.New(kind, "This run read further back than others, to catch up with late records").WithRemedy(remedies...)
	return errors.Join(err, hint)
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
