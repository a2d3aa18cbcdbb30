package declared

import (
	"context"
	"slices"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/sql/plan"
	"sluice/db/storage"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
)

// Checker judges declared views against the tables as they are, and against each other.
type Checker struct {
	service *Service
	views   map[storage.Place]catalog.DeclaredView
	found   map[storage.Place]Finding
	// path has the views being checked, each of which reads the next.
	path []storage.Place
}

// Finding is how a declared view stands.
type Finding struct {
	// Awaits is a table that it reads and that has not been loaded. The rest of its query is then unchecked.
	Awaits  storage.Place
	Mistake error

	inputs  []storage.Input
	checked *plan.Plan
	// follows says that it reads another declared view, which must be made first.
	follows bool
}

// Waits reports whether the view cannot be made yet.
func (f Finding) Waits() bool { return f.Awaits != storage.Place{} }

func (s *Service) NewChecker(views []catalog.DeclaredView) *Checker {
	c := &Checker{service: s, views: map[storage.Place]catalog.DeclaredView{}, found: map[storage.Place]Finding{}}
	for _, view := range views {
		c.views[PlaceOf(view)] = view
	}
	return c
}

// Check judges the view that is declared for a place.
func (c *Checker) Check(ctx context.Context, actor access.Actor, place storage.Place) Finding {
	if found, known := c.found[place]; known {
		return found
	}
	c.path = append(c.path, place)
	defer func() { c.path = c.path[:len(c.path)-1] }()

	var found Finding
	standIn := func(database, name string) (*plan.Table, error) {
		return c.standIn(ctx, actor, storage.Place{Database: database, Table: name}, &found)
	}
	found.inputs, found.checked, found.Mistake = c.service.Queries.CheckDefinition(ctx, actor, definitionOf(c.views[place]), standIn)
	if found.Mistake != nil && !found.Waits() {
		found.Awaits = c.service.Queries.Unloaded(ctx, place.Database, found.inputs)
	}
	if found.Waits() {
		found.Mistake = nil
	}
	c.found[place] = found
	return found
}

// standIn describes a declared view to one that reads it. It returns nil for any other name.
func (c *Checker) standIn(ctx context.Context, actor access.Actor, place storage.Place, reader *Finding) (*plan.Table, error) {
	view, isDeclared := c.views[place]
	if !isDeclared || !actor.Can(access.Read, access.Database(place.Database)) {
		return nil, nil //nolint:nilnil // storage finds the table
	}
	reader.follows = true
	if view.SQL == "" {
		return nil, fault.New(fault.Invalid, "it reads the view %s, which is to be removed", place)
	}
	if slices.Contains(c.path, place) {
		return nil, fault.New(fault.Invalid, "%s would read itself", place)
	}
	found := c.Check(ctx, actor, place)
	switch {
	case found.Waits():
		reader.Awaits = found.Awaits
		return nil, fault.New(fault.NotFound, "%s is not made yet", place)
	case found.Mistake != nil:
		return nil, fault.New(fault.Invalid, "it reads %s, which has a mistake: %s", place, found.Mistake)
	case view.Materialized:
		return query.StandIn(place, found.checked), nil
	}
	return &plan.Table{Database: place.Database, Name: place.Table, View: view.SQL}, nil
}

func definitionOf(view catalog.DeclaredView) query.Definition {
	return query.Definition{Place: PlaceOf(view), SQL: view.SQL, Materialized: view.Materialized, OrReplace: true}
}
