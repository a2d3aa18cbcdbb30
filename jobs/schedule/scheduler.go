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
	// rest is how long an entry that could not be fired is left alone.
	rest = time.Minute
	// correction is how far the clock must go back to be taken for a mended
	// clock. Due times wait out anything less.
	correction = 3 * time.Hour
)

// Book keeps one kind of scheduled thing. A catalog.Book has all but Prepare.
type Book interface {
	Due(ctx context.Context, now time.Time) (due []catalog.Scheduled, next time.Time, err error)
	DueAfter(ctx context.Context, t time.Time) ([]catalog.Scheduled, error)
	HasRun(ctx context.Context, id int64, scheduledAt time.Time) (bool, error)
	Move(ctx context.Context, tick catalog.Tick) error
	// Prepare returns how to start an entry's run, or nil if it owes none. It may
	// change the firing, to make up an earlier tick.
	Prepare(ctx context.Context, firing *Firing) (Start, error)
}

// Start queues a run and stores its firing's tick, both or neither. A
// fault.Conflict says that the entry is busy or has just been changed.
type Start func() (catalog.Job, error)

// Firing is one run that has fallen due.
type Firing struct {
	Tick catalog.Tick
	// ScheduledAt is the tick that the run is for: the latest, if several have passed.
	ScheduledAt time.Time
	// Notes say what was missed, for the job's log.
	Notes []string
}

// Scheduler fires the entries of its books. Due times are in the books, so it
// holds nothing that a restart would lose.
type Scheduler struct {
	clock   clockwork.Clock
	queue   *jobs.Queue
	books   []*watchedBook
	wake    chan struct{}
	running atomic.Bool
}

type watchedBook struct {
	Book
	// lookedAt is zero until the book's due times are known to suit the clock.
	lookedAt time.Time
	// resting holds when to try again each entry that could not be fired.
	resting map[int64]time.Time
}

func New(clock clockwork.Clock, queue *jobs.Queue) *Scheduler {
	return &Scheduler{clock: clock, queue: queue, wake: make(chan struct{}, 1)}
}

// Add registers a book, before Run.
func (s *Scheduler) Add(book Book) { s.books = append(s.books, &watchedBook{Book: book}) }

// Wake says that a due time has changed.
func (s *Scheduler) Wake() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Running reports whether schedules fire. They do not in a command without a server.
func (s *Scheduler) Running() bool { return s.running.Load() }

// Run fires entries as they fall due, until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	s.running.Store(true)
	defer s.running.Store(false)
	for ctx.Err() == nil {
		changed := s.queue.Changed()
		var soonest time.Time
		for _, book := range s.books {
			next, err := s.look(ctx, book)
			if err != nil && ctx.Err() == nil {
				slog.Error("read the schedules", "error", err)
			}
			if soonest.IsZero() || (!next.IsZero() && next.Before(soonest)) {
				soonest = next
			}
		}
		s.nap(ctx, soonest, changed)
	}
}

// nap also ends when a job does, since that may free an entry that is due.
func (s *Scheduler) nap(ctx context.Context, until time.Time, changed <-chan struct{}) {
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

// look fires what is due in a book, and returns its next due time.
func (s *Scheduler) look(ctx context.Context, book *watchedBook) (time.Time, error) {
	now := s.now()
	if book.lookedAt.IsZero() || book.lookedAt.Sub(now) > correction {
		if err := rewind(ctx, book, now); err != nil {
			return time.Time{}, err
		}
	}
	book.lookedAt = now
	due, next, err := book.Due(ctx, now)
	resting := map[int64]time.Time{}
	for _, entry := range due {
		if until := book.resting[entry.ID]; until.After(now) && until.Sub(now) <= rest {
			resting[entry.ID] = until
			continue
		}
		err := s.fire(ctx, book, entry)
		if ctx.Err() != nil {
			break
		}
		if kind := fault.KindOf(err); err != nil && kind != fault.Conflict && kind != fault.NotFound {
			slog.Error("start a scheduled run", "name", entry.Name, "error", err)
			resting[entry.ID] = now.Add(rest)
		} else if err == nil {
			s.Wake() // its new due time may be the next one
		}
	}
	book.resting = resting
	return next, err
}

// fire starts one run for all the ticks of an entry that have passed.
func (s *Scheduler) fire(ctx context.Context, book Book, entry catalog.Scheduled) error {
	table, err := PlanOf(entry.Timing).timetable()
	if err != nil || entry.Cron == "" {
		return errors.Join(errors.New("its schedule cannot be read"), err)
	}
	first := entry.DueAt.Add(-entry.Delay).In(table.zone)
	reached := first.Add(max(s.now().Sub(entry.DueAt), 0))
	ticks, last := table.count(first, reached)
	firing := Firing{Tick: catalog.Tick{ID: entry.ID, From: entry.DueAt}, ScheduledAt: last, Notes: lateWords(ticks, first, last, reached.Sub(last))}
	if next := table.next(last); !next.IsZero() {
		firing.Tick.To = next.Add(entry.Delay)
	}
	start, err := book.Prepare(ctx, &firing)
	if err != nil {
		return err
	}
	// A tick comes round again if the delay is lengthened, or the clock set back, after its run.
	if ran, err := book.HasRun(ctx, entry.ID, firing.ScheduledAt); err != nil {
		return err
	} else if ran || start == nil {
		return book.Move(ctx, firing.Tick)
	}
	_, err = start()
	return err
}

// rewind brings back the due times that were set while the clock was far
// ahead, which would otherwise stop their schedules until that day came.
func rewind(ctx context.Context, book Book, now time.Time) error {
	entries, err := book.DueAfter(ctx, now.Add(correction))
	for _, entry := range entries {
		plan := PlanOf(entry.Timing)
		if latest := plan.Upcoming(now.Add(correction), 1); len(latest) == 0 || !entry.DueAt.After(latest[0]) {
			continue
		}
		if err := book.Move(ctx, catalog.Tick{ID: entry.ID, From: entry.DueAt, To: plan.Upcoming(now, 1)[0]}); err != nil {
			return err
		}
	}
	return err
}

// now drops the monotonic reading, which stands still while a laptop sleeps.
func (s *Scheduler) now() time.Time { return s.clock.Now().Round(0) }
