package runner

import (
	"cmp"
	"context"
	"slices"
	"time"

	"sluice/connectors/option"
)

// TaskCursors starts the key of every cursor that a workflow's task keeps.
const TaskCursors = "workflow:"

// findTaskCursor gives a task a new cursor if its start is earlier than the one from which its table has been read.
func (s *Service) findTaskCursor(ctx context.Context, a *attempt) (err error) {
	if a.Source, err = s.taskCursor(ctx, a.Database, a.table, a.Source, a.read.Follows); err != nil {
		return err
	}
	if a.position, err = s.Position(ctx, a.Database, a.table, a.Source); err != nil {
		return err
	}
	start, known := a.configuredStart()
	if known && start.Before(a.position.Since) {
		a.Logf("The start is earlier than the one from which this table has been loaded, so the task starts over")
		a.Source = TaskCursors + Sum(a.read.Follows, start)
		a.position, err = s.Position(ctx, a.Database, a.table, a.Source)
	}
	a.read.Since = a.position.Since
	if a.position.Cursor == nil {
		a.read.Since = start
	}
	return err
}

// configuredStart is zero for all records. It is not known if the options leave out a start that a first run may need.
func (a *attempt) configuredStart() (start time.Time, known bool) {
	starts := a.checked.Connector.Source.Where(func(f option.Field) bool { return f.Kind == option.Time })
	for _, field := range starts {
		if a.checked.Options[field.Name] != "" {
			return a.checked.Options.Time(field.Name, a.FirstStartedAt), true
		}
	}
	return start, !slices.ContainsFunc(starts, func(f option.Field) bool { return f.Required })
}

// taskCursor returns the key of the cursor that a workflow's task goes on from. That belongs
// to the table and to what is read, so a task can be renamed and its project copied.
// named is the key that the first release gave the task.
func (s *Service) taskCursor(ctx context.Context, database, table, named, follows string) (string, error) {
	key, err := s.cursorOwner(ctx, database, table, follows)
	if key != "" || err != nil {
		return key, err
	}
	position, err := s.Position(ctx, database, table, named)
	if position.Cursor != nil && position.Follows == "" {
		key = named
	}
	return cmp.Or(key, TaskCursors+follows), err
}

// HasTaskCursor reports whether any workflow's task keeps a cursor in a table.
func (s *Service) HasTaskCursor(ctx context.Context, database, table string) (bool, error) {
	key, err := s.cursorOwner(ctx, database, table, "")
	return key != "", err
}

func (s *Service) cursorOwner(ctx context.Context, database, table, follows string) (string, error) {
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return "", unlessMissing(err)
	}
	return db.CursorOwner(ctx, table, TaskCursors, follows)
}
