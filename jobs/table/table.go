// Package table shows and changes databases and their tables.
package table

import (
	"context"
	"slices"
	"sync"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/team/access"
)

type Service struct {
	Storage *storage.Storage
	Catalog *catalog.Catalog
	Clock   clockwork.Clock

	profiles profiles
	// renaming keeps a failed rename from lifting the restriction that another has set.
	renaming sync.Mutex
}

// Databases lists the databases that the actor may read.
func (s *Service) Databases(ctx context.Context, actor access.Actor) ([]storage.DatabaseInfo, error) {
	all, err := s.Storage.Databases(ctx)
	return slices.DeleteFunc(all, func(db storage.DatabaseInfo) bool { return !actor.Can(access.Read, access.Database(db.Name)) }), err
}

func (s *Service) CreateDatabase(ctx context.Context, actor access.Actor, name string) error {
	if err := actor.May(access.Create, access.Database(name)); err != nil {
		return err
	}
	_, err := s.Storage.Create(ctx, name)
	return err
}

// EnsureDatabase makes a database if there never was one. Unlike CreateDatabase
// it is safe unattended, since it starts none over whose file has gone.
func (s *Service) EnsureDatabase(ctx context.Context, actor access.Actor, name string) error {
	if err := actor.May(access.Create, access.Database(name)); err != nil {
		return err
	}
	_, err := s.Storage.Ensure(ctx, name)
	return err
}

// DeleteDatabase removes a database with all its tables, for good.
func (s *Service) DeleteDatabase(ctx context.Context, actor access.Actor, name string) error {
	if err := actor.May(access.Write, access.Database(name)); err != nil {
		return err
	}
	s.ForgetProfiles(name)
	if err := s.Storage.Delete(ctx, name); err != nil {
		return err
	}
	return s.Catalog.DeleteChecksIn(context.WithoutCancel(ctx), name)
}

func (s *Service) Tables(ctx context.Context, actor access.Actor, database string) ([]storage.Table, error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return nil, err
	}
	return db.Tables(ctx)
}

func (s *Service) Table(ctx context.Context, actor access.Actor, database, name string) (storage.Table, error) {
	db, err := s.Open(ctx, actor, access.Read, database)
	if err != nil {
		return storage.Table{}, err
	}
	table, err := db.Table(ctx, name)
	if err != nil || !table.IsView() {
		return table, err
	}
	// A view that no longer works keeps the columns that it had, and reading it says what is wrong.
	if view, err := db.ReadView(ctx, table, mayRead(actor)); err == nil {
		table.Columns = view.Columns
	}
	return table, nil
}

// CreateTable makes an empty table, whose timestamps will be stored in a zone.
func (s *Service) CreateTable(ctx context.Context, actor access.Actor, database, name, timezone string) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error {
		_, err := writer.CreateTable(ctx, name, timezone)
		return err
	})
}

// EnsureTable makes a database and a table where they are missing.
func (s *Service) EnsureTable(ctx context.Context, actor access.Actor, database, name, timezone string) error {
	if _, err := s.Table(ctx, actor, database, name); fault.KindOf(err) != fault.NotFound {
		return err
	}
	if err := s.EnsureDatabase(ctx, actor, database); err != nil {
		return err
	}
	if err := s.CreateTable(ctx, actor, database, name, timezone); fault.KindOf(err) != fault.Conflict {
		return err
	}
	return nil
}

func (s *Service) DeleteTable(ctx context.Context, actor access.Actor, database, name string) error {
	return s.change(ctx, actor, database, func(writer *storage.Writer) error { return writer.DeleteTable(ctx, name) })
}

// Open returns a database in which the actor may do an action.
func (s *Service) Open(ctx context.Context, actor access.Actor, action access.Action, database string) (*storage.Database, error) {
	if err := actor.May(action, access.Database(database)); err != nil {
		return nil, err
	}
	return s.Storage.Database(ctx, database)
}

// change waits for the database's writer, behind any load.
func (s *Service) change(ctx context.Context, actor access.Actor, database string, apply func(*storage.Writer) error) error {
	db, err := s.Open(ctx, actor, access.Write, database)
	if err != nil {
		return err
	}
	writer, err := db.Writer(ctx)
	if err != nil {
		return err
	}
	defer writer.Release()
	return apply(writer)
}
