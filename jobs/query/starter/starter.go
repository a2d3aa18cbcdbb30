// Package starter offers ready-made views, charts and checks for the tables of a
// Shopify or Batch source. Once added, they are like any that a person wrote.
package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/jobs"
	"sluice/jobs/health/check"
	"sluice/jobs/query"
	"sluice/jobs/query/chart"
	"sluice/jobs/source"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog *catalog.Catalog
	Storage *storage.Storage
	Queue   *jobs.Queue
	Sources *source.Service
	Queries *query.Service
	Charts  *chart.Service
	Checks  *check.Service
}

// Offers reports whether a connector has starters.
func Offers(connector string) bool {
	return slices.ContainsFunc(views, func(v view) bool { return v.connector == connector })
}

// Starter is a view with its charts, or a check, written for the tables that one source has.
type Starter struct {
	// Name tells it from the source's others. A view is made under it.
	Name  string `json:"name"`
	Title string `json:"title"`
	// SQL is empty for a check that needs none.
	SQL string `json:"sql,omitempty"`
	// Table is set for a check.
	Table string `json:"table,omitempty"`
	// Added says that its view or check exists, and Obstacle why it cannot be added.
	Added    bool   `json:"added,omitempty"`
	Obstacle string `json:"obstacle,omitempty"`

	view  view
	check check.Definition
}

// Available reports whether it can be added now.
func (s Starter) Available() bool { return !s.Added && s.Obstacle == "" }

// List returns a source and its starters.
func (s *Service) List(ctx context.Context, actor access.Actor, sourceID int64) (saved catalog.Source, starters []Starter, err error) {
	saved, err = s.Sources.Get(ctx, actor, sourceID)
	if err != nil {
		return saved, nil, err
	}
	if !Offers(saved.Type) {
		return saved, nil, fault.New(fault.NotFound, "Only Shopify and Batch sources have starter views")
	}
	tables, err := s.placesFor(ctx, actor, saved)
	if err != nil {
		return saved, nil, err
	}
	for _, v := range views {
		if v.connector == saved.Type {
			starters = append(starters, s.offerView(ctx, actor, saved.Database, v, tables))
		}
	}
	existing, err := s.Catalog.Checks(ctx, saved.Database, "")
	for _, c := range checks {
		if place, found := tables[c.rows]; found && strings.HasPrefix(c.rows, saved.Type+".") {
			starters = append(starters, offerCheck(c.Definition, place, tables, existing))
		}
	}
	return saved, starters, err
}

func (s *Service) offerView(ctx context.Context, actor access.Actor, database string, v view, tables places) Starter {
	text, _ := queries.ReadFile("sql/" + v.name + ".sql") // a test adds each one
	sql, missing := tables.fill(string(text), database)
	offer := Starter{Name: v.name, Title: v.title, SQL: sql, view: v}
	if existing, err := s.Storage.Table(ctx, storage.Place{Database: database, Table: v.name}); err == nil {
		offer.Added = existing.IsView() || existing.IsDerived()
		if !offer.Added {
			offer.Obstacle = "A table has its name."
		}
		return offer
	}
	if len(missing) > 0 {
		offer.Obstacle = "No source has loaded " + english.WordSeries(missing, "or") + " yet. To load more tables, press Choose Tables under Authentications."
		return offer
	}
	mayRead := func(database string) error { return actor.May(access.Read, access.Database(database)) }
	if _, err := s.Storage.CheckQuery(ctx, sandbox.Query{Database: database, SQL: sql, MayRead: mayRead}); err != nil {
		offer.Obstacle = "It does not fit the tables as they are loaded: " + err.Error()
	}
	return offer
}

func offerCheck(d check.Definition, place storage.Place, tables places, existing []catalog.Check) Starter {
	d.SQL, _ = tables.fill(d.SQL, place.Database)
	asks := check.Describe(d)
	return Starter{
		Name: place.Table + ": " + asks, Title: asks, SQL: d.SQL, Table: place.Table, check: d,
		Added: slices.ContainsFunc(existing, func(c catalog.Check) bool { return c.Table == place.Table && check.Describe(c.CheckDefinition) == asks }),
	}
}

// Add makes the starters of the names in chosen, or with nil all that are available. Where chosen has SQL, that
// takes the place of the starter's. It goes on past one that fails, and returns those that it has added.
func (s *Service) Add(ctx context.Context, actor access.Actor, sourceID int64, chosen map[string]string) (added []Starter, _ error) {
	saved, starters, err := s.List(ctx, actor, sourceID)
	if err != nil {
		return nil, err
	}
	if err := actor.May(access.Write, access.Database(saved.Database)); err != nil {
		return nil, err
	}
	var problems []error
	for _, starter := range starters {
		sql, wanted := chosen[starter.Name]
		if chosen != nil && !wanted || !starter.Available() {
			continue
		}
		if sql != "" {
			starter.SQL = sql
		}
		if err := s.add(ctx, actor, saved.Database, starter); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", starter.Name, err))
			continue
		}
		added = append(added, starter)
	}
	return added, errors.Join(problems...)
}

func (s *Service) add(ctx context.Context, actor access.Actor, database string, starter Starter) error {
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return err
	}
	if starter.Table != "" {
		d := starter.check
		d.SQL, d.Warn = starter.SQL, d.Warn || db.InTrino()
		_, err := s.Checks.Add(ctx, actor, database, starter.Table, d)
		return err
	}
	place := storage.Place{Database: database, Table: starter.Name}
	job, err := s.Queries.Define(ctx, actor, query.Definition{Place: place, SQL: starter.SQL, Materialized: starter.view.kept})
	if err == nil {
		job, err = s.Queue.Await(ctx, job.ID)
	}
	if err == nil && job.Status != catalog.Success {
		err = fault.New(fault.Invalid, "job %d did not make it: %s", job.ID, job.Error)
	}
	for _, c := range starter.view.charts {
		if err == nil {
			err = s.pin(ctx, actor, database, c)
		}
	}
	return err
}

// pin leaves alone a query of the chart's name, which is there from an earlier time.
func (s *Service) pin(ctx context.Context, actor access.Actor, database string, c starterChart) error {
	all, err := s.Catalog.SavedQueries(ctx)
	if err != nil {
		return err
	}
	name := c.name
	// The queries of all databases share their names.
	if slices.ContainsFunc(all, func(q catalog.SavedQuery) bool { return q.Name == name && q.Database != database }) {
		name += " in " + database
	}
	if slices.ContainsFunc(all, func(q catalog.SavedQuery) bool { return q.Name == name }) {
		return nil
	}
	id, err := s.Queries.Save(ctx, actor, query.Saved{Name: name, Order: query.Order{Spec: query.Spec{SQL: c.sql}, Database: database}})
	if err != nil {
		return err
	}
	return s.Charts.Set(ctx, actor, id, catalog.Chart{Kind: c.kind, Pinned: true})
}
