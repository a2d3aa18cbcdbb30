package source

import (
	"cmp"
	"errors"
	"maps"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/load"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
)

// The fields of the fault.Unconfirmed errors that Save returns.
const (
	ConfirmMode   = "confirm_mode"
	ConfirmCursor = "cursor"
)

// confirm returns the questions that a change raises and does not answer.
func confirm(change Edit, checked runner.Checked, previous stored) error {
	// The questions are about the mode that runs will have, which may be unset.
	var position storage.Position
	if previous.placedAs(change) {
		position = previous.position
	}
	change.Config.Out.Mode = checked.Mode(position)
	if change.ID != 0 {
		before := runner.Checked{Config: previous.Config, Connector: checked.Connector, Options: resolved(checked, previous.Config)}
		previous.Config.Out.Mode = before.Mode(previous.position)
	}
	return errors.Join(cmp.Or(confirmSnapshots(change, checked, previous), confirmMode(change, checked, previous)), confirmCursor(change, checked, previous))
}

// confirmSnapshots asks whether a source that reads all there is on each run is meant to keep every reading.
func confirmSnapshots(change Edit, checked runner.Checked, previous stored) error {
	if change.ModeConfirmed || !appendsRecords(change, checked) || !checked.Shape().Whole {
		return nil
	}
	wasIncremental := resolved(checked, previous.Config).Bool(connectors.Incremental)
	if change.ID != 0 && previous.Config.Out.Mode == record.Append && !wasIncremental {
		return nil
	}
	return fault.Field(ConfirmMode, "each run reads all rows and appends them, so a second run doubles them. Choose the mode replace or merge, "+
		"or load incrementally. If each run's rows are meant to be added, confirm this").WithKind(fault.Unconfirmed).WithRemedy(load.AppendEveryRun)
}

// appendsRecords leaves out files, since a load knows them by their content.
func appendsRecords(change Edit, checked runner.Checked) bool {
	out := change.Config.Out
	return cmp.Or(out.Mode, record.Append) == record.Append && !out.Force && !checked.Connector.For(checked.Options).ReadsFiles
}

func confirmMode(change Edit, checked runner.Checked, previous stored) error {
	mode := change.Config.Out.Mode
	wasIncremental := resolved(checked, previous.Config).Bool(connectors.Incremental)
	stopsMerging := previous.resumes(change) && previous.Config.Out.Mode == record.Merge && mode == record.Append
	if stopsMerging && checked.Incremental() && !change.ModeConfirmed {
		return fault.Field(ConfirmMode, "this source has been merging. With append, a record that is edited at the source "+
			"gets a second row beside its old one").WithKind(fault.Unconfirmed)
	}
	unchanged := change.ID != 0 && wasIncremental && previous.Config.Out.Mode == mode
	if !checked.Incremental() || !mode.Replaces() || change.ModeConfirmed || unchanged {
		return nil
	}
	return fault.Field(ConfirmMode, "this source is incremental, so with %s the table will hold only the rows of the latest run; "+
		"choose append or merge to keep them all", mode).WithKind(fault.Unconfirmed)
}

func confirmCursor(change Edit, checked runner.Checked, previous stored) error {
	if previous.overwritten(change) {
		if doubles := appendsAgain(change.Config.Out); doubles != "" && previous.resumes(change) && !change.ModeConfirmed {
			return fault.Field(ConfirmMode, "the next run reads from the new cursor%s", doubles).WithKind(fault.Unconfirmed)
		}
		return nil
	}
	if !previous.resumes(change) || !checked.Incremental() || change.Cursor == KeepCursor || change.Cursor == ResetCursor {
		return nil
	}
	if previous.otherAccount {
		return fault.Field(ConfirmCursor, "this may be another account, and the cursor was made in the old one. Keep the cursor if it is the same account, "+
			"or reset it to read all of the new one into %s.%s%s", change.Database, change.Table, appendsAgain(change.Config.Out)).WithKind(fault.Unconfirmed)
	}
	if change.Cursor == KeepInAccount || readsAlike(checked, previous.Config, func(f option.Field) bool { return !f.Tuning }) {
		return nil
	}
	return fault.Field(ConfirmCursor, "this changes what the source reads. Keep its cursor to apply the change to new records only, "+
		"or reset it to read again from the start%s", appendsAgain(change.Config.Out)).WithKind(fault.Unconfirmed)
}

// readsAlike reports whether another config has the same address, and agrees in the options that matter.
func readsAlike(checked runner.Checked, other config.Config, matters func(option.Field) bool) bool {
	reading := append(checked.Connector.Source.Where(matters), checked.Connector.Authentication.Where(func(f option.Field) bool { return f.Address })...)
	before, _ := reading.Split(resolved(checked, other))
	after, _ := reading.Split(resolved(checked, checked.Config))
	return other.In.Type == checked.Config.In.Type && other.In.Authentication == checked.Config.In.Authentication && maps.Equal(before, after)
}

// resolved returns a config's options in their standard spelling.
func resolved(checked runner.Checked, c config.Config) option.Values {
	own, credentials := checked.Connector.Source.Split(c.In.Options)
	values, _ := checked.Connector.Source.Resolve(own) // a stored config was checked when it was saved
	return values.With(credentials)
}
