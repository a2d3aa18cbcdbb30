// Package jobs is the durable queue that runs every kind of job. Its
// subpackages are Sluice's features; it knows none of them.
package jobs

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// Handler runs one kind of job.
type Handler struct {
	// Workers is how many run at once. Each kind has its own, so that loads
	// never hold up a query or a preview.
	Workers int
	// Run does the work. It must return soon after ctx ends, and return nil if
	// the work took effect all the same.
	Run func(ctx context.Context, run *Run) error
	// Retried has an unattended job tried again, under the same load id, after
	// a fault that may pass or a stop.
	Retried bool
	// Recover, if set, is asked about a job that a crash cut short, and before
	// each retry. It reports whether the work took effect, and then
	// fills in the job's result.
	Recover func(ctx context.Context, job *catalog.Job) (bool, error)
	// Done, if set, is told of each job that has ended.
	Done func(job catalog.Job)
}

// lane is a handler and its free workers.
type lane struct {
	Handler
	workers chan struct{}
	// queued wakes the lane's dispatcher, which the jobs of other kinds need not do.
	queued chan struct{}
}

func (l *lane) wake() {
	select {
	case l.queued <- struct{}{}:
	default:
	}
}

// Queue starts stored jobs and records how they end.
type Queue struct {
	catalog *catalog.Catalog
	clock   clockwork.Clock
	lanes   map[catalog.JobKind]*lane

	// ctx ends, with errStopping, when the queue stops.
	ctx     context.Context
	stop    context.CancelCauseFunc
	working sync.WaitGroup

	// moving is held while a job leaves the queued state, so that it cannot be
	// both started and cancelled.
	moving sync.Mutex

	mu         sync.Mutex
	dispatches bool
	active     map[int64]*Run
	changed    chan struct{}
}

var (
	errStopping = errors.New("Sluice stopped before the job had finished")
	errKilled   = errors.New("the job was cancelled")
)

// New returns a queue that, until Start, runs only the jobs submitted to it.
// A command without a server uses it that way.
func New(store *catalog.Catalog, clock clockwork.Clock) *Queue {
	ctx, stop := context.WithCancelCause(context.Background())
	return &Queue{
		catalog: store, clock: clock, lanes: map[catalog.JobKind]*lane{},
		ctx: ctx, stop: stop, active: map[int64]*Run{}, changed: make(chan struct{}),
	}
}

// Handle registers a kind of job, before any is submitted.
func (q *Queue) Handle(kind catalog.JobKind, handler Handler) {
	q.lanes[kind] = &lane{Handler: handler, workers: make(chan struct{}, handler.Workers), queued: make(chan struct{}, 1)}
}

// Start begins running every stored job as it falls due.
func (q *Queue) Start() {
	q.mu.Lock()
	q.dispatches = true
	q.mu.Unlock()
	for kind := range q.lanes {
		q.working.Go(func() { q.dispatch(kind) })
	}
}

// Stop interrupts the running jobs and waits until they are recorded.
func (q *Queue) Stop() {
	q.moving.Lock()
	q.stop(errStopping)
	q.moving.Unlock()
	q.working.Wait()
}

// Submit stores a job and gets it started. A scheduler passes the tick
// that the job is for; others pass nil.
func (q *Queue) Submit(ctx context.Context, work catalog.Work, tick *catalog.Tick) (catalog.Job, error) {
	return q.SubmitWith(work, func(job *catalog.Job) error { return q.catalog.CreateJob(ctx, job, tick) })
}

// SubmitWith is Submit for a job that a function stores together with something else.
func (q *Queue) SubmitWith(work catalog.Work, store func(*catalog.Job) error) (catalog.Job, error) {
	work.Attempt, work.CreatedAt = 1, q.clock.Now()
	job := catalog.Job{Work: work, State: catalog.State{Status: catalog.Queued}}
	if err := q.admit(&job, store); err != nil {
		return catalog.Job{}, err
	}
	return job, nil
}

