package jobs

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
)

// Progress is what a started job is doing.
type Progress struct {
	Doing string `json:"doing"`
	// Done is a part of Total, which is 0 when it is not known.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
}

// briefWait is the longest pause for which a job keeps its worker. Pacing
// between requests is not worth two writes to the catalog.
const briefWait = time.Second

// Run is a handler's hold on its job. Wait and Block are for one goroutine at a
// time; the rest may be called from any.
type Run struct {
	ID int64
	catalog.Work

	queue     *Queue
	lane      *lane
	cancel    context.CancelCauseFunc
	hasWorker bool
	// unrecorded is how the job ended, while the catalog cannot take that.
	unrecorded atomic.Pointer[catalog.Job]

	mu       sync.Mutex
	state    catalog.State
	progress Progress
}

func (r *Run) Now() time.Time { return r.queue.clock.Now() }

// Log adds a line, with any remedies, to the job's log.
func (r *Run) Log(note fault.Note) { r.log(catalog.Info, note) }

// Flag logs a warning and marks the job, so that lists point to it.
func (r *Run) Flag(note fault.Note) {
	r.log(catalog.Warning, note)
	r.change(func(s *catalog.State) {
		s.Flagged = true
		if !slices.Contains(s.Causes, note.Cause) {
			s.Causes = append(s.Causes, note.Cause)
		}
	})
}

// Logf is Log for a line without remedies.
func (r *Run) Logf(format string, args ...any) { r.Log(fault.Notef(format, args...)) }

// Flagf is Flag for a line without remedies.
func (r *Run) Flagf(format string, args ...any) { r.Flag(fault.Notef(format, args...)) }

func (r *Run) log(level catalog.Level, note fault.Note) {
	line := catalog.LogLine{JobID: r.ID, At: r.Now(), Level: level, Text: note.String(), Remedies: r.Possible(note.Remedies)}
	logFailure("write a job's log", r.ID, r.queue.catalog.AppendLog(context.Background(), line))
}

// Progress says what is going on; total is 0 when it is not known.
func (r *Run) Progress(doing string, done, total int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = Progress{Doing: doing, Done: done, Total: total}
}

// Phase begins a stage of the job.
func (r *Run) Phase(name string) {
	r.Progress("", 0, 0)
	r.change(func(s *catalog.State) { s.Phases = append(s.Phases, catalog.Phase{Name: name, StartedAt: r.Now()}) })
}

// Report sets the job's result, which is stored when the job ends.
func (r *Run) Report(counts record.Counts, report json.RawMessage) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state.Counts, r.state.Report = counts, report
}

// Wait pauses until a time on the wall clock, without holding a worker.
func (r *Run) Wait(ctx context.Context, reason string, until time.Time) error {
	until = until.Round(0)
	sleep := func() error {
		for r.Now().Before(until) && ctx.Err() == nil {
			SleepUntil(ctx, r.queue.clock, until, nil)
		}
		return ctx.Err()
	}
	if until.Sub(r.Now()) <= briefWait {
		return sleep()
	}
	return r.pause(ctx, reason, until, sleep)
}

// Block calls a function that waits for something else, without holding a worker.
func (r *Run) Block(ctx context.Context, reason string, block func() error) error {
	return r.pause(ctx, reason, time.Time{}, block)
}

func (r *Run) pause(ctx context.Context, reason string, until time.Time, block func() error) error {
	r.change(func(s *catalog.State) { s.Status, s.WaitReason, s.WaitUntil = catalog.Waiting, reason, until })
	r.ReleaseWorker()
	r.queue.announce()
	if err := block(); err != nil {
		return err
	}
	select {
	case r.lane.workers <- struct{}{}:
		r.hasWorker = true
	case <-ctx.Done():
		return ctx.Err()
	}
	r.change(func(s *catalog.State) { s.Status, s.WaitReason, s.WaitUntil = catalog.Running, "", time.Time{} })
	return nil
}

// ReleaseWorker lets another job of the kind start, while this one goes on under a limit of its own.
func (r *Run) ReleaseWorker() {
	if r.hasWorker {
		r.hasWorker = false
		<-r.lane.workers
	}
}

// change edits the job's state and stores it.
func (r *Run) change(edit func(*catalog.State)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit(&r.state)
	job := catalog.Job{ID: r.ID, Work: r.Work, State: r.state}
	logFailure("store a job's state", r.ID, r.queue.catalog.SaveJob(context.Background(), &job))
}

func (r *Run) job() catalog.Job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return catalog.Job{ID: r.ID, Work: r.Work, State: r.state}
}
