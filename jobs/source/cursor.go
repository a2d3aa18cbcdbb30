package source

import (
	"context"
	"maps"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/load"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// Standing is how far a source has read, and what can be done about it.
type Standing struct {
	// Cursor is nil before the first incremental run and after a reset.
	Cursor      record.Cursor
	Incremental bool
	// Mode is what the next run does to the table, even if the config does not say.
	Mode record.Mode
	// ReadsFiles says that the table remembers files, in place of a cursor.
	ReadsFiles bool
	// Windowed says that the source can be backfilled.
	Windowed bool
	// ResetWarning and BackfillWarning say what would become of the rows that
	// the table already has. They are empty if nothing would.
	ResetWarning, BackfillWarning string
}

func (s *Service) Standing(ctx context.Context, actor access.Actor, id int64) (Standing, error) {
	saved, err := s.get(ctx, actor, access.Read, id)
	if err != nil {
		return Standing{}, err
	}
	return s.standing(ctx, saved)
}

func (s *Service) standing(ctx context.Context, saved catalog.Source) (Standing, error) {
	definition, err := DefinitionOf(saved)
	if err != nil {
		return Standing{}, err
	}
	connector, err := s.Runner.Connectors.Find(saved.Type)
	if err != nil {
		return Standing{}, err
	}
	checked := runner.Checked{Config: definition.Config, Connector: connector.Spec()}
	checked.Options = resolved(checked, definition.Config)
	position, err := s.Runner.Position(ctx, saved.Database, saved.Table, saved.Key)
	standing := Standing{Cursor: position.Cursor, Incremental: checked.Incremental(), Windowed: checked.Shape().Windowed}
	standing.ReadsFiles = checked.Connector.For(checked.Options).ReadsFiles

	out := definition.Config.Out
	out.Mode = checked.Mode(position)
	standing.Mode = out.Mode
	// Before its first run, a source that finds its own key most likely will.
	if definition.Config.Out.Mode == "" && position.Mode == "" && checked.MergesUnasked() {
		standing.Mode = record.Merge
	}
	if doubles := appendsAgain(out); doubles != "" {
		standing.ResetWarning = "The next run reads again from the configured start" + doubles + "."
		standing.BackfillWarning = "A backfill reads the whole range" + doubles + "."
	} else if out.Mode.Replaces() {
		standing.BackfillWarning = "This source replaces its table, so afterwards the table holds only the rows of this range."
	} else if checked.MergesOnOthers() {
		standing.BackfillWarning = "A record of this range may overwrite a newer one with the same " + strings.Join(out.MergeKeys, ", ") + ", unless the range ends now."
	}
	return standing, err
}

// appendsAgain ends a sentence about reading records again. Only a forced append adds those that its table has.
func appendsAgain(out load.Output) string {
	if out.Mode != record.Append || !out.Force {
		return ""
	}
	return ", and since this source is forced to append, rows that the table already has from that time will be added a second time"
}

// ResetCursor makes the next run start over. If that may double rows, it
// returns fault.Unconfirmed unless confirmed.
func (s *Service) ResetCursor(ctx context.Context, actor access.Actor, id int64, confirmed bool) error {
	saved, err := s.get(ctx, actor, access.Write, id)
	if err != nil {
		return err
	}
	standing, err := s.standing(ctx, saved)
	if err != nil || standing.Cursor == nil {
		return err
	}
	if standing.ResetWarning != "" && !confirmed {
		return fault.New(fault.Unconfirmed, "%s", standing.ResetWarning)
	}
	return s.setCursor(ctx, saved, nil)
}

// dropForeignCursor resets the cursor that a source left in a table which it returns to, if it has come to read other records since.
func (s *Service) dropForeignCursor(ctx context.Context, saved catalog.Source, checked runner.Checked) error {
	position, err := s.Runner.Position(ctx, saved.Database, saved.Table, saved.Key)
	if err != nil {
		return err
	}
	foreign, err := s.Runner.FollowsOthers(ctx, position, checked)
	if err != nil || !foreign {
		return err
	}
	return s.setCursor(ctx, saved, nil)
}

func (s *Service) setCursor(ctx context.Context, saved catalog.Source, cursor record.Cursor) error {
	return s.Catalog.AfterCommit(ctx, func(ctx context.Context) error { return s.writeCursor(ctx, saved, cursor) })
}

func (s *Service) writeCursor(ctx context.Context, saved catalog.Source, cursor record.Cursor) error {
	// A run that began from the old cursor could not commit anyway.
	if err := s.cancelRuns(ctx, saved.ID, catalog.Unfinished...); err != nil {
		return err
	}
	db, err := s.Storage.Database(ctx, saved.Database)
	if err == nil {
		_, err = db.Table(ctx, saved.Table)
	}
	switch missing := fault.KindOf(err) == fault.NotFound; {
	case missing && len(cursor) == 0:
		return nil
	case missing:
		return fault.New(fault.Invalid, "A cursor is kept with its table, and '%s.%s' does not exist. Create it, or run the source once", saved.Database, saved.Table)
	case err != nil:
		return err
	}
	writer, err := db.Writer(ctx)
	if err != nil {
		return err
	}
	defer writer.Release()
	// The table forgets which records it has seen, so no run may count on that and catch up from behind this point.
	cursor = maps.Clone(cursor)
	delete(cursor, record.CursorCatchUp)
	return writer.SetCursor(ctx, saved.Table, saved.Key, cursor)
}
