package web_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/connectors/format"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
	"sluice/web"
	"sluice/web/webtest"
)

// chimes is a whole feature that the rest of Sluice has never heard of. Each
// run adds the hour that it is for to the table tower.chimes.
type chimes struct {
	web.Wiring
	// failure, if set, is what the next run returns in place of chiming.
	failure atomic.Pointer[fault.Error]
}

func (c *chimes) Register() {
	c.Kinds.Add(kind.Kind{
		Name: "chime", Label: "Church bell",
		Handler: jobs.Handler{Workers: 1, Run: c.run, Retried: true},
		Target:  kind.OwnTable, LoadsRows: true,
		Describe: func(catalog.Job) (kind.Description, error) { return kind.Description{Text: "Ding dong"}, nil },
		MayRead:  func(_ context.Context, actor access.Actor, job catalog.Job) error { return kind.MustOwn(actor, job) },
	})
	c.Scheduler.Add(schedule.Subject{Name: "bell", Describe: c.describe, Prepare: c.prepare})
}

func (c *chimes) describe(context.Context, int64) (schedule.Description, error) {
	return schedule.Description{Name: "big", Title: "The big bell", Path: "/bells/big"}, nil
}

func (c *chimes) prepare(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	work := catalog.Work{
		Kind: "chime", Title: "The big bell", Owner: access.Owner.Principal, ScheduledAt: firing.ScheduledAt,
		Database: "tower", Table: "chimes", LoadID: fmt.Sprint("chime ", firing.ScheduledAt.UnixMilli()),
	}
	return func() (catalog.Job, error) { return c.Queue.Submit(ctx, work, &firing.Tick) }, nil
}

type textContent struct{ *strings.Reader }

func (textContent) Close() error { return nil }

func (c *chimes) run(ctx context.Context, run *jobs.Run) error {
	if failure := c.failure.Swap(nil); failure != nil {
		return failure
	}
	text := fmt.Sprintf(`{"hour":%d}`, run.ScheduledAt.Hour())
	open := func() (format.Content, error) { return textContent{strings.NewReader(text)}, nil }
	request := load.Request{
		Files: []format.File{{Name: "hour.jsonl", Size: int64(len(text)), Open: open}}, Untracked: true,
		Start: run.ScheduledAt, LoadID: run.LoadID, JobID: run.ID, Table: run.Table,
	}
	entry, err := c.Loader.Commit(ctx, load.Place{Database: run.Database}, request, run)
	run.Report(entry.Counts, nil)
	return err
}

// tower is a server with that feature, a schedule for it and a webhook.
type tower struct {
	*testing.T
	*chimes
	server     *webtest.Server
	clock      *clockwork.FakeClock
	scheduleID int64
	alerts     chan string
}

func newTower(t *testing.T, cron string) *tower {
	w := &tower{T: t, chimes: &chimes{}, alerts: make(chan string, 10)}
	w.clock = clockwork.NewFakeClockAt(time.Date(2027, 1, 1, 8, 30, 0, 0, time.UTC))
	w.server = webtest.StartWith(t, web.Config{Clock: w.clock}, func(app *web.App) {
		w.Wiring = app.Wiring()
		w.Register() // This is the one line of wiring.
	})
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert struct{ Kind, Title string }
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &alert) // What cannot be read fails the comparison.
		w.alerts <- alert.Kind + ": " + alert.Title
	}))
	t.Cleanup(hook.Close)
	w.server.Admin(t).Post("/settings/alerts/webhook", url.Values{"webhook.url": {hook.URL}}).Expect(t, http.StatusOK, "alerts are on")

	var err error
	w.scheduleID, err = w.Catalog.SetTiming(t.Context(), "bell", 1, schedule.Plan{Cron: cron}.Timing(w.clock.Now(), false))
	w.must(err)
	return w
}

func (w *tower) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *tower) pass(d time.Duration) {
	w.clock.Advance(d)
	w.Scheduler.Wake()
}

