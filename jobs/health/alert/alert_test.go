package alert

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/maintenance/backup"
	"sluice/jobs/query"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow"
)

const token = "T0KEN-xyzzy"

// bench is a catalog and a queue, with a webhook and one hourly source.
type bench struct {
	*Service
	t      *testing.T
	clock  *clockwork.FakeClock
	source catalog.Source
	// load is what the source's next run does.
	load   func(*jobs.Run) error
	hook   *httptest.Server
	down   atomic.Bool
	tries  atomic.Int64
	posted chan payload
}

func newBench(t *testing.T, sourceName string) *bench {
	b := &bench{t: t, clock: clockwork.NewFakeClockAt(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)), posted: make(chan payload, 100)}
	store, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "catalog.sqlite"))
	b.must(err)
	box, err := secret.Load("", "a key for these tests")
	b.must(err)
	b.Service = &Service{Catalog: store, Queue: jobs.New(store, b.clock), Box: box, Clock: b.clock, BaseURL: "http://sluice.test/"}
	b.Scheduler = schedule.New(store, b.clock, b.Queue)
	b.Scheduler.Add((&source.Service{Catalog: store}).Subject())
	b.Scheduler.Add((&query.Service{Catalog: store}).Subject())
	b.Scheduler.Add((&workflow.Service{Catalog: store}).Subject())
	b.Scheduler.Add((&backup.Service{Catalog: store}).Subject())
	for _, kind := range []catalog.JobKind{catalog.LoadJob, catalog.QueryJob, catalog.WorkflowJob, catalog.BackupJob} {
		b.Queue.Handle(kind, jobs.Handler{Workers: 1, Retried: true, Run: func(_ context.Context, run *jobs.Run) error { return b.load(run) }})
	}
	b.hook = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var p payload
		b.tries.Add(1)
		if b.down.Load() || json.NewDecoder(r.Body).Decode(&p) != nil {
			http.Error(w, "no_service at "+r.URL.Path, http.StatusNotFound)
			return
		}
		b.posted <- p
	}))
	t.Cleanup(func() { b.hook.Close(); b.Queue.Stop(); b.must(store.Close()) })
	b.must(b.Save(t.Context(), access.Owner, "webhook", option.Values{"url": b.hook.URL + "/hooks/" + token}))

	now := b.clock.Now()
	b.source = catalog.Source{
		Name: sourceName, Database: "shop", Table: "orders", OwnerID: catalog.OwnerUserID, SavedBy: access.Owner.Principal,
		CreatedAt: now, UpdatedAt: now, Timing: schedule.Plan{Cron: "@hourly"}.Timing(now, false),
	}
	b.must(store.CreateSource(t.Context(), &b.source))
	return b
}

func (b *bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) submit() catalog.Job {
	work := catalog.Work{Kind: catalog.LoadJob, Owner: b.source.SavedBy, SourceID: b.source.ID, ScheduleID: b.source.ScheduleID, Database: "shop", Table: "orders"}
	job, err := b.Queue.Submit(b.t.Context(), work, nil)
	b.must(err)
	return job
}

func (b *bench) await(id int64) catalog.Job {
	job, err := b.Queue.Await(b.t.Context(), id)
	b.must(err)
	return job
}

// run makes one run of the source for each outcome, and returns the last.
func (b *bench) run(outcomes ...error) (job catalog.Job) {
	for _, outcome := range outcomes {
		b.load = func(*jobs.Run) error { return outcome }
		job = b.await(b.submit().ID)
	}
	return job
}

// expect sends what is waiting, and checks the events that arrive.
func (b *bench) expect(want string) (got []payload) {
	b.t.Helper()
	if _, err := b.drain(b.t.Context(), webhookChannel); err != nil && fault.KindOf(err) != fault.NotFound {
		b.t.Fatal(err)
	}
	var events []string
	for len(b.posted) > 0 {
		p := <-b.posted
		got, events = append(got, p), append(events, string(p.Event))
	}
	if strings.Join(events, " ") != want {
		b.t.Fatalf("got %v, want [%s]", events, want)
	}
	return got
}

// background runs a loop until the test ends.
func (b *bench) background(loop func(context.Context)) {
	done := make(chan struct{})
	go func() { loop(b.t.Context()); close(done) }()
	b.t.Cleanup(func() { <-done })
}

var errKey = errors.New("the API key is wrong")

func TestOneAlertForAStreakAndOneForItsEnd(t *testing.T) {
	b := newBench(t, "orders")
	b.run(nil, nil)
	b.expect("")
	b.run(errKey, errKey, errKey, nil, nil, errKey)
	got := b.expect("failed recovered failed")
	want := "Source 'orders' failed\nAt 2027-01-01 00:00 UTC, job 3 could not load shop.orders: the API key is wrong\n" +
		"It last succeeded at 2027-01-01 00:00 UTC.\nhttp://sluice.test/jobs/3"
	if got[0].Text != want || got[1].JobID != 6 || got[1].Source != "orders" {
		t.Errorf("%+v", got)
	}
	b.expect("")
}

