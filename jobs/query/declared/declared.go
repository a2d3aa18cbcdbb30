// Package declared makes views and derived tables as soon as the tables that they read
// exist. A declaration is a row of the catalog, so it commits with other rows there,
// and no crash loses it on its way into the database's own file.
package declared

import (
	"context"
	"sync"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/jobs"
	"sluice/jobs/query"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog   *catalog.Catalog
	Storage   *storage.Storage
	Queue     *jobs.Queue
	Accounts  *access.Accounts
	Scheduler *schedule.Scheduler
	Queries   *query.Service

	changed  chan struct{}
	settling sync.Mutex
}

// Register starts to listen for changes. It comes after that of the derived tables.
func (s *Service) Register() {
	s.changed = make(chan struct{}, 1)
	s.Storage.Listen(func(storage.Notice) {
		select {
		case s.changed <- struct{}{}:
		default:
		}
	})
	s.Scheduler.Add(schedule.Subject{Name: catalog.ViewSubject, Describe: s.describe})
	catchUpDerived := s.Queries.CatchUp
	s.Queries.CatchUp = func(ctx context.Context, run *jobs.Run, reads func() []storage.Place) error {
		if err := s.catchUp(ctx, run, reads); err != nil {
			return err
		}
		return catchUpDerived(ctx, run, reads)
	}
}

func (s *Service) describe(ctx context.Context, id int64) (schedule.Description, error) {
	view, err := s.Catalog.DeclaredView(ctx, id)
	name := PlaceOf(view).String()
	return schedule.Description{Name: name, Title: "View '" + name + "'", Path: "/databases/" + view.Database, Database: view.Database}, err
}

// PlaceOf returns the name that a view is to have.
func PlaceOf(view catalog.DeclaredView) storage.Place {
	return storage.Place{Database: view.Database, Table: view.Table}
}

// Declare stores a view or a derived table, for Settle to make as the actor. Without SQL, the view is
// to be dropped. Its query is left for a Checker, since it may read others that are yet to be declared.
func (s *Service) Declare(ctx context.Context, actor access.Actor, d query.Definition) error {
	for _, err := range []error{actor.May(access.Create, access.Database(d.Database)), naming.Check("database", d.Database), naming.Check("table", d.Table)} {
		if err != nil {
			return err
		}
	}
	view := catalog.DeclaredView{Database: d.Database, Table: d.Table, SQL: d.SQL, Materialized: d.Materialized, DeclaredBy: actor.Principal}
	existing, err := s.Storage.Table(ctx, d.Place)
	switch {
	case fault.KindOf(err) == fault.NotFound:
	case err != nil:
		return err
	case existing.Definition == nil:
		return fault.New(fault.Conflict, "'%s' is a table with rows of its own; choose another name", d.Place)
	case existing.IsDerived() && !d.Materialized:
		return fault.New(fault.Conflict, "'%s' is a derived table; drop it first, to have a view in its place", d.Place)
	case existing.IsView() && d.Materialized:
		return fault.New(fault.Conflict, "'%s' is a view; drop it first, to have a derived table in its place", d.Place)
	default:
		view.Replaces = existing.Definition.SQL
	}
	return s.Catalog.DeclareView(ctx, view)
}
