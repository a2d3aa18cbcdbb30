package query

import (
	"context"
	"errors"
	"strings"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

// MaxRunsAtOnce bounds the runs that RunFor queues.
const MaxRunsAtOnce = 1000

// ByName finds a saved query, whatever the case of its name.
func (s *Service) ByName(ctx context.Context, actor access.Actor, name string) (Saved, error) {
	all, err := s.List(ctx, actor)
	if err != nil {
		return Saved{}, err
	}
	for _, saved := range all {
		if strings.EqualFold(saved.Name, name) {
			return saved, nil
		}
	}
	return Saved{}, fault.New(fault.NotFound, "Saved query '%s' does not exist", name)
}

// RunFor queues count runs of a saved query: one for a time, and the others for its
// schedule's next ticks. They run one after another, and after any that is under way.
func (s *Service) RunFor(ctx context.Context, actor access.Actor, id int64, first time.Time, count int) ([]catalog.Job, error) {
	saved, err := s.Find(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	if err := s.check(ctx, actor, saved.Order); err != nil {
		return nil, err
	}
	ticks := saved.Schedule
	ticks.Delay = 0
	times := []time.Time{first}
	if ticks.Cron != "" {
		times = append(times, ticks.Upcoming(first, count-1)...)
	}
	if len(times) < count {
		return nil, fault.Field("num", "must be 1, since the query has no schedule that would give the other times")
	}
	var queued []catalog.Job
	for len(queued) < count {
		saved.ScheduledAt = times[len(queued)]
		saved.Backfill = s.overtaken(saved.Schedule, saved.ScheduledAt)
		job, err := s.submit(ctx, saved, actor.Principal, nil)
		if busy, isBusy := errors.AsType[*catalog.BusyError](err); isBusy {
			saved.After = busy.Job.ID
			continue
		}
		if err != nil {
			return queued, err
		}
		queued, saved.After = append(queued, job), job.ID
	}
	return queued, nil
}

// overtaken reports whether the run of a later tick than a time has already fallen due.
func (s *Service) overtaken(plan schedule.Plan, at time.Time) bool {
	if plan.Cron == "" {
		return false
	}
	next := plan.Upcoming(at.Add(plan.Delay), 1)
	return len(next) > 0 && !next[0].After(s.Clock.Now())
}

// awaitTurn waits, without a worker, for the run that this one was queued behind.
func (s *Service) awaitTurn(ctx context.Context, run *jobs.Run, earlier int64) error {
	if earlier == 0 {
		return nil
	}
	return run.Block(ctx, "Waiting for the run before it", func() error {
		for earlier != 0 && ctx.Err() == nil {
			job, err := s.Queue.Await(ctx, earlier)
			if err != nil {
				return err
			}
			earlier = 0
			if job.Status == catalog.Killed {
				earlier = stored(job.Work).After // It may have been cancelled before its own turn.
			}
		}
		return ctx.Err()
	})
}