func TestScheduledQueriesWorkflowsAndBackupsAlertToo(t *testing.T) {
	b, ctx := newBench(t, "orders"), t.Context()
	saved := catalog.SavedQuery{Name: "daily", SavedBy: access.Owner.Principal}
	b.must(b.Catalog.SaveQuery(ctx, &saved, true))
	project, err := b.Catalog.EnsureProject(ctx, "etl", catalog.OwnerUserID)
	b.must(errors.Join(err, b.Catalog.PushProject(ctx, project, []catalog.Workflow{{Name: "night"}})))
	plan, err := b.Catalog.BackupPlan(ctx)
	b.must(err)
	runOf := func(scheduleID int64) func(*catalog.Job) error {
		return func(job *catalog.Job) error {
			job.ScheduleID = scheduleID
			return b.Catalog.CreateJob(ctx, job, nil)
		}
	}
	for _, c := range []struct {
		kind           catalog.JobKind
		title, subject string
		store          func(*catalog.Job) error
	}{
		{catalog.QueryJob, "daily", "Query 'daily'", runOf(saved.ScheduleID)},
		{catalog.BackupJob, "Backup", "The backup", runOf(plan.ScheduleID)},
		{catalog.WorkflowJob, "etl/night", "Workflow 'etl/night'", func(job *catalog.Job) error {
			run := catalog.NewWorkflowRun{WorkflowRun: catalog.WorkflowRun{Job: *job, ProjectID: project.ID, Workflow: "night", SessionTime: job.CreatedAt, Pushed: true}}
			defer func() { *job = run.Job }()
			return b.Catalog.CreateWorkflowRun(ctx, &run)
		}},
	} {
		run := func(scheduledAt time.Time, outcome error) {
			b.load = func(*jobs.Run) error { return outcome }
			job, err := b.Queue.SubmitWith(catalog.Work{Kind: c.kind, Title: c.title, Owner: access.Owner.Principal, ScheduledAt: scheduledAt}, c.store)
			b.must(err)
			b.await(job.ID)
		}
		var byHand time.Time
		run(byHand, errKey)
		b.expect("")
		run(b.clock.Now(), errKey)
		run(b.clock.Now(), errKey)
		run(byHand, nil)
		run(b.clock.Now(), nil)
		got := b.expect("failed recovered")
		if got[0].Title != c.subject+" failed" || got[0].Kind != string(c.kind) || !strings.Contains(got[0].Detail, "failed: "+errKey.Error()) {
			t.Errorf("%+v", got[0])
		}
	}
}

func TestNoAlertWhileRetriesRemain(t *testing.T) {
	b := newBench(t, "orders")
	job := b.run(fault.New(fault.Temporary, "503"))
	for job.RetryID != 0 {
		b.expect("")
		_, err := b.Queue.StartNow(t.Context(), job.RetryID)
		b.must(err)
		job = b.await(job.RetryID)
	}
	if got := b.expect("failed"); got[0].JobID != job.ID || job.Attempt == 1 {
		t.Errorf("%+v", got)
	}
}

func TestAlertForATableThatShrank(t *testing.T) {
	b := newBench(t, "orders")
	b.load = func(run *jobs.Run) error {
		entry := storage.Entry{RowsBefore: 12_000, RowsAfter: 3}
		report, err := json.Marshal(runner.Report{Entry: entry, Shrank: true})
		run.Report(entry.Counts, report)
		return err
	}
	b.await(b.submit().ID)
	if got := b.expect("shrank"); !strings.Contains(got[0].Text, "from 12,000 rows to 3") {
		t.Error(got[0].Text)
	}
}

func TestRunSendsWhatWaitedAndWhatFollows(t *testing.T) {
	b := newBench(t, "orders")
	b.run(errKey)
	b.background(b.Run)
	first := <-b.posted
	b.run(nil)
	if second := <-b.posted; first.Event != catalog.RunFailed || second.Event != catalog.RunRecovered {
		t.Errorf("%s, then %s", first.Event, second.Event)
	}
}

func TestAlertsOutlastAChannelThatIsDown(t *testing.T) {
	b := newBench(t, "orders")
	b.down.Store(true)
	b.run(errKey, nil)
	// The last step is a long weekend with the lid shut.
	for i, step := range []struct {
		wait  time.Duration
		tries int64
	}{{0, 1}, {29 * time.Second, 1}, {time.Second, 2}, {59 * time.Second, 2}, {time.Second, 3}, {96 * time.Hour, 4}} {
		b.clock.Advance(step.wait)
		b.expect("")
		if b.tries.Load() != step.tries {
			t.Fatalf("step %d: %d tries", i, b.tries.Load())
		}
	}
	if settings, _ := b.Settings(t.Context(), access.Owner, "webhook"); !strings.Contains(settings.LastError, "404 Not Found: no_service") {
		t.Error(settings.LastError)
	}
	b.down.Store(false)
	b.clock.Advance(longestWait)
	b.expect("failed recovered")
	if settings, _ := b.Settings(t.Context(), access.Owner, "webhook"); settings.LastError != "" || !settings.LastSentAt.Equal(b.clock.Now()) {
		t.Errorf("%+v", settings)
	}
}

