package source

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// CursorChoice says what becomes of a cursor when what its source reads changes.
type CursorChoice string

const (
	KeepCursor  CursorChoice = "keep"
	ResetCursor CursorChoice = "reset"
	// KeepInAccount keeps the cursor, but is no answer if the source turns to another account.
	KeepInAccount CursorChoice = "keep_in_account"
)

// Edit creates or edits a source.
type Edit struct {
	// ID is 0 for a new source.
	ID int64
	// CloneOf is the source whose inline secrets a new one may keep.
	CloneOf int64
	Definition
	// ModeConfirmed accepts what the mode does to the table: an incremental
	// source that replaces it, or one that appends all rows on each run.
	ModeConfirmed bool
	Cursor        CursorChoice
	// NewCursor, if set, overwrites the cursor; an empty one resets it.
	NewCursor *record.Cursor
}

// Check reports every mistake in a change, by field: name, database, table, the
// schedule's fields and the config's key paths. It saves nothing.
func (s *Service) Check(ctx context.Context, actor access.Actor, change Edit) (runner.Checked, error) {
	previous, err := s.previous(ctx, actor, change)
	if err != nil {
		return runner.Checked{}, err
	}
	return s.check(ctx, actor, change, previous)
}

// Save stores a source. It returns fault.Unconfirmed until the change answers
// each question that it raises.
func (s *Service) Save(ctx context.Context, actor access.Actor, change Edit) (catalog.Source, error) {
	previous, err := s.previous(ctx, actor, change)
	if err != nil {
		return catalog.Source{}, err
	}
	checked, err := s.check(ctx, actor, change, previous)
	// Each table of many has its own mode, and starts over by itself when that is safe.
	oneTable := change.Table != config.AllTables
	if err == nil && oneTable {
		previous.inherited, err = s.inheritedKey(ctx, change, checked)
	}
	if err == nil && oneTable {
		previous.otherAccount = previous.resumes(change) && !s.Runner.SameAccount(ctx, checked, previous.saved, previous.Config)
		err = confirm(change, checked, previous)
	}
	if err != nil {
		return catalog.Source{}, err
	}

	// Only a mode that is set has a run keep every snapshot.
	if change.ModeConfirmed && checked.Shape().Whole && appendsRecords(change, checked) && !checked.Config.Out.FollowsDeletes() {
		checked.Config.Out.Mode = record.Append
	}

	now, saved := s.Clock.Now(), previous.saved
	if change.ID == 0 {
		timing := change.Schedule.Timing(now, previous.keepsPaused(change))
		saved = catalog.Source{Key: cmp.Or(previous.inherited, rand.Text()), OwnerID: actor.UserID, CreatedAt: now, Timing: timing}
	}
	saved.Name, _ = catalog.CleanName(change.Name)
	saved.Type, saved.AuthenticationID = checked.Connector.Type, checked.AuthenticationID
	saved.Config, saved.Secrets, saved.InferTime = checked.Config.JSON(), checked.Secrets, change.InferTime
	saved.Database, saved.Table, saved.SavedBy, saved.UpdatedAt = change.Database, change.Table, s.runsAs(ctx, actor, change, checked, previous), now
	if change.ID == 0 {
		defer s.Scheduler.Wake()
		err = s.Catalog.CreateSource(ctx, &saved)
		return saved, err
	}
	if oneTable && !previous.placedAs(change) {
		if err := s.dropForeignCursor(ctx, saved, checked); err != nil {
			return saved, err
		}
	}
	if err := s.update(ctx, saved, change, previous); err != nil {
		return saved, err
	}
	return s.Catalog.Source(ctx, saved.ID)
}