// expectJob waits for a job that may not exist yet, and checks how it ends.
func (w *tower) expectJob(id int64, status catalog.Status) catalog.Job {
	w.Helper()
	for {
		changed := w.Queue.Changed()
		job, err := w.Catalog.Job(w.Context(), id)
		if err != nil || !job.Status.Finished() {
			<-changed
			continue
		}
		if job.Status != status {
			w.Fatalf("job %d is %s, want %s: %s", id, job.Status, status, job.Error)
		}
		return job
	}
}

func (w *tower) expectAlert(want string) {
	w.Helper()
	got := <-w.alerts
	if got != want {
		w.Errorf("the alert is %q, want %q", got, want)
	}
}

func (w *tower) expectReply(call string, texts ...string) {
	w.Helper()
	w.server.Call(w, w.server.OwnerKey, call, nil).Expect(w, http.StatusOK, texts...)
}

func TestANewKindIsShownHiddenCountedAndUndone(t *testing.T) {
	t.Parallel()
	w := newTower(t, "@hourly")
	w.pass(30 * time.Minute)
	w.expectJob(1, catalog.Success)

	admin := w.server.Admin(t)
	admin.Get("/jobs?type=chime").Expect(t, http.StatusOK, `<option value="chime"`, "Church bell", "The big bell")
	admin.Get("/jobs/1").Expect(t, http.StatusOK, "Church bell", "/jobs/1/undo")
	w.expectReply("GET /v3/job/show/1", `"type":"chime"`, `"query":"Ding dong"`, `"num_records":1`)
	w.expectReply("GET /metrics", `sluice_jobs{kind="chime",status="success"} 1`, "sluice_rows_loaded_total 1", `sluice_schedules{kind="bell"} 1`)
	w.server.Member(t, "editor@example.com", "editor").Get("/jobs/1").Expect(t, http.StatusNotFound)
	w.expectReply("POST /api/jobs/1/undo")
}

func TestANewKindIsRetriedAndAlerts(t *testing.T) {
	t.Parallel()
	w := newTower(t, "@hourly")
	w.failure.Store(fault.New(fault.Temporary, "the rope is wet"))
	w.pass(30 * time.Minute)
	retry := w.expectJob(1, catalog.Failed).RetryID
	_, err := w.Queue.Submit(t.Context(), catalog.Work{Kind: "chime", Owner: access.Owner.Principal, ScheduleID: w.scheduleID}, nil)
	if fault.KindOf(err) != fault.Conflict {
		t.Errorf("a run beside the waiting retry gives %v", err)
	}
	_, err = w.Queue.StartNow(t.Context(), retry)
	w.must(err)
	w.expectJob(retry, catalog.Success)

	w.failure.Store(fault.New(fault.Invalid, "the bell is cracked"))
	w.pass(time.Hour)
	w.expectJob(3, catalog.Failed)
	w.expectAlert("bell: The big bell failed")
	w.expectReply("GET /metrics", `sluice_schedules_failing{kind="bell"} 1`)

	w.must(w.Catalog.RaiseStaleAlerts(t.Context(), w.clock.Now().Add(time.Hour), false))
	w.pass(time.Hour)
	w.expectJob(4, catalog.Success)
	w.expectAlert("bell: The big bell is stale")
	w.expectAlert("bell: The big bell has recovered")
}

func TestANewKindRunsWhenItIsTriggered(t *testing.T) {
	t.Parallel()
	w := newTower(t, "")
	w.failure.Store(fault.New(fault.Temporary, "the rope is wet"))
	w.must(w.Scheduler.Trigger(t.Context(), w.scheduleID))
	retry := w.expectJob(1, catalog.Failed).RetryID

	// All that asks while a run is under way gets one run after it.
	w.pass(time.Second)
	for range 3 {
		w.must(w.Scheduler.Trigger(t.Context(), w.scheduleID))
	}
	_, err := w.Queue.StartNow(t.Context(), retry)
	w.must(err)
	w.expectJob(3, catalog.Success)
	stored, err := w.Catalog.Schedule(t.Context(), w.scheduleID)
	w.must(err)
	if stored.LastJobID != 3 || !stored.DueAt.IsZero() {
		t.Errorf("the schedule stands at %+v", stored)
	}
}
