package derived

import (
	"context"
	"fmt"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs/team/access"
)

// Freshness says how a derived table's rows stand to what they are built from.
type Freshness string

const (
	Fresh Freshness = "fresh"
	// Behind has a rebuild to come, of its own or of a table that feeds it.
	Behind     Freshness = "behind"
	Rebuilding Freshness = "rebuilding"
	// Failed keeps its old rows, and Stale follows a table that does.
	Failed Freshness = "failed"
	Stale  Freshness = "stale"
)

// State is how a derived table or a view stands.
type State struct {
	Freshness Freshness
	// Cause is the table whose rebuild has failed, and Job that rebuild. Otherwise Job is its own newest, if it has one.
	Cause storage.Place
	Job   catalog.Job
}

// States returns a function that gives the state of any table as of now. One without
// a query is Fresh. It checks no permission, so show Cause and Job only to their readers.
func (s *Service) States(ctx context.Context) (func(storage.Place) State, error) {
	all, err := s.survey(ctx)
	if err != nil {
		return nil, err
	}
	return all.state, nil
}

// StatesFor is States without the tables and jobs that the actor may not see.
func (s *Service) StatesFor(ctx context.Context, actor access.Actor) (func(storage.Place) State, error) {
	stateOf, err := s.States(ctx)
	return func(place storage.Place) State {
		state := stateOf(place)
		if s.Kinds.MayRead(ctx, actor, state.Job) != nil {
			return State{Freshness: state.Freshness}
		}
		return state
	}, err
}

// Problem says why the rows are out of date and will stay so, or is "".
func (s State) Problem() string {
	cause := ""
	if s.Job.Error != "" {
		cause = ": " + s.Job.Error
	}
	switch {
	case s.Freshness == Failed:
		return "These rows are out of date, since their rebuild failed" + cause
	case s.Freshness == Stale && s.Job.ID == 0:
		return "These rows may be out of date, since the rebuild of a table that feeds them failed"
	case s.Freshness == Stale:
		return fmt.Sprintf("These rows may be out of date, since the rebuild of %s, which feeds them, failed%s", s.Cause, cause)
	}
	return ""
}

func (v *survey) state(place storage.Place) State {
	state := State{Freshness: Fresh}
	own := v.derived(place)
	if own != nil {
		state.Job = own.last
	}
	if own != nil && underWay(own.last) {
		state.Freshness = Rebuilding
		return state
	}
	_, feeders := v.upstream([]storage.Place{place})
	for _, f := range feeders {
		switch {
		case f.saved != nil:
		case f.failed && f == own:
			return State{Freshness: Failed, Cause: place, Job: f.last}
		case f.failed:
			return State{Freshness: Stale, Cause: f.outputs[0], Job: f.last}
		case f.due || f.hasJob():
			state.Freshness = Behind
		}
	}
	return state
}
