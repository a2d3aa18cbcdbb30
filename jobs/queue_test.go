package jobs

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// bench is a queue with one worker, whose jobs do what their title's script says.
type bench struct {
	*testing.T
	*Queue
	store   *catalog.Catalog
	clock   *clockwork.FakeClock
	scripts map[string]func(context.Context, *Run) error
}

func newBench(t *testing.T) *bench {
	store, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "catalog.sqlite"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	b := &bench{T: t, store: store, clock: clockwork.NewFakeClockAt(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC))}
	b.scripts = map[string]func(context.Context, *Run) error{
		"quick":  func(context.Context, *Run) error { return nil },
		"panics": func(context.Context, *Run) error { panic("boom") },
		"flaky":  func(context.Context, *Run) error { return fault.New(fault.Temporary, "busy") },
		"denied": func(context.Context, *Run) error { return fault.New(fault.Unauthenticated, "wrong key") },
		"waits":  func(ctx context.Context, r *Run) error { return r.Wait(ctx, "Rate limited", r.Now().Add(time.Hour)) },
	}
	b.restart(nil)
	return b
}

func (b *bench) restart(settle func(context.Context, *catalog.Job) (bool, error)) {
	queue := New(b.store, b.clock)
	run := func(ctx context.Context, r *Run) error { return b.scripts[r.Title](ctx, r) }
	queue.Handle(catalog.LoadJob, Handler{Workers: 1, Run: run, Retried: true, Recover: settle})
	b.Queue = queue
	b.Cleanup(queue.Stop)
	b.must(queue.Recover(b.Context()))
	queue.Start()
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func work(title string, source int64) catalog.Work {
	return catalog.Work{
		Kind: catalog.LoadJob, Title: title, SourceID: source, LoadID: title,
		Owner: catalog.Principal{UserID: catalog.OwnerUserID}, CreatedAt: time.Unix(1, 0),
	}
}

func (b *bench) submit(title string, source int64) int64 {
	b.Helper()
	job, err := b.Submit(b.Context(), work(title, source), nil)
	b.must(err)
	return job.ID
}

// reach waits until a job has a status, and fails if it ends with another.
func (b *bench) reach(id int64, status catalog.Status) catalog.Job {
	b.Helper()
	for {
		changed := b.Changed()
		job, err := b.store.Job(b.Context(), id)
		b.must(err)
		if job.Status == status {
			return job
		}
		if job.Status.Finished() {
			b.Fatalf("job %d is %s (%s), want %s", id, job.Status, job.Error, status)
		}
		<-changed
	}
}

// pass moves the clock once that many timers are set.
func (b *bench) pass(timers int, d time.Duration) {
	b.must(b.clock.BlockUntilContext(b.Context(), timers))
	b.clock.Advance(d)
	b.announce()
}

func TestWaitingJobHoldsNoWorker(t *testing.T) {
	b := newBench(t)
	slow := b.submit("waits", 0)
	if job := b.reach(slow, catalog.Waiting); job.WaitReason != "Rate limited" || !job.WaitUntil.Equal(b.clock.Now().Add(time.Hour)) {
		t.Errorf("waiting for %q until %v", job.WaitReason, job.WaitUntil)
	}
	b.reach(b.submit("quick", 0), catalog.Success)
	b.pass(2, time.Hour)
	if job := b.reach(slow, catalog.Success); job.WaitReason != "" {
		t.Errorf("a finished job still waits for %q", job.WaitReason)
	}
}

func TestOnePersonsBacklogHoldsUpNobodyElse(t *testing.T) {
	b := newBench(t)
	colleague := catalog.User{Email: "colleague@example.com", Role: catalog.Editor}
	b.must(b.store.CreateUser(b.Context(), &colleague))
	add := func(userID int64, status catalog.Status) int64 {
		job := catalog.Job{Work: catalog.Work{Kind: catalog.QueryJob, Owner: catalog.Principal{UserID: userID}, CreatedAt: b.clock.Now()}}
		job.Status = status
		b.must(b.store.CreateJob(b.Context(), &job, nil))
		return job.ID
	}
	expectNext := func(want int64) {
		t.Helper()
		next, err := b.store.NextJob(b.Context(), catalog.QueryJob, b.clock.Now())
		if err != nil || next.ID != want {
			t.Errorf("job %d is next, want %d: %v", next.ID, want, err)
		}
	}
	add(catalog.OwnerUserID, catalog.Running)
	expectNext(add(catalog.OwnerUserID, catalog.Queued))
	expectNext(add(colleague.ID, catalog.Queued))
}

func TestKillEndsWaitingAndQueuedJobs(t *testing.T) {
	b := newBench(t)
	waiting := b.submit("waits", 1)
	b.reach(waiting, catalog.Waiting)
	retry := b.reach(b.submit("flaky", 2), catalog.Failed).RetryID
	for id, want := range map[int64]catalog.Status{waiting: catalog.Waiting, retry: catalog.Queued} {
		if former, err := b.Kill(t.Context(), id); err != nil || former != want {
			t.Errorf("Kill = %v, %v; want %v", former, err, want)
		}
		if job := b.reach(id, catalog.Killed); job.RetryID != 0 {
			t.Errorf("cancelled job %d is retried", id)
		}
	}
}

func TestJobThatTookEffectSucceedsDespiteKill(t *testing.T) {
	b := newBench(t)
	started := make(chan struct{})
	b.scripts["commits"] = func(ctx context.Context, r *Run) error {
		close(started)
		<-ctx.Done()
		return b.scripts["quick"](ctx, r)
	}
	id := b.submit("commits", 0)
	<-started
	_, err := b.Kill(t.Context(), id)
	b.must(err)
	b.reach(id, catalog.Success)
}

func TestPanicFailsOnlyItsJob(t *testing.T) {
	b := newBench(t)
	if job := b.reach(b.submit("panics", 0), catalog.Failed); !strings.Contains(job.Error, "boom") {
		t.Errorf("error = %q", job.Error)
	}
	b.reach(b.submit("quick", 0), catalog.Success)
}

func TestOnlyPassingFailuresOfSourcesAreRetried(t *testing.T) {
	b := newBench(t)
	for _, id := range []int64{b.submit("flaky", 0), b.submit("denied", 1)} {
		if job := b.reach(id, catalog.Failed); job.RetryID != 0 {
			t.Errorf("%s of source %d is retried", job.Title, job.SourceID)
		}
	}
	first := b.reach(b.submit("flaky", 2), catalog.Failed)
	job := first
	for _, delay := range retryDelays {
		retry := b.reach(job.RetryID, catalog.Queued)
		if retry.WaitUntil.Sub(job.EndedAt) != delay || retry.LoadID != first.LoadID || !retry.FirstStartedAt.Equal(first.StartedAt) {
			t.Errorf("retry = %+v", retry)
		}
		b.pass(1, delay)
		job = b.reach(retry.ID, catalog.Failed)
	}
	if job.RetryID != 0 || job.Attempt != len(retryDelays)+1 {
		t.Errorf("attempt %d has retry %d", job.Attempt, job.RetryID)
	}
}

func TestAScheduleNeverOverlapsItself(t *testing.T) {
	b := newBench(t)
	scheduleID, err := b.store.SetTiming(t.Context(), "chore", 1, catalog.Timing{})
	b.must(err)
	run := work("waits", 0)
	run.ScheduleID = scheduleID
	job, err := b.Submit(t.Context(), run, nil)
	b.must(err)
	first := job.ID
	_, err = b.Submit(t.Context(), run, nil)
	if busy, ok := errors.AsType[*catalog.BusyError](err); !ok || busy.Job.ID != first || fault.KindOf(err) != fault.Conflict {
		t.Errorf("second run: %v", err)
	}
}

func TestStopInterruptsAndTheNextStartRetries(t *testing.T) {
	b := newBench(t)
	id := b.submit("waits", 1)
	b.reach(id, catalog.Waiting)
	b.Stop()
	retry := b.reach(id, catalog.Interrupted).RetryID
	b.scripts["waits"] = b.scripts["quick"]
	b.clock.Advance(retryDelays[0])
	b.restart(nil)
	b.reach(retry, catalog.Success)
}

func TestRecoverAsksWhetherCutOffJobsTookEffect(t *testing.T) {
	b := newBench(t)
	b.Stop()
	ids := map[string]int64{}
	for _, title := range []string{"committed", "lost"} {
		job := catalog.Job{Work: work(title, 0), State: catalog.State{Status: catalog.Running}}
		b.must(b.store.CreateJob(t.Context(), &job, nil))
		ids[title] = job.ID
	}
	b.restart(func(_ context.Context, job *catalog.Job) (bool, error) { return job.LoadID == "committed", nil })
	b.reach(ids["committed"], catalog.Success)
	b.reach(ids["lost"], catalog.Interrupted)
}

func TestOnlyUnattendedJobsStayQueuedThroughAStop(t *testing.T) {
	b := newBench(t)
	b.Stop()
	byHand := catalog.Job{Work: work("quick", 0), State: catalog.State{Status: catalog.Queued}}
	ofSource := catalog.Job{Work: work("quick", 1), State: catalog.State{Status: catalog.Queued}}
	b.must(b.store.CreateJob(t.Context(), &byHand, nil))
	b.must(b.store.CreateJob(t.Context(), &ofSource, nil))
	b.restart(nil)
	b.reach(ofSource.ID, catalog.Success)
	b.reach(byHand.ID, catalog.Interrupted)
}

func TestUnstartedQueueRunsOnlyItsOwnJobs(t *testing.T) {
	b := newBench(t)
	b.Stop()
	other := catalog.Job{Work: work("quick", 0), State: catalog.State{Status: catalog.Queued}}
	b.must(b.store.CreateJob(t.Context(), &other, nil))
	b.Queue = New(b.store, b.clock)
	b.Handle(catalog.LoadJob, Handler{Workers: 1, Run: b.scripts["quick"]})
	b.reach(b.submit("quick", 0), catalog.Success)
	b.Stop()
	b.reach(other.ID, catalog.Queued)
}

// Left queued by a failed write, it would be run by the next server.
func TestACommandsJobIsNeverStoredAsQueued(t *testing.T) {
	b := newBench(t)
	b.Stop()
	command := New(b.store, b.clock)
	defer command.Stop()
	command.Handle(catalog.LoadJob, Handler{Workers: 1, Run: b.scripts["quick"]})
	var stored catalog.Status
	job, err := command.SubmitWith(work("quick", 0), func(job *catalog.Job) error {
		stored = job.Status
		return b.store.CreateJob(t.Context(), job, nil)
	})
	b.must(err)
	if job, err = command.Await(t.Context(), job.ID); err != nil || stored != catalog.Running || job.Status != catalog.Success {
		t.Errorf("it was stored as %s, and ended as %s: %v", stored, job.Status, err)
	}
}
