package derived

import (
	"context"
	"maps"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/query"
	"sluice/jobs/query/inputs"
)

// follower is a derived table, or a saved query that runs when its tables change.
type follower struct {
	catalog.Standing
	// reads has the tables and views that it names itself.
	reads, outputs []storage.Place
	// last is its newest job, whose ID is 0 if it has none.
	last catalog.Job
	// due says that it is owed a run. failed says that a rebuild has failed, and that nothing has changed since.
	due, failed bool

	// saved is set for a saved query, and the rest for a derived table.
	saved   *catalog.SavedQuery
	author  catalog.Principal
	attempt attempt
}

func (f *follower) hasJob() bool { return f.last.ID != 0 && !f.last.Status.Finished() }

// underWay leaves out a retry that waits for its time.
func underWay(job catalog.Job) bool {
	return job.ID != 0 && !job.Status.Finished() && (job.Status != catalog.Queued || job.WaitUntil.IsZero())
}

// survey is how all the followers stand at one moment.
type survey struct {
	*Service
	ctx          context.Context
	followers    []*follower
	restrictions []catalog.Restriction
	// tables has each that was looked up, so that all followers see the same one.
	tables map[storage.Place]lookup
}

type lookup struct {
	storage.Table
	stamp string
}

func (s *Service) survey(ctx context.Context) (*survey, error) {
	if err := s.list(ctx); err != nil {
		return nil, err
	}
	rows, err := s.Catalog.DerivedTables(ctx)
	if err != nil {
		return nil, err
	}
	saved, err := s.Catalog.SavedQueries(ctx)
	if err != nil {
		return nil, err
	}
	all := &survey{Service: s, ctx: ctx, tables: map[storage.Place]lookup{}}
	all.restrictions, err = s.Catalog.Restrictions(ctx)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		all.followers = append(all.followers, &follower{Standing: row.Standing, outputs: []storage.Place{{Database: row.Database, Table: row.Table}}})
	}
	for _, q := range saved {
		if inputs.TriggerOf(q) != nil && !q.Paused {
			all.followers = append(all.followers, &follower{Standing: q.Standing, saved: &q})
		}
	}
	// The jobs come before the tables: a job that is found ended has then left its mark on them.
	for _, f := range all.followers {
		f.last, err = s.Catalog.Job(ctx, f.LastJobID)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return nil, err
		}
	}
	all.followers = slices.DeleteFunc(all.followers, func(f *follower) bool { return f.saved == nil && !all.table(f.outputs[0]).IsDerived() })
	for _, f := range all.followers {
		if f.saved != nil {
			all.judgeSaved(f)
		} else {
			all.judgeDerived(f)
		}
	}
	return all, context.Cause(ctx)
}

// list gives the catalog the derived tables of each database that has changed.
func (s *Service) list(ctx context.Context) error {
	s.listing.Lock()
	defer s.listing.Unlock()
	s.mu.Lock()
	databases := s.unlisted
	s.unlisted = map[string]bool{}
	s.mu.Unlock()
	if len(databases) == 0 {
		return nil
	}
	rows, err := s.Catalog.DerivedTables(ctx)
	for database := range databases {
		if err == nil {
			err = s.listDatabase(ctx, database, rows)
		}
	}
	if err != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		maps.Copy(s.unlisted, databases)
	}
	return err
}

func (s *Service) listDatabase(ctx context.Context, database string, rows []catalog.DerivedTable) error {
	db, err := s.Storage.Database(ctx, database)
	var defined []storage.Table
	if err == nil {
		defined, err = db.Definitions(ctx)
	}
	if err != nil && fault.KindOf(err) != fault.NotFound {
		// One database that cannot be opened must not stop the others.
		return context.Cause(ctx)
	}
	found, known := []string{}, []string{}
	for _, table := range defined {
		if table.IsDerived() {
			found = append(found, table.Name)
		}
	}
	for _, row := range rows {
		if row.Database == database {
			known = append(known, row.Table)
		}
	}
	if slices.Equal(found, known) {
		return nil
	}
	return s.Catalog.SetDerivedTables(ctx, database, found)
}

// table takes one that cannot be read for changed, so that a job finds out why and says so.
func (v *survey) table(place storage.Place) lookup {
	found, known := v.tables[place]
	if !known {
		var err error
		found.Table, err = v.Storage.Table(v.ctx, place)
		found.stamp = inputs.StampOf(found.Table, err)
		v.tables[place] = found
	}
	return found
}

// changed reports whether any of a query's inputs is no longer as it found it.
func (v *survey) changed(home string, all []storage.Input) bool {
	return slices.ContainsFunc(all, func(input storage.Input) bool { return v.table(input.Place(home)).stamp != input.Stamp })
}

func (v *survey) judgeSaved(f *follower) {
	trigger, home := inputs.TriggerOf(*f.saved), f.saved.Database
	f.reads, f.outputs = inputs.Places(home, inputs.Direct(trigger.Inputs)), inputs.Places(home, trigger.Outputs)
	f.due = v.changed(home, trigger.Inputs)
}

func (v *survey) judgeDerived(f *follower) {
	home, definition := f.outputs[0].Database, v.table(f.outputs[0]).Definition
	f.reads = inputs.Places(home, inputs.Direct(definition.Inputs))
	f.author = catalog.Principal{UserID: definition.AuthorID, Local: definition.AuthorIsLocal}
	all := inputs.Places(home, definition.Inputs)
	f.attempt = attempt{SQL: definition.SQL, Exposed: inputs.Exposed(v.restrictions, home, all) != ""}
	for _, place := range all {
		f.attempt.Stamps = append(f.attempt.Stamps, v.table(place).stamp)
	}

	// A job that a stop cut short is tried again, until its retries have run out.
	cutShort := f.last.Status == catalog.Interrupted && f.last.Attempt == 1
	lastFailed := f.last.Status.Finished() && f.last.ID != 0 && f.last.Status != catalog.Success && !cutShort
	tried := attemptOf(f.last)
	same := tried.SQL == f.attempt.SQL && tried.Exposed == f.attempt.Exposed && slices.Equal(tried.Stamps, f.attempt.Stamps)
	// A statement can rebuild it too.
	builtSince := v.table(f.outputs[0]).LastImport.Truncate(time.Millisecond).After(f.last.EndedAt)
	f.failed = lastFailed && same && !builtSince && !v.changed(home, query.ReportOf(f.last).Tried)
	// After a failure it runs even if its rows are right again, since only a success clears its health.
	f.due = !f.failed && (lastFailed || f.attempt.Exposed || v.changed(home, definition.Inputs))
}

// derived returns the follower that is the derived table in a place, or nil.
func (v *survey) derived(place storage.Place) *follower {
	for _, f := range v.followers {
		if f.saved == nil && f.outputs[0] == place {
			return f
		}
	}
	return nil
}

// upstream returns the tables and the followers from which changes reach the given tables, and those tables too.
func (v *survey) upstream(reads []storage.Place) (places []storage.Place, followers []*follower) {
	next := slices.Clone(reads)
	for len(next) > 0 {
		place := next[0]
		next = next[1:]
		if slices.Contains(places, place) {
			continue
		}
		places = append(places, place)
		if table := v.table(place); table.IsView() {
			next = append(next, inputs.Places(place.Database, inputs.Direct(table.Definition.Inputs))...)
		}
		for _, f := range v.followers {
			if slices.Contains(f.outputs, place) && !slices.Contains(followers, f) {
				followers, next = append(followers, f), append(next, f.reads...)
			}
		}
	}
	return places, followers
}
