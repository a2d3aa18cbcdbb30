package lineage

import (
	"context"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/jobs/query/derived"
	"sluice/jobs/team/access"
)

// Health is one word for how a node stands. A derived table's is its derived.Freshness.
type Health string

const (
	Healthy Health = "ok"
	Failing Health = "failed"
	Stale   Health = "stale"
	Paused  Health = "paused"
	// FailsCheck is a table that is otherwise healthy.
	FailsCheck Health = "check failing"
	// Missing is a table that a query names and that is not there, and Broken a view whose query no longer works.
	Missing Health = "missing"
	Broken  Health = "broken"
)

func (s *Service) addHealth(ctx context.Context, actor access.Actor, graph *Graph, all *flows) error {
	stateOf, err := s.Derived.States(ctx)
	for i := 0; i < len(graph.Nodes) && err == nil; i++ {
		node := &graph.Nodes[i]
		switch node.Kind {
		case Source:
			node.Health, err = s.ofSchedule(ctx, catalog.SourceSubject, node.Key.ID)
		case SavedQuery:
			node.Health, err = s.ofSchedule(ctx, catalog.QuerySubject, all.saved[node.Key.ID].ID)
		case Task:
			node.Health, err = s.ofSchedule(ctx, catalog.WorkflowSubject, node.Key.ID)
		case Table:
			node.Health = s.ofTable(ctx, node.Key.Place)
		case View:
			node.Health = s.ofView(ctx, actor, all.defined[node.Key.Place], node.Key.Place, stateOf(node.Key.Place))
		case DerivedTable:
			node.Health = Health(stateOf(node.Key.Place).Freshness)
		}
		if (node.Health == Healthy || node.Health == Health(derived.Fresh)) && s.failsACheck(ctx, actor, node.Key.Place) {
			node.Health = FailsCheck
		}
	}
	return err
}

func (s *Service) failsACheck(ctx context.Context, actor access.Actor, place storage.Place) bool {
	if place.Table == "" {
		return false
	}
	checks, _ := s.Checks.List(ctx, actor, place.Database, place.Table) // a table that cannot be read has another health
	return slices.ContainsFunc(checks, func(c catalog.Check) bool { return c.Status == catalog.CheckFailing })
}

func (s *Service) ofSchedule(ctx context.Context, subject catalog.Subject, id int64) (Health, error) {
	schedule, err := s.Catalog.ScheduleOf(ctx, subject, id)
	return healthOf(schedule, s.Clock.Now()), err
}

func healthOf(schedule catalog.Schedule, now time.Time) Health {
	switch {
	case schedule.Failures > 0:
		return Failing
	case schedule.Paused:
		return Paused
	case schedule.Stale(now):
		return Stale
	}
	return Healthy
}

func (s *Service) ofTable(ctx context.Context, place storage.Place) Health {
	_, err := s.Storage.Table(ctx, place)
	switch {
	case fault.KindOf(err) == fault.NotFound:
		return Missing
	case err != nil:
		return Broken
	}
	return Healthy
}

func (s *Service) ofView(ctx context.Context, actor access.Actor, view storage.Table, place storage.Place, state derived.State) Health {
	mayRead := func(database string) error { return actor.May(access.Read, access.Database(database)) }
	if _, err := s.Storage.CheckQuery(ctx, sandbox.Query{Database: place.Database, SQL: view.Definition.SQL, MayRead: mayRead}); err != nil {
		return Broken
	}
	if state.Freshness == derived.Stale {
		return Stale
	}
	return Healthy
}