func TestOldAlertsAreDroppedAfterADayOfTries(t *testing.T) {
	b := newBench(t, "orders")
	b.down.Store(true)
	b.run(errKey)
	for range 2 * mostTries {
		b.expect("")
		b.clock.Advance(longestWait)
	}
	if b.tries.Load() != mostTries {
		t.Errorf("%d tries", b.tries.Load())
	}
	b.down.Store(false)
	b.run(nil)
	b.expect("recovered")
}

// watch starts looking for stale sources, and returns a way to let time pass in steps.
func (b *bench) watch() func(total, step time.Duration) {
	b.background(b.watchStaleness)
	b.must(b.clock.BlockUntilContext(b.t.Context(), 1))
	return func(total, step time.Duration) {
		for range total / step {
			b.clock.Advance(step)
			b.must(b.clock.BlockUntilContext(b.t.Context(), 1))
		}
	}
}

func TestOneStaleAlertUntilTheNextSuccess(t *testing.T) {
	b := newBench(t, "orders")
	pass := b.watch()
	for range 2 {
		pass(119*time.Minute, time.Minute)
		b.expect("")
		pass(5*time.Hour, time.Minute)
		if got := b.expect("stale"); got[0].URL != fmt.Sprint("http://sluice.test/sources/", b.source.ID) {
			t.Error(got[0].URL)
		}
		b.run(nil)
		b.expect("recovered")
	}
}

func TestAWakingLaptopGetsTimeToCatchUp(t *testing.T) {
	for want, runTime := range map[string]time.Duration{"": 50 * time.Minute, "stale recovered": 70 * time.Minute} {
		b := newBench(t, "orders")
		pass := b.watch()
		pass(90*time.Minute, time.Minute)
		pass(15*time.Hour, 15*time.Hour)

		finish := make(chan error)
		b.load = func(*jobs.Run) error { return <-finish }
		job := b.submit()
		b.must(b.Catalog.SkipTick(t.Context(), catalog.Tick{ScheduleID: b.source.ScheduleID, From: b.source.DueAt, To: b.clock.Now().Add(time.Hour)}))
		pass(runTime, time.Minute)
		close(finish)
		b.await(job.ID)
		pass(30*time.Minute, time.Minute)
		b.expect(want)
	}
}

func TestTextIsNoMentionOrMarkup(t *testing.T) {
	b := newBench(t, "<!channel> @here *a* & b")
	b.run(errors.New("<http://x.test|click>" + strings.Repeat("é", 5000)))
	got := b.expect("failed")[0]
	if strings.ContainsAny(got.Text, "<>") || strings.Contains(got.Text, "@here") || !strings.Contains(got.Text, "*a* &amp; b") || got.Markdown {
		t.Error(got.Text)
	}
	if got.Source != b.source.Name || strings.Count(got.Text, "é") > longestError {
		t.Errorf("%+v", got)
	}
}

func TestTheWebhookURLStaysSecret(t *testing.T) {
	b, ctx := newBench(t, "orders"), t.Context()
	settings, err := b.Settings(ctx, access.Owner, "webhook")
	b.must(err)
	if settings.Values["url"] != secret.Mask {
		t.Error(settings.Values)
	}
	b.must(b.Save(ctx, access.Owner, "webhook", settings.Values))
	b.must(b.Test(ctx, access.Owner, "webhook"))
	b.expect("test")

	b.down.Store(true)
	refused := b.Test(ctx, access.Owner, "webhook")
	b.hook.Config.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	cutOff := b.Test(ctx, access.Owner, "webhook")
	mistyped := b.Save(ctx, access.Owner, "webhook", option.Values{"url": "hooks.test/" + token})
	for _, err := range []error{refused, cutOff, mistyped} {
		if fault.KindOf(err) != fault.Invalid || strings.Contains(err.Error(), token) || strings.Contains(err.Error(), "127.0.0.1") {
			t.Error(err)
		}
	}
}

func TestRemoveForgetsWaitingAlerts(t *testing.T) {
	b, ctx := newBench(t, "orders"), t.Context()
	b.run(errKey)
	b.must(b.Remove(ctx, access.Owner, "webhook"))
	b.run(nil)
	if settings, err := b.Settings(ctx, access.Owner, "webhook"); err != nil || settings.Values != nil || b.Test(ctx, access.Owner, "webhook") == nil {
		t.Errorf("%+v, %v", settings, err)
	}
	b.must(b.Save(ctx, access.Owner, "webhook", option.Values{"url": b.hook.URL}))
	b.expect("")
}

func TestOnlyAdminsManageChannels(t *testing.T) {
	b, ctx := newBench(t, "orders"), t.Context()
	member := access.Actor{Principal: catalog.Principal{UserID: 2}}
	_, err := b.Settings(ctx, member, "webhook")
	for _, err := range []error{err, b.Save(ctx, member, "webhook", nil), b.Remove(ctx, member, "webhook"), b.Test(ctx, member, "webhook")} {
		if fault.KindOf(err) != fault.Forbidden {
			t.Error(err)
		}
	}
}
