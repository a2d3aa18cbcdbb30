package schedule

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
)

const (
	// rest is how long a schedule that could not be fired is left alone.
	rest = time.Minute
	// correction is how far the clock must go back to be taken for a mended
	// clock. Due times wait out anything less.
	correction = 3 * time.Hour
)

// Scheduler starts runs as they fall due. Due times are in the catalog, so it
// holds nothing that a restart would lose.
type Scheduler struct {
	catalog  *catalog.Catalog
	clock    clockwork.Clock
	queue    *jobs.Queue
	subjects map[catalog.Subject]Subject
	wake     chan struct{}
	running  atomic.Bool

	// lookedAt is zero until the due times are known to suit the clock.
	lookedAt time.Time
	// resting holds when to try again each schedule that could not be fired.
	resting map[int64]time.Time
}

func New(store *catalog.Catalog, clock clockwork.Clock, queue *jobs.Queue) *Scheduler {
	return &Scheduler{catalog: store, clock: clock, queue: queue, subjects: map[catalog.Subject]Subject{}, wake: make(chan struct{}, 1)}
}

// Trigger asks for a run of a schedule that has no cron line. Asking again
// before the run starts adds nothing; asking during the run adds one after it.
func (s *Scheduler) Trigger(ctx context.Context, scheduleID int64) error {
	defer s.Wake()
	return s.catalog.MakeDue(ctx, scheduleID, s.now())
}

// Wake says that a due time has changed.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Running reports whether schedules fire. They do not in a command without a server.
func (s *Scheduler) Running() bool { return s.running.Load() }

// Run fires schedules as they fall due, until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	s.running.Store(true)
	defer s.running.Store(false)
	for ctx.Err() == nil {
		changed := s.queue.Changed()
		next, err := s.look(ctx)
		if err != nil && ctx.Err() == nil {
			slog.Error("read the schedules", "error", err)
		}
		s.sleep(ctx, next, changed)
	}
}

// sleep also ends when a job does, since that may free a schedule that is due.
func (s *Scheduler) sleep(ctx context.Context, until time.Time, changed <-chan struct{}) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-changed:
			cancel()
		case <-ctx.Done():
		}
	}()
	jobs.SleepUntil(ctx, s.clock, until, s.wake)
}

// look fires what is due, and returns the next due time.
func (s *Scheduler) look(ctx context.Context) (time.Time, error) {
	now := s.now()
	if s.lookedAt.IsZero() || s.lookedAt.Sub(now) > correction {
		if err := s.rewind(ctx, now); err != nil {
			return time.Time{}, err
		}
	}
	s.lookedAt = now
	due, next, err := s.catalog.DueSchedules(ctx, now)
	resting := map[int64]time.Time{}
	for _, schedule := range due {
		until := s.resting[schedule.ScheduleID]
		if until.After(now) && until.Sub(now) <= rest {
			resting[schedule.ScheduleID] = until
			continue
		}
		err := s.fire(ctx, schedule)
		if ctx.Err() != nil {
			break
		}
		switch kind := fault.KindOf(err); {
		case err == nil:
			s.Wake() // Its new due time may be the next one.
		case kind != fault.Conflict && kind != fault.NotFound:
			slog.Error("start a scheduled run", "subject", schedule.Subject, "id", schedule.SubjectID, "error", err)
			resting[schedule.ScheduleID] = now.Add(rest)
		}
	}
	s.resting = resting
	return next, err
}

// fire starts one run for all the ticks of a schedule that have passed.
func (s *Scheduler) fire(ctx context.Context, schedule catalog.Schedule) error {
	subject, err := s.subjectOf(schedule)
	if err != nil {
		return err
	}
	firing, err := s.firingOf(schedule)
	if err != nil {
		return err
	}
	if err := s.watch(ctx, schedule); err != nil {
		return err
	}
	start, err := subject.Prepare(ctx, &firing)
	if err != nil {
		return err
	}
	// A tick comes round again if the delay is lengthened, or the clock set back, after its run.
	ran, err := s.catalog.HasRun(ctx, schedule.ScheduleID, firing.ScheduledAt)
	if err != nil {
		return err
	}
	repeated := ran && schedule.Cron != ""
	if repeated || start == nil {
		return s.catalog.SkipTick(ctx, firing.Tick)
	}
	_, err = start()
	return err
}

func (s *Scheduler) firingOf(schedule catalog.Schedule) (Firing, error) {
	firing := Firing{SubjectID: schedule.SubjectID, Tick: catalog.Tick{ScheduleID: schedule.ScheduleID, From: schedule.DueAt}}
	if schedule.Cron == "" {
		// It was triggered, so no tick follows.
		firing.ScheduledAt = schedule.DueAt
		return firing, nil
	}
	table, err := PlanOf(schedule.Timing).timetable()
	if err != nil {
		return Firing{}, errors.Join(errors.New("its schedule cannot be read"), err)
	}
	first := schedule.DueAt.Add(-schedule.Delay).In(table.zone)
	reached := first.Add(max(s.now().Sub(schedule.DueAt), 0))
	ticks, last := table.count(first, reached)
	firing.ScheduledAt = last
	firing.Notes = lateWords(ticks, first, last, reached.Sub(last))
	if next := table.next(last); !next.IsZero() {
		firing.Tick.To = next.Add(schedule.Delay)
	}
	return firing, nil
}

// watch sets a limit for staleness where there is none. The first release stored none for workflows.
func (s *Scheduler) watch(ctx context.Context, schedule catalog.Schedule) error {
	if schedule.Cron == "" || schedule.StaleAfter != 0 {
		return nil
	}
	timing := PlanOf(schedule.Timing).Timing(s.now(), false)
	return s.catalog.WatchForStaleness(ctx, schedule.ScheduleID, timing.StaleAfter, s.now())
}

// rewind brings back the due times that were set while the clock was far
// ahead, which would otherwise stop their schedules until that day came.
func (s *Scheduler) rewind(ctx context.Context, now time.Time) error {
	schedules, err := s.catalog.SchedulesDueAfter(ctx, now.Add(correction))
	if err != nil {
		return err
	}
	for _, schedule := range schedules {
		tick, err := s.rewound(ctx, schedule, now)
		if err != nil {
			// One subject that cannot be read must not stop all the others.
			slog.Error("check a due time", "subject", schedule.Subject, "id", schedule.SubjectID, "error", err)
			continue
		}
		if tick.To.Equal(tick.From) {
			continue
		}
		if err := s.catalog.SkipTick(ctx, tick); err != nil {
			return err
		}
	}
	return nil
}

// rewound returns the tick that gives a schedule the due time that suits the clock.
func (s *Scheduler) rewound(ctx context.Context, schedule catalog.Schedule, now time.Time) (catalog.Tick, error) {
	tick := catalog.Tick{ScheduleID: schedule.ScheduleID, From: schedule.DueAt, To: schedule.DueAt}
	if schedule.Cron == "" {
		tick.To = now
		return tick, nil
	}
	plan := PlanOf(schedule.Timing)
	latest := plan.Upcoming(now.Add(correction), 1)
	if len(latest) == 0 || !schedule.DueAt.After(latest[0]) {
		return tick, nil
	}
	tick.To = plan.Upcoming(now, 1)[0]
	subject, err := s.subjectOf(schedule)
	if err == nil && subject.FirstRunFrom != nil {
		tick.To, err = subject.FirstRunFrom(ctx, schedule.SubjectID, tick.To)
	}
	return tick, err
}

// now drops the monotonic reading, which stands still while a laptop sleeps.
func (s *Scheduler) now() time.Time { return s.clock.Now().Round(0) }
