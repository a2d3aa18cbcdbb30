package declared

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/query"
)

// rest keeps a stream of changes from having the watcher look without pause. It is on the real clock.
const rest = 500 * time.Millisecond

// Outcome is a job that made, replaced or dropped a declared view, or failed to.
type Outcome struct {
	View catalog.DeclaredView
	Job  catalog.Job
}

// Run is the watcher of a server. It settles after each change to a table, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for {
		if _, err := s.Settle(ctx); err != nil && ctx.Err() == nil {
			slog.Error("make the declared views", "error", err)
		}
		select {
		case <-time.After(rest):
		case <-ctx.Done():
		}
		select {
		case <-s.changed:
		case <-ctx.Done():
			return
		}
	}
}

// Settle makes every declared view that can be made now.
func (s *Service) Settle(ctx context.Context) (outcomes []Outcome, _ error) {
	s.settling.Lock()
	defer s.settling.Unlock()
	ran := map[int64]bool{}
	for {
		views, err := s.Catalog.DeclaredViews(ctx)
		if err != nil {
			return outcomes, err
		}
		checker, moved := s.NewChecker(views), false
		var problems []error
		for _, view := range views {
			if ran[view.ID] {
				continue
			}
			job, gone, err := s.advance(ctx, checker, view)
			problems = append(problems, err)
			if job.ID != 0 {
				outcomes = append(outcomes, Outcome{View: view, Job: job})
				ran[view.ID] = true
			}
			moved = moved || gone
		}
		// One that is gone may have held up another.
		if !moved {
			return outcomes, errors.Join(problems...)
		}
	}
}

// advance runs a view's job if it can have one. gone says that the view is no longer declared.
func (s *Service) advance(ctx context.Context, checker *Checker, view catalog.DeclaredView) (job catalog.Job, gone bool, err error) {
	needless, err := s.needless(ctx, view)
	if err != nil {
		return job, false, err
	}
	if !needless {
		job, err = s.try(ctx, checker, view)
		if err != nil || job.Status != catalog.Success {
			return job, false, err
		}
	}
	err = s.Catalog.DeleteDeclaredView(ctx, view.ID)
	return job, err == nil, err
}

// needless reports whether a view is as declared already, or a later change has overtaken its declaration.
func (s *Service) needless(ctx context.Context, view catalog.DeclaredView) (bool, error) {
	db, err := s.Storage.Database(ctx, view.Database)
	if fault.KindOf(err) == fault.NotFound {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	table, err := db.Table(ctx, view.Table)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return false, err
	}
	present := ""
	if table.Definition != nil {
		present = table.Definition.SQL
	}
	return present == view.SQL || present != view.Replaces, nil
}

// try returns no job for a view that waits, or that has failed on the tables as they are.
func (s *Service) try(ctx context.Context, checker *Checker, view catalog.DeclaredView) (catalog.Job, error) {
	actor, err := s.Accounts.ByPrincipal(ctx, view.DeclaredBy)
	if err != nil {
		return catalog.Job{}, fmt.Errorf("%s: %w", PlaceOf(view), err)
	}
	order := query.Order{Database: view.Database}
	order.SQL = fmt.Sprintf("DROP VIEW IF EXISTS %q", view.Table)
	var found Finding
	if view.SQL != "" {
		order.SQL, found = definitionOf(view).Statement(), checker.Check(ctx, actor, PlaceOf(view))
	}
	tried := fmt.Sprint(found.inputs)
	if found.Waits() || found.follows || view.Tried == tried {
		return catalog.Job{}, nil
	}
	job, err := s.Queries.IssueFor(ctx, actor, order, view.ScheduleID)
	if err != nil {
		job, err = s.Queue.StartWaiting(ctx, err)
	}
	if err == nil {
		job, err = s.Queue.Await(ctx, job.ID)
	}
	if err == nil && job.Status == catalog.Failed {
		err = s.Catalog.SetViewTried(ctx, view.ID, tried)
	}
	return job, err
}

// catchUp has a query find the declared views that it reads, if their tables have just arrived.
func (s *Service) catchUp(ctx context.Context, run *jobs.Run, reads func() []storage.Place) error {
	views, err := s.Catalog.DeclaredViews(ctx)
	if err != nil || len(views) == 0 {
		return err
	}
	if slices.ContainsFunc(views, func(view catalog.DeclaredView) bool { return view.ScheduleID == run.ScheduleID }) {
		return nil // Settle itself is waiting for this job.
	}
	places := reads()
	if !slices.ContainsFunc(views, func(view catalog.DeclaredView) bool { return slices.Contains(places, PlaceOf(view)) }) {
		return nil
	}
	return run.Block(ctx, "Waiting for the views that it reads", func() error {
		_, _ = s.Settle(ctx) // The query says so if its own view is missing.
		return context.Cause(ctx)
	})
}
