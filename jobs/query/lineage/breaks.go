package lineage

import (
	"context"
	"slices"

	"sluice/db/storage"
	"sluice/jobs/team/access"
)

// Breaks names what would stop working, or go stale, without a table under its name. With
// a column it starts from those that read that column, and without a table from the whole database.
func (s *Service) Breaks(ctx context.Context, actor access.Actor, place storage.Place, column string) ([]string, error) {
	if err := actor.May(access.Read, access.Database(place.Database)); err != nil {
		return nil, err
	}
	all, err := s.flows(ctx, actor)
	if err != nil {
		return nil, err
	}
	var broken []Key
	for _, edge := range all.edges {
		reads := edge.From.Place == place && (column == "" || slices.Contains(edge.Columns, column))
		fromOutside := place.Table == "" && edge.From.Place.Database == place.Database && all.home(edge.To) != place.Database
		if (reads || fromOutside) && !slices.Contains(broken, edge.To) {
			broken = append(broken, edge.To)
		}
	}
	// What a saved query or a task has written stays as it is, so its readers go on working.
	for i := 0; i < len(broken); i++ {
		for _, edge := range all.edges {
			if edge.From == broken[i] && edge.From.Kind == "" && !slices.Contains(broken, edge.To) {
				broken = append(broken, edge.To)
			}
		}
	}
	names := make([]string, len(broken))
	for i, key := range broken {
		names[i] = all.node(key).String()
	}
	checks, err := s.Checks.Needing(ctx, place.Database, place.Table, column)
	return append(names, checks...), err
}

// home is the database in which a node's query finds bare names.
func (f *flows) home(key Key) string {
	if key.Kind == SavedQuery {
		return f.saved[key.ID].Database
	}
	if key.Kind == Task {
		return f.tasks[key].Order.Database
	}
	return key.Place.Database
}
