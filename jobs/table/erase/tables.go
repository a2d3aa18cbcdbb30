package erase

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sluice/db/catalog"
	"sluice/db/person"
	"sluice/db/storage"
)

// run is one search or one erasure.
type run struct {
	*Service
	order Order
	// closed are the databases that whoever asked may not write to.
	closed  []string
	request catalog.Erasure
	// resumed is set if an earlier run of the request was cut short, and recorded once this one has stored it.
	resumed, recorded bool
	list              *person.List
	// filterKey is what loads hash columns with.
	filterKey []byte
	// sightings has every table that the list applies to.
	sightings []storage.Sighting
	// unreachable describes the databases that could not be searched.
	unreachable []string
}

// found returns the tables that have the person.
func (r *run) found() []storage.Sighting {
	found := []storage.Sighting{}
	for _, sighting := range r.sightings {
		if sighting.Found() {
			found = append(found, sighting)
		}
	}
	return found
}

func covers(scope person.Scope, table storage.Sighting) bool {
	if table.Deleted {
		return slices.ContainsFunc(table.Places, func(p storage.Place) bool { return scope.Covers(table.Database, p.Table) })
	}
	return scope.Covers(table.Database, table.Table)
}

// databases opens those that a list applies to.
func (r *run) databases(ctx context.Context, list *person.List) (open []*storage.Database, err error) {
	infos, err := r.Storage.Databases(ctx)
	if err != nil {
		return nil, err
	}
	for _, info := range infos {
		inScope := list.Where(func(rule *person.Rule) bool { return rule.Applies(info.Name, rule.Table) })
		named := list.Where(func(rule *person.Rule) bool { return rule.Database == info.Name })
		switch {
		case inScope == nil:
		case info.Problem != "":
			r.cannotReach(fmt.Sprintf("the database %s, which cannot be opened", info.Name))
		// An order that names such a database gets its refusal.
		case info.Cluster != "" && (named == nil || len(r.order.Identifiers) == 0):
			r.cannotReach(fmt.Sprintf("the database %s, whose rows are in Trino", info.Name))
		default:
			db, err := r.Storage.Database(ctx, info.Name)
			if err != nil {
				return nil, err
			}
			open = append(open, db)
		}
	}
	return open, nil
}

func (r *run) cannotReach(what string) {
	if !slices.Contains(r.unreachable, what) {
		r.unreachable = append(r.unreachable, what)
	}
}

func (r *run) searchTables(ctx context.Context, list *person.List) (all []storage.Sighting, err error) {
	databases, err := r.databases(ctx, list)
	if err != nil {
		return nil, err
	}
	for _, db := range databases {
		sightings, err := db.Search(ctx, list)
		if err != nil {
			return nil, err
		}
		all = append(all, sightings...)
	}
	return all, nil
}

// eraseRows goes on past a database that fails.
func (r *run) eraseRows(ctx context.Context) error {
	databases, failed := r.databases(ctx, r.list)
	r.sightings = nil
	for _, db := range databases {
		writer, err := db.Writer(ctx)
		if err != nil {
			failed = errors.Join(failed, err)
			continue
		}
		sightings, err := writer.Erase(ctx, r.list)
		writer.Release()
		r.sightings, failed = append(r.sightings, sightings...), errors.Join(failed, err)
	}
	for _, table := range r.found() {
		r.request.Rows += table.Rows
	}
	r.notePlaces()
	return failed
}

// notePlaces adds the tables that have the person to the request, where a run that follows a crash finds them.
func (r *run) notePlaces() {
	for _, table := range r.found() {
		if !slices.Contains(r.request.Places, table.String()) {
			r.request.Places = append(r.request.Places, table.String())
		}
	}
}

// scrub rewrites the files. One in which no row was found may still have the bytes of rows that were deleted long ago.
func (r *run) scrub(ctx context.Context) error {
	databases, err := r.databases(ctx, r.list)
	if err != nil {
		return err
	}
	reach, err := r.reach(ctx, r.request.Places)
	if err != nil {
		return err
	}
	for _, derived := range reach.derived {
		db, err := r.Storage.Database(ctx, derived.place.Database)
		if err != nil {
			return err
		}
		if !slices.Contains(databases, db) {
			databases = append(databases, db)
		}
	}
	for _, db := range databases {
		r.ForgetProfiles(db.Name())
		err = errors.Join(err, db.Scrub(ctx))
	}
	return errors.Join(err, r.Catalog.Scrub(ctx))
}
