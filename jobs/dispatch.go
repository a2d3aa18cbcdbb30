package jobs

import (
	"context"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// longestSleep bounds every timer. Timers stand still while a laptop sleeps, so
// the wall clock is read again at least this often.
const longestSleep = 20 * time.Second

// SleepUntil pauses until a time, a signal or the end of ctx, but never for long:
// callers loop and look at the clock. A zero time means no time.
func SleepUntil(ctx context.Context, clock clockwork.Clock, until time.Time, signal <-chan struct{}) {
	pause := longestSleep
	if !until.IsZero() {
		pause = min(pause, until.Round(0).Sub(clock.Now()))
	}
	timer := clock.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.Chan():
	case <-signal:
	case <-ctx.Done():
	}
}

func (q *Queue) dispatching() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.dispatches
}

// offer gets a queued job started.
func (q *Queue) offer(job catalog.Job) error {
	q.announce()
	if q.dispatching() {
		q.lanes[job.Kind].wake()
		return nil
	}
	q.lanes[job.Kind].workers <- struct{}{}
	return q.launch(job)
}

// admit stores a new job and gets it started. A command's own job is stored as
// running: were it left queued, by a full disk or a kill, the next server would
// do what the command had reported as failed.
func (q *Queue) admit(job *catalog.Job, store func(*catalog.Job) error) error {
	if !q.dispatching() {
		select {
		case q.lanes[job.Kind].workers <- struct{}{}:
			q.moving.Lock()
			defer q.moving.Unlock()
			defer q.announce()
			return q.start(job, store)
		default:
		}
	}
	if err := store(job); err != nil {
		return err
	}
	return q.offer(*job)
}

// dispatch starts the jobs of one kind as workers come free.
func (q *Queue) dispatch(kind catalog.JobKind) {
	workers := q.lanes[kind].workers
	for q.ctx.Err() == nil {
		select {
		case workers <- struct{}{}:
		case <-q.ctx.Done():
			return
		}
		job, err := q.catalog.NextJob(q.ctx, kind, q.clock.Now())
		if job.ID == 0 {
			<-workers
		} else if err = q.launch(job); err == nil {
			continue
		}
		if q.ctx.Err() == nil {
			logFailure("start a job", job.ID, err)
		}
		if err != nil {
			job.WaitUntil = time.Time{}
		}
		SleepUntil(q.ctx, q.clock, job.WaitUntil, q.lanes[kind].queued)
	}
}

// launch runs a job on the worker that the caller took for it, unless the job
// was cancelled meanwhile.
func (q *Queue) launch(job catalog.Job) error {
	lane := q.lanes[job.Kind]
	q.moving.Lock()
	defer q.moving.Unlock()
	job, err := q.catalog.Job(q.ctx, job.ID)
	if err != nil || job.Status != catalog.Queued {
		<-lane.workers
		return err
	}
	return q.start(&job, func(job *catalog.Job) error { return q.catalog.SaveJob(context.WithoutCancel(q.ctx), job) })
}

// start stores a job as running, and runs it. The caller holds moving, and has taken a worker.
func (q *Queue) start(job *catalog.Job, store func(*catalog.Job) error) error {
	lane := q.lanes[job.Kind]
	job.State = catalog.State{Status: catalog.Running, StartedAt: q.clock.Now(), Flagged: job.Flagged}
	if job.FirstStartedAt.IsZero() {
		job.FirstStartedAt = job.StartedAt
	}
	err := context.Cause(q.ctx)
	if err == nil {
		err = store(job)
	}
	if err != nil {
		<-lane.workers
		return err
	}
	ctx, cancel := context.WithCancelCause(q.ctx)
	run := &Run{ID: job.ID, Work: job.Work, queue: q, lane: lane, cancel: cancel, state: job.State, hasWorker: true}
	q.mu.Lock()
	q.active[job.ID] = run
	q.mu.Unlock()
	q.working.Go(func() { q.work(ctx, run) })
	return nil
}

func (q *Queue) work(ctx context.Context, run *Run) {
	if run.job().Flagged {
		run.Flagf("An earlier attempt at this run logged a warning, which still holds")
	}
	err := safely(ctx, run)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	run.cancel(nil)
	run.ReleaseWorker()
	// Until its end is stored the job blocks its source, so a full disk is waited out.
	for {
		failure := q.finish(run.job(), err)
		logFailure("record the end of a job", run.ID, failure)
		if failure == nil || q.ctx.Err() != nil {
			break
		}
		run.unrecorded.Store(new(q.ended(run.job(), err)))
		q.announce()
		SleepUntil(q.ctx, q.clock, time.Time{}, nil)
	}
	q.mu.Lock()
	delete(q.active, run.ID)
	q.mu.Unlock()
}

// safely keeps a handler's panic to its own job.
func safely(ctx context.Context, run *Run) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.FromPanic(cause, "job", run.ID)
		}
	}()
	done, err := doneEarlier(ctx, run)
	if done || err != nil {
		return err
	}
	return run.lane.Run(ctx, run)
}

// doneEarlier reports whether an earlier attempt took effect after all, and then takes over its result.
func doneEarlier(ctx context.Context, run *Run) (bool, error) {
	if run.Attempt == 1 || run.lane.Recover == nil {
		return false, nil
	}
	job := run.job()
	done, err := run.lane.Recover(ctx, &job)
	if done {
		run.Logf("An earlier attempt had already committed this load")
		run.Report(job.Counts, job.Report)
	}
	return done, err
}
