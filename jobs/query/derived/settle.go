package derived

import (
	"context"
	"errors"
	"slices"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
)

// enoughRuns is how many runs of one follower are waited for. The first may have begun
// before the wait and the second has not, so more would only chase a stream of changes.
const enoughRuns = 2

// Settle runs all that is owed, without waiting for a burst to end, and returns
// the jobs that it saw through. A command without a server calls it in place of Run.
func (s *Service) Settle(ctx context.Context) ([]catalog.Job, error) {
	ended, busy, err := s.settle(ctx, func(all *survey) []*follower { return all.followers })
	if ctx.Err() != nil {
		err = errors.Join(err, s.cancel(context.WithoutCancel(ctx), busy))
	}
	return ended, err
}

// settle is Settle for the followers that a function picks. If it is interrupted, busy has the jobs that it was waiting for.
func (s *Service) settle(ctx context.Context, pick func(*survey) []*follower) (ended []catalog.Job, busy []int64, err error) {
	runs := map[int64]int{}
	only := func(all *survey) []*follower {
		return slices.DeleteFunc(pick(all), func(f *follower) bool { return runs[f.ScheduleID] >= enoughRuns })
	}
	for first := true; ; first = false {
		found, err := s.look(ctx, manner{resumes: first, only: only})
		if err != nil || len(found.busy) == 0 && !found.held {
			return ended, found.busy, err
		}
		for _, id := range found.busy {
			job, err := s.Queue.Await(ctx, id)
			if err != nil || !job.Status.Finished() {
				return ended, found.busy, errors.Join(err, context.Cause(ctx))
			}
			ended = append(ended, job)
			runs[job.ScheduleID]++
		}
	}
}

// cancel ends the jobs of a command that is interrupted, or the next command would take them up again.
func (s *Service) cancel(ctx context.Context, ids []int64) (err error) {
	if s.Scheduler.Running() {
		return nil
	}
	for _, id := range ids {
		_, killErr := s.Queue.Kill(ctx, id)
		err = errors.Join(err, killErr)
	}
	return err
}

// catchUp settles the derived tables that a job is about to read, and those that feed them.
func (s *Service) catchUp(ctx context.Context, run *jobs.Run, reads func() []storage.Place) error {
	tables, err := s.derivedAmong(ctx, reads)
	if err != nil || len(tables) == 0 {
		return err
	}
	all, err := s.survey(ctx)
	if err != nil {
		return err
	}
	waits, err := s.worthWaiting(ctx, all, run, tables)
	if err == nil && waits {
		err = run.Block(ctx, "Waiting for the derived tables that it reads", func() error {
			_, _, err := s.settle(ctx, func(all *survey) []*follower {
				_, feeders := all.upstream(tables)
				return slices.DeleteFunc(feeders, func(f *follower) bool { return f.last.ID == run.ID })
			})
			return err
		})
	}
	if err == nil && waits {
		all, err = s.survey(ctx)
	}
	if err != nil {
		return err
	}
	for _, place := range tables {
		if all.state(place).Problem() != "" {
			run.Flagf("It reads %s, which is out of date, since a rebuild failed", fault.Subject(place.String()))
		}
	}
	return nil
}

// derivedAmong asks what a job reads only if there is a derived table at all, so that most queries pay next to nothing.
func (s *Service) derivedAmong(ctx context.Context, reads func() []storage.Place) ([]storage.Place, error) {
	if err := s.list(ctx); err != nil {
		return nil, err
	}
	rows, err := s.Catalog.DerivedTables(ctx)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return slices.DeleteFunc(reads(), func(place storage.Place) bool {
		return !slices.ContainsFunc(rows, func(row catalog.DerivedTable) bool { return row.Database == place.Database && row.Table == place.Table })
	}), nil
}

// worthWaiting reports whether any of the tables is owed a rebuild. While other jobs are still
// filling its inputs, a person's query takes the last whole state in place of half of the next.
func (s *Service) worthWaiting(ctx context.Context, all *survey, run *jobs.Run, tables []storage.Place) (bool, error) {
	places, feeders := all.upstream(tables)
	owed := slices.ContainsFunc(feeders, func(f *follower) bool { return f.saved == nil && (f.due || f.hasJob()) })
	if !owed || !run.ScheduledAt.IsZero() {
		return owed, nil
	}
	filling, err := s.filling(ctx, run.ID)
	return !slices.ContainsFunc(places, filling.has), err
}
