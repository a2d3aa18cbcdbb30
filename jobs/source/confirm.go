package source

import (
	"cmp"
	"context"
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
func (s *Service) confirm(ctx context.Context, change Edit, checked runner.Checked, previous stored) error {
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
	doubles, err := s.doubles(ctx, change, checked, previous)
	if err != nil {
		return err
	}
	if doubles != "" {
		err = fault.Field(ConfirmMode, "%s", doubles).WithKind(fault.Unconfirmed).WithRemedy(load.AppendEveryRun)
	}
	return errors.Join(cmp.Or(err, confirmMode(change, checked, previous)), confirmCursor(change, checked, previous))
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
		if doubles := doubling(change.Config.Out.Mode); doubles != "" && previous.resumes(change) && !change.ModeConfirmed {
			return fault.Field(ConfirmMode, "the next run reads from the new cursor%s", doubles).WithKind(fault.Unconfirmed)
		}
		return nil
	}
	if !previous.resumes(change) || !checked.Incremental() || change.Cursor != "" {
		return nil
	}
	if readsAlike(checked, previous.Config, func(f option.Field) bool { return !f.Tuning }) {
		return nil
	}
	return fault.Field(ConfirmCursor, "this changes what the source reads. Keep its cursor to apply the change to new records only, "+
		"or reset it to read again from the start%s", doubling(change.Config.Out.Mode)).WithKind(fault.Unconfirmed)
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
