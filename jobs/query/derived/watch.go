package derived

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
)

// These are on the real clock, since they measure how fast changes really come.
const (
	// quiet is how long a table must be left alone before its burst of changes counts as over.
	quiet = 500 * time.Millisecond
	// longestBurst bounds the wait for that, and longestLoad the wait for jobs that are still filling the tables.
	longestBurst = 30 * time.Second
	longestLoad  = 10 * time.Minute
	// rest keeps a stream of changes from having the watcher look without pause.
	rest = 25 * time.Millisecond
	// afterError is how soon the watcher looks again if it could not.
	afterError = 20 * time.Second
)

func (s *Service) notice(notice storage.Notice) {
	s.mu.Lock()
	s.unlisted[notice.Database] = true
	s.changedAt[storage.Place(notice)] = time.Now()
	s.mu.Unlock()
	s.Wake()
}

// Wake has the watcher look again, as it must when someone's access to a database changes.
func (s *Service) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run is the watcher of a server. It starts what is owed, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	s.listAll(ctx)
	for first := true; ctx.Err() == nil; first = false {
		jobsChanged := s.Queue.Changed()
		found, err := s.look(ctx, manner{patient: true, resumes: first})
		var timer <-chan time.Time
		switch {
		case err != nil && ctx.Err() == nil:
			slog.Error("look for tables to rebuild", "error", err)
			timer = time.After(afterError)
		case found.held:
			timer = time.After(quiet / 2)
		case len(found.busy) == 0:
			jobsChanged = nil
		}
		select {
		case <-ctx.Done():
		case <-s.wake:
		case <-jobsChanged:
		case <-timer:
		}
		time.Sleep(rest)
	}
}

// listAll finds derived tables that the catalog does not know, as in a file that was put there by hand.
func (s *Service) listAll(ctx context.Context) {
	names, namesErr := s.Storage.DatabaseNames()
	rows, rowsErr := s.Catalog.DerivedTables(ctx)
	if err := errors.Join(namesErr, rowsErr); err != nil && ctx.Err() == nil {
		slog.Error("list the databases", "error", err)
	}
	for _, row := range rows {
		names = append(names, row.Database)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range names {
		s.unlisted[name] = true
	}
}

// manner says how one look treats what is owed.
type manner struct {
	// patient waits for bursts and loads to end.
	patient bool
	// resumes starts at once the jobs that an earlier process left queued.
	resumes bool
	// only, if set, picks the followers to look at.
	only func(*survey) []*follower
}

// outlook is what one look leaves to wait for.
type outlook struct {
	// busy has the followers' jobs that are under way, and retries that a server will start.
	busy []int64
	// held says that something which is due was not started, for a reason that will pass unannounced.
	held bool
}

// look starts each follower that is due, unless one that feeds it must come first.
func (s *Service) look(ctx context.Context, how manner) (found outlook, err error) {
	s.looking.Lock()
	defer s.looking.Unlock()
	all, err := s.survey(ctx)
	if err != nil {
		return found, err
	}
	s.forgetOldChanges()
	if how.only != nil {
		all.followers = how.only(all)
	}
	var filling targets
	if how.patient && slices.ContainsFunc(all.followers, func(f *follower) bool { return f.due }) {
		filling, err = s.filling(ctx, 0)
	}
	if err != nil {
		return found, err
	}
	dueSince := map[int64]time.Time{}
	if how.patient {
		defer func() { s.dueSince = dueSince }()
	}
	for _, f := range all.followers {
		if f.hasJob() {
			if err := s.follow(ctx, f, how, &found); err != nil {
				return found, err
			}
			continue
		}
		// Rows that others must not see wait for nothing.
		if !f.due || !f.attempt.Exposed && all.mustWait(f) {
			continue
		}
		since, known := s.dueSince[f.ScheduleID]
		if !known {
			since = time.Now()
		}
		if how.patient && !f.attempt.Exposed && s.unsettled(all, f, filling, time.Since(since)) {
			dueSince[f.ScheduleID], found.held = since, true
			continue
		}
		job, err := s.start(ctx, f)
		switch {
		case err == nil:
			found.busy = append(found.busy, job.ID)
		case fault.KindOf(err) == fault.Conflict:
			// Someone has just run it or changed it.
			found.held = true
		default:
			return found, err
		}
	}
	return found, nil
}

// follow adds a follower's unfinished job to those to wait for, if anything is going to run it.
func (s *Service) follow(ctx context.Context, f *follower, how manner, found *outlook) error {
	queued := f.last.Status == catalog.Queued
	resumed := queued && how.resumes && (f.due || how.patient)
	if resumed {
		if _, err := s.Queue.StartNow(ctx, f.last.ID); err != nil {
			return err
		}
	}
	if !queued || resumed || how.patient || s.Scheduler.Running() && underWay(f.last) {
		found.busy = append(found.busy, f.last.ID)
	}
	return nil
}

func (s *Service) start(ctx context.Context, f *follower) (catalog.Job, error) {
	if f.saved != nil {
		return s.Queries.RunOnChange(ctx, *f.saved)
	}
	return s.submit(ctx, f, f.author, s.Clock.Now())
}

// mustWait reports whether a follower that feeds this one is still to run.
func (v *survey) mustWait(f *follower) bool {
	_, feeders := v.upstream(f.reads)
	if slices.Contains(feeders, f) {
		// A rename has closed a cycle. A rebuild fails and says so, but a saved query would go round for ever.
		return f.saved != nil
	}
	return slices.ContainsFunc(feeders, func(feeder *follower) bool {
		return underWay(feeder.last) || feeder.due && !feeder.hasJob() && !v.stuck(feeder)
	})
}

// stuck reports whether a follower is a saved query in a cycle, and so never runs.
func (v *survey) stuck(f *follower) bool {
	_, feeders := v.upstream(f.reads)
	return f.saved != nil && slices.Contains(feeders, f)
}

func (s *Service) forgetOldChanges() {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.changedAt, func(_ storage.Place, at time.Time) bool { return time.Since(at) > quiet })
}

// targets are the tables of some jobs. A place without a table stands for a run of many tables.
type targets []storage.Place

func (t targets) has(place storage.Place) bool {
	return slices.Contains(t, place) || slices.Contains(t, storage.Place{Database: place.Database})
}

// filling returns the tables that jobs are filling, apart from one job.
func (s *Service) filling(ctx context.Context, except int64) (targets, error) {
	unfinished, err := s.Catalog.UnfinishedJobs(ctx)
	var places targets
	for _, job := range unfinished {
		if !underWay(job) || job.ID == except {
			continue
		}
		if job.Kind == catalog.TablesJob {
			places = append(places, storage.Place{Database: job.Database})
		}
		for target := s.Kinds.Target(job); target != nil; target = target.Earlier {
			places = append(places, storage.Place{Database: target.Database, Table: target.Table})
		}
	}
	return places, err
}

// unsettled reports whether more changes are on their way to a follower that has waited so long.
func (s *Service) unsettled(all *survey, f *follower, filling targets, waited time.Duration) bool {
	places, _ := all.upstream(f.reads)
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(places, func(place storage.Place) bool {
		_, justChanged := s.changedAt[place]
		inBurst := justChanged && !all.table(place).IsDerived()
		return inBurst && waited < longestBurst || filling.has(place) && waited < longestLoad
	})
}
