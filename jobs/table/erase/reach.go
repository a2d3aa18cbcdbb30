package erase

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/storage"
)

// reach is some tables, with all the names under which jobs may have known them or read their rows.
type reach struct {
	// places has their names, past and present, and those of the views and derived tables over them.
	places map[storage.Place]bool
	// jobs are those in their ledgers.
	jobs    map[int64]bool
	derived []definedTable
	// moved is set if one came from another database. If an earlier release moved it, its former names are not known.
	moved bool
}

type definedTable struct {
	place storage.Place
	storage.Table
}

// reach follows the tables with some names, which are written database.table.
func (r *run) reach(ctx context.Context, names []string) (*reach, error) {
	return r.reachOf(ctx, named(r.sightings, names))
}

func named(tables []storage.Sighting, names []string) []storage.Sighting {
	return slices.DeleteFunc(slices.Clone(tables), func(table storage.Sighting) bool { return !slices.Contains(names, table.String()) })
}

func (r *run) reachOf(ctx context.Context, tables []storage.Sighting) (*reach, error) {
	found := &reach{places: map[storage.Place]bool{}, jobs: map[int64]bool{}}
	for _, table := range tables {
		for _, place := range table.Places {
			found.places[place] = true
			found.moved = found.moved || place.Database != table.Database
		}
		for _, id := range table.Jobs {
			found.jobs[id] = true
		}
	}
	if len(found.places) == 0 {
		return found, nil
	}
	defined, err := r.definedTables(ctx)
	for grown := true; grown; {
		grown = false
		defined = slices.DeleteFunc(defined, func(table definedTable) bool {
			reads := slices.ContainsFunc(table.Definition.Inputs, func(input storage.Input) bool {
				return found.places[input.Place(table.place.Database)]
			})
			if !reads {
				return false
			}
			found.places[table.place], grown = true, true
			if table.IsDerived() {
				found.derived = append(found.derived, table)
			}
			return true
		})
	}
	return found, err
}

// definedTables returns the views and derived tables of the databases that are in files and can be opened.
func (r *run) definedTables(ctx context.Context) (defined []definedTable, err error) {
	infos, err := r.Storage.Databases(ctx)
	if err != nil {
		return nil, err
	}
	for _, info := range infos {
		if info.Problem != "" || info.Cluster != "" {
			continue
		}
		db, err := r.Storage.Database(ctx, info.Name)
		if err != nil {
			return nil, err
		}
		tables, err := db.Definitions(ctx)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			defined = append(defined, definedTable{storage.Place{Database: info.Name, Table: table.Name}, table})
		}
	}
	return defined, nil
}

// rebuilds reports whether a place has a derived table over the tables.
func (x *reach) rebuilds(place storage.Place) bool {
	return slices.ContainsFunc(x.derived, func(table definedTable) bool { return table.place == place })
}

// fedBy reports whether a job loaded one of the tables, or tried to.
func (x *reach) fedBy(job catalog.Job) bool {
	return x.jobs[job.ID] || x.places[storage.Place{Database: job.Database, Table: job.Table}]
}

// readBy reports whether a job is a query that names one of the tables.
func (x *reach) readBy(job catalog.Job) bool {
	var spec struct{ SQL string }
	_ = json.Unmarshal(job.Spec, &spec) // A job of another kind has no SQL.
	return x.namedIn(spec.SQL, job.Database)
}

var word = regexp.MustCompile(`\w+`)

// namedIn reports whether SQL that ran in a database, or with "" in any, names one of the tables.
func (x *reach) namedIn(sql, database string) bool {
	words := word.FindAllString(strings.ToLower(sql), -1)
	for place := range x.places {
		inDatabase := database == "" || place.Database == database || slices.Contains(words, place.Database)
		if inDatabase && slices.Contains(words, place.Table) {
			return true
		}
	}
	return false
}
