package table

import (
	"cmp"
	"context"
	"errors"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/jobs/team/access"
)

// Rename gives a table another name. Sources keep writing to the old one.
func (s *Service) Rename(ctx context.Context, actor access.Actor, database, from, to string, overwrite bool) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error { return writer.RenameTable(ctx, from, to, overwrite) })
}

// RenameWithSources renames a table, and has the sources that write there follow it.
func (s *Service) RenameWithSources(ctx context.Context, actor access.Actor, database, from, to string) error {
	if err := s.checkIdle(ctx, actor, database, from); err != nil {
		return err
	}
	return s.change(ctx, actor, database, func(writer *storage.Writer) error {
		if err := writer.RenameTable(ctx, from, to, false); err != nil {
			return err
		}
		return s.Catalog.FollowTable(context.WithoutCancel(ctx), database, from, to)
	})
}

// RenameDatabase renames a database, and has the sources that write there follow it.
func (s *Service) RenameDatabase(ctx context.Context, actor access.Actor, from, to string) error {
	if err := cmp.Or(s.checkIdle(ctx, actor, from, ""), actor.May(access.Create, access.Database(to)), naming.Check("database", to)); err != nil {
		return err
	}
	s.renaming.Lock()
	defer s.renaming.Unlock()
	if _, err := s.Storage.Database(ctx, to); fault.KindOf(err) != fault.NotFound {
		return cmp.Or[error](err, fault.New(fault.Conflict, "Database '%s' already exists", to))
	}
	// The restriction goes first, so that the rows are never under an open name, even after a crash.
	revert, err := s.Catalog.ExtendRestriction(ctx, from, to)
	if err != nil {
		return err
	}
	s.ForgetProfiles(from)
	if err := s.Storage.Rename(ctx, from, to); err != nil {
		return errors.Join(err, revert(context.WithoutCancel(ctx)))
	}
	return s.Catalog.FollowDatabase(context.WithoutCancel(ctx), from, to)
}

// checkIdle refuses while a job would go on to use the old name of a table, or with none a database.
func (s *Service) checkIdle(ctx context.Context, actor access.Actor, database, table string) error {
	if err := actor.May(access.Write, access.Database(database)); err != nil {
		return err
	}
	unfinished, err := s.Catalog.Jobs(ctx, catalog.JobFilter{Statuses: catalog.Unfinished, Except: []catalog.JobKind{catalog.PreviewJob}})
	for _, job := range unfinished {
		if job.Database == database && (table == "" || job.Table == table || job.Kind == catalog.TablesJob) {
			return fault.New(fault.Conflict, "Job %d still uses this name. Wait for it to end, or cancel it", job.ID)
		}
	}
	return err
}

// Swap exchanges the names of two tables. Sources keep writing to their names.
func (s *Service) Swap(ctx context.Context, actor access.Actor, database, a, b string) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error { return writer.SwapTables(ctx, a, b) })
}

// Move takes a table to another database. Sources keep writing to the old one.
func (s *Service) Move(ctx context.Context, actor access.Actor, database, name, toDatabase string) error {
	if database == toDatabase {
		return fault.New(fault.Invalid, "Table '%s' is already in '%s'", name, database)
	}
	// Taking the writers in the order of their names keeps two moves from waiting for each other.
	return s.change(ctx, actor, min(database, toDatabase), func(first *storage.Writer) error {
		return s.change(ctx, actor, max(database, toDatabase), func(second *storage.Writer) error {
			if database < toDatabase {
				return first.MoveTable(ctx, name, second)
			}
			return second.MoveTable(ctx, name, first)
		})
	})
}