// Promise has the next server finish a job if this one stops first. It fails once the queue is stopping.
func (q *Queue) Promise(ctx context.Context, id int64) error {
	q.moving.Lock()
	defer q.moving.Unlock()
	if q.ctx.Err() != nil {
		return fault.New(fault.Temporary, "Sluice is stopping, so job %d may or may not take effect", id)
	}
	return q.catalog.PromiseJob(ctx, id)
}

// StartWaiting takes the error of submitting a run by hand. If that says that a
// retry is waiting, it starts the retry, which goes on from where the run got to.
func (q *Queue) StartWaiting(ctx context.Context, refusal error) (catalog.Job, error) {
	busy, isBusy := errors.AsType[*catalog.BusyError](refusal)
	if !isBusy || busy.Job.Status != catalog.Queued {
		return catalog.Job{}, refusal
	}
	return q.StartNow(ctx, busy.Job.ID)
}

// CancelRetry cancels the retry that a schedule has waiting, if it has one.
func (q *Queue) CancelRetry(ctx context.Context, scheduleID int64) error {
	waiting, err := q.catalog.Jobs(ctx, catalog.JobFilter{ScheduleID: scheduleID, Statuses: []catalog.Status{catalog.Queued}})
	if err != nil || len(waiting) == 0 || waiting[0].Attempt == 1 {
		return err
	}
	return q.Cancel(ctx, waiting[0].ID)
}

// Cancel kills a job that a change to the catalog has made needless, once that change has committed.
func (q *Queue) Cancel(ctx context.Context, id int64) error {
	return q.catalog.AfterCommit(ctx, func(ctx context.Context) error {
		_, err := q.Kill(ctx, id)
		return err
	})
}

// StartNow lets a queued retry start now.
func (q *Queue) StartNow(ctx context.Context, id int64) (catalog.Job, error) {
	q.moving.Lock()
	job, err := q.catalog.Job(ctx, id)
	if err == nil && job.Status == catalog.Queued {
		job.WaitReason, job.WaitUntil = "", time.Time{}
		err = q.catalog.SaveJob(ctx, &job)
	}
	q.moving.Unlock()
	if err != nil {
		return job, err
	}
	return job, q.offer(job)
}

// Kill cancels a job and returns the status that it had. A started job ends a
// moment later, and still succeeds if it had already committed.
func (q *Queue) Kill(ctx context.Context, id int64) (catalog.Status, error) {
	q.moving.Lock()
	defer q.moving.Unlock()
	job, err := q.catalog.Job(ctx, id)
	former := job.Status
	if run := q.run(id); run != nil {
		run.cancel(errKilled)
	} else if err == nil && former == catalog.Queued {
		err = q.finish(job, errKilled)
	}
	return former, err
}

// Changed returns a channel that is closed when any job is next added, waits or ends.
// Take it before looking at the jobs, so that no change is missed.
func (q *Queue) Changed() <-chan struct{} {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.changed
}

// Await returns a job once it has ended, or as it stands when ctx ends.
func (q *Queue) Await(ctx context.Context, id int64) (catalog.Job, error) {
	for {
		changed := q.Changed()
		job, err := q.catalog.Job(context.WithoutCancel(ctx), id)
		if err != nil || job.Status.Finished() {
			return job, err
		}
		// Whoever waits may be the one to free the disk, so they hear at once.
		if run := q.run(id); run != nil && run.unrecorded.Load() != nil {
			return *run.unrecorded.Load(), nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return job, nil
		}
	}
}

// Progress returns what a started job is doing; it is kept only in memory.
func (q *Queue) Progress(id int64) Progress {
	run := q.run(id)
	if run == nil {
		return Progress{}
	}
	run.mu.Lock()
	defer run.mu.Unlock()
	return run.progress
}

func (q *Queue) run(id int64) *Run {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.active[id]
}

func (q *Queue) announce() {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(q.changed)
	q.changed = make(chan struct{})
}

func logFailure(what string, job int64, err error) {
	if err != nil {
		slog.Error(what, "job", job, "error", err)
	}
}