func (s *Service) update(ctx context.Context, saved catalog.Source, change Edit, previous stored) error {
	if err := s.Catalog.UpdateSource(ctx, &saved); err != nil {
		return err
	}
	audit.Changed(ctx, "name", previous.saved.Name, saved.Name)
	audit.Changed(ctx, "database", previous.saved.Database, saved.Database)
	audit.Changed(ctx, "table", previous.saved.Table, saved.Table)
	audit.Changed(ctx, "cron", previous.Schedule.Cron, change.Schedule.Cron)
	// A retry that has not started would still read what the source used to.
	if !bytes.Equal(saved.Config, previous.saved.Config) || !previous.placedAs(change) {
		if err := s.cancelRuns(ctx, saved.ID, catalog.Queued); err != nil {
			return err
		}
	}
	if change.Schedule != previous.Schedule {
		if err := s.reschedule(ctx, saved.ID, change.Schedule, previous.keepsPaused(change)); err != nil {
			return err
		}
	}
	switch {
	case saved.Table == config.AllTables:
		return s.updateTables(ctx, saved, change)
	case previous.overwritten(change):
		return s.setCursor(ctx, saved, *change.NewCursor)
	case change.Cursor == ResetCursor && previous.resumes(change):
		return s.setCursor(ctx, saved, nil)
	}
	return nil
}

// stored is the source that a change starts from; zero for a new one.
type stored struct {
	saved catalog.Source
	Definition
	cursor   record.Cursor
	position storage.Position
	// inherited is the key of a cursor that a new source takes over, if it does.
	inherited string
	// otherAccount says that the change takes a source with a cursor to another account.
	otherAccount bool
}

func (p stored) secrets() runner.Checked {
	return runner.Checked{Config: p.Config, Secrets: p.saved.Secrets}
}

// keepsPaused reports whether an edit or a clone of a paused source still has a schedule to be paused.
func (p stored) keepsPaused(change Edit) bool { return p.saved.Paused && change.Schedule.Cron != "" }

func (p stored) placedAs(change Edit) bool {
	return p.Database == change.Database && p.Table == change.Table
}

// resumes reports whether the changed source goes on from a cursor. A cursor
// belongs to a table, so a source that moves to another one starts over.
func (p stored) resumes(change Edit) bool { return p.cursor != nil && p.placedAs(change) }

// overwritten reports whether a change sets another cursor by hand. Clients send
// back the one that they were shown.
func (p stored) overwritten(change Edit) bool {
	return change.ID != 0 && change.NewCursor != nil && !maps.Equal(*change.NewCursor, p.cursor)
}

func (s *Service) previous(ctx context.Context, actor access.Actor, change Edit) (p stored, err error) {
	if change.ID == 0 && change.CloneOf == 0 {
		return p, nil
	}
	if p.saved, err = s.get(ctx, actor, access.Write, max(change.ID, change.CloneOf)); err != nil {
		return p, err
	}
	if !actor.Can(access.Connect, access.OwnedBy(p.saved.SavedBy.UserID)) {
		p.saved.Secrets = nil // an admin types them again
	}
	if p.Definition, err = DefinitionOf(p.saved); err != nil || change.ID == 0 {
		return p, err
	}
	position, err := s.Runner.Position(ctx, p.Database, p.Table, p.saved.Key)
	p.cursor, p.position = position.Cursor, position
	return p, err
}

func (s *Service) check(ctx context.Context, actor access.Actor, change Edit, previous stored) (runner.Checked, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return runner.Checked{}, err
	}
	placement := runner.CheckPlacement(actor, change.Database, change.Table)
	if fault.KindOf(placement) == fault.Forbidden {
		placement = fault.Field("database", "this is not a name that you can use; choose another, or ask an admin")
	}
	resumed := previous.resumes(change) && change.Cursor != ResetCursor
	given, misplaced := change.Config.Into(change.Table)
	checked, err := s.Runner.Check(ctx, actor, given, previous.secrets(), resumed)
	return checked, errors.Join(s.checkName(ctx, change), err, misplaced, placement, change.Schedule.Check())
}

func (s *Service) checkName(ctx context.Context, change Edit) error {
	name, err := catalog.CleanName(change.Name)
	if err != nil {
		return err
	}
	if other, err := s.Catalog.SourceByName(ctx, name); err == nil && other.ID != change.ID {
		return fault.Field("name", "a source named '%s' already exists", other.Name).WithKind(fault.Conflict)
	}
	return nil
}
