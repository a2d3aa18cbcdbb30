package query

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

var evening = time.Date(2027, 1, 1, 16, 30, 0, 0, time.UTC)

// desk is the service on real stores, with an empty database shop.
type desk struct {
	*Service
	t     *testing.T
	clock *clockwork.FakeClock
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newDesk(t *testing.T) *desk {
	clock, dir := clockwork.NewFakeClockAt(evening), must(datadir.Open(t.TempDir()))
	store := must(catalog.Open(t.Context(), dir.Catalog()))
	s := &Service{
		Catalog: store, Storage: must(storage.Open(dir.Databases(), dir.Temp(), clock.Now)),
		Queue: jobs.New(store, clock), Accounts: access.NewAccounts(store, clock), Dir: dir, Clock: clock,
	}
	s.Kinds = kind.NewRegistry(s.Queue, s.Storage)
	s.Loader = &load.Loader{Storage: s.Storage}
	s.Scheduler = schedule.New(store, clock, s.Queue)
	s.Register()
	s.Queue.Start()
	t.Cleanup(func() {
		s.Queue.Stop()
		if err := errors.Join(s.Storage.Close(), store.Close()); err != nil {
			t.Error(err)
		}
	})
	must(s.Storage.Create(t.Context(), "shop"))
	return &desk{s, t, clock}
}

func order(sql string, into *Destination) Order {
	return Order{Spec: Spec{SQL: sql}, Database: "shop", Into: into}
}

func (d *desk) await(job catalog.Job, err error) catalog.Job {
	return must(d.Queue.Await(d.t.Context(), must(job, err).ID))
}

func (d *desk) succeed(sql string, into *Destination) catalog.Job {
	d.t.Helper()
	job := d.await(d.Issue(d.t.Context(), access.Owner, order(sql, into)))
	if job.Status != catalog.Success {
		d.t.Fatalf("%s: %s", sql, job.Error)
	}
	return job
}

// expect checks a result, written as "name:type ... | value,...;...".
func (d *desk) expect(sql, want string) {
	d.t.Helper()
	result := must(d.Result(d.t.Context(), access.Owner, d.succeed(sql, nil).ID))
	defer result.Close()
	var got string
	for _, column := range result.Columns {
		got += fmt.Sprintf("%s:%s ", column.Name, column.Type)
	}
	got += "| "
	for _, row := range must(result.Head(100)).Rows {
		for _, value := range row {
			got += string(value.JSON()) + ","
		}
		got = strings.TrimSuffix(got, ",") + ";"
	}
	if got != want {
		d.t.Errorf("%s\ngot  %s\nwant %s", sql, got, want)
	}
}

func TestAResultKeepsItsValuesAndTypesInATable(t *testing.T) {
	d := newDesk(t)
	d.succeed(`SELECT 9223372036854775807 n, 0.1E0 + 0.2 f, '007' code, 'N/A' na, '' blank, '2026-01-01' day, 1 ok, '"a"' j, '2026-01-01 10:00:00' at, NULL none, 5 time`,
		&Destination{Database: "shop", Table: "t"})
	writer := must(must(d.Storage.Database(t.Context(), "shop")).Writer(t.Context()))
	for column, to := range map[string]record.Type{"ok": record.Boolean, "j": record.JSON, "at": record.Timestamp} {
		if err := writer.Retype(t.Context(), "t", column, to); err != nil {
			t.Fatal(err)
		}
	}
	writer.Release()

	job := d.succeed("SELECT *, n FROM t", &Destination{Database: "marts", Table: "copy", Mode: record.Replace})
	const columns = "n:long f:double code:string na:string blank:string day:string ok:boolean j:json at:timestamp none: "
	d.expect("SELECT * FROM marts.copy", columns+`n_2:long time:long | 9223372036854775807,0.30000000000000004,"007","N/A","","2026-01-01",true,"a","2026-01-01 10:00:00",null,9223372036854775807,5;`)
	if entry := ReportOf(job).Entry; entry == nil || entry.LoadID != job.LoadID || entry.State != storage.Undoable {
		t.Errorf("the commit is %+v", entry)
	}

	d.succeed("SELECT * FROM t WHERE false", &Destination{Database: "shop", Table: "t", Mode: record.Replace})
	d.expect("SELECT * FROM t", columns+"time:long | ")
}

func TestWritingFollowsTheModes(t *testing.T) {
	d := newDesk(t)
	into := &Destination{Database: "shop", Table: "t"}
	d.succeed("SELECT 1 id, 'a' v", into)
	d.succeed("SELECT 1 id, 'a' v", into)
	d.succeed("SELECT 1 id, 'b' v UNION SELECT 2, 'c'", &Destination{Database: "shop", Table: "t", Mode: record.Merge, MergeKeys: []string{"id"}})
	if job := d.await(d.Issue(t.Context(), access.Owner, order("SELECT '3' id UNION ALL SELECT 'x'", into))); !strings.Contains(job.Error, "column id") {
		t.Errorf("a misfit ended as %s: %s", job.Status, job.Error)
	}
	d.expect("SELECT id, v, time - TD_SCHEDULED_TIME() age FROM t", `id:long v:string age:long | 1,"b",0;1,"b",0;2,"c",0;`)
}

func TestAResultIsLoadedAsBatches(t *testing.T) {
	d := newDesk(t)
	const numbers = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30000) "
	d.succeed(numbers+"SELECT i, iif(i < 30000, i, 0.5) late FROM n", &Destination{Database: "shop", Table: "t"})
	d.expect("SELECT count(*) n, sum(i) total, min(late) late FROM t", "n:long total:long late:double | 30000,450015000,0.5;")
}

// As a file, it would be refused for expanding to over 500 times its size.
func TestALargeResultThatCompressesWellIsLoaded(t *testing.T) {
	d := newDesk(t)
	d.succeed("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300) SELECT rpad('', 1000000, 'x') v FROM n",
		&Destination{Database: "shop", Table: "t"})
	d.expect("SELECT count(*) n FROM t", "n:long | 300;")
}

func TestAScheduledRunThatWasCutOffIsRetriedUntilTheQueryChanges(t *testing.T) {
	d, ctx := newDesk(t), t.Context()
	id := must(d.Save(ctx, access.Owner, Saved{Name: "one", Order: order("SELECT 1 n", &Destination{Database: "shop", Table: "t"})}))
	saved := must(d.Find(ctx, access.Owner, id))
	cutOff := func() (retryID int64) {
		job := catalog.Job{Work: saved.work(access.Owner.Principal), State: catalog.State{Status: catalog.Running}}
		job.ScheduleID, job.ScheduledAt, job.CreatedAt, job.Attempt = saved.ScheduleID, evening, evening, 1
		if err := errors.Join(d.Catalog.CreateJob(ctx, &job, nil), d.Queue.Recover(ctx)); err != nil {
			t.Fatal(err)
		}
		return must(d.Catalog.Job(ctx, job.ID)).RetryID
	}

	retryID := cutOff()
	if job := d.await(d.Run(ctx, access.Owner, id)); job.ID != retryID || job.Status != catalog.Success {
		t.Errorf("running it by hand gave job %d, which is %s; the retry is job %d", job.ID, job.Status, retryID)
	}
	d.expect("SELECT n FROM t", "n:long | 1;")

	retryID = cutOff()
	saved.SQL = "SELECT 2 n"
	must(d.Save(ctx, access.Owner, saved))
	if status := must(d.Catalog.Job(ctx, retryID)).Status; status != catalog.Killed {
		t.Errorf("the retry of the earlier SQL is %s", status)
	}
}

func TestACrashIsSettledByTheLedger(t *testing.T) {
	d := newDesk(t)
	committed := d.succeed("SELECT 1 a", &Destination{Database: "marts", Table: "t"})
	lost := d.await(d.Issue(t.Context(), access.Owner, order("SELECT nothing", &Destination{Database: "marts", Table: "t"})))
	for job, want := range map[*catalog.Job]catalog.Status{&committed: catalog.Success, &lost: catalog.Interrupted} {
		job.Status, job.Report = catalog.Running, Report{}.encode()
		if err := errors.Join(d.Catalog.SaveJob(t.Context(), job), d.Queue.Recover(t.Context())); err != nil {
			t.Fatal(err)
		}
		if got := d.await(*job, nil); got.Status != want || (ReportOf(got).Entry != nil) != (want == catalog.Success) {
			t.Errorf("got %s with %s, want %s", got.Status, got.Report, want)
		}
	}
}

func TestAJobRecordsTheDatabasesThatItRead(t *testing.T) {
	d := newDesk(t)
	d.succeed("SELECT 'secret' a", &Destination{Database: "payroll", Table: "t"})
	job := d.await(d.Issue(t.Context(), access.Owner, order("SELECT TD_TIME_RANGE(1, a) FROM payroll.t", nil)))
	if others := ReportOf(job).Others; !strings.Contains(job.Error, "secret") || fmt.Sprint(others) != "[payroll]" {
		t.Errorf("a job that failed with %q read %v", job.Error, others)
	}
}

func TestAResultNeedsEveryDatabaseThatItsJobTouched(t *testing.T) {
	d := newDesk(t)
	outsider := access.Owner
	outsider.Closed = []string{"payroll"}
	payroll := &Destination{Database: "payroll", Table: "t"}
	for i, job := range []catalog.Job{d.succeed("SELECT 0 a", nil), d.succeed("SELECT 1 a", payroll), d.succeed("SELECT a FROM payroll.t", nil)} {
		result, err := d.Result(t.Context(), outsider, job.ID)
		if err == nil {
			result.Close()
		}
		if (err == nil) != (i == 0) || strings.Contains(fmt.Sprint(err), "payroll") {
			t.Errorf("%s: %v", job.Title, err)
		}
	}
	must(d.Save(t.Context(), access.Owner, Saved{Name: "pay", Order: order("SELECT 1", payroll)}))
	if saved := must(d.List(t.Context(), outsider)); len(saved) > 0 {
		t.Errorf("an outsider sees %v", saved)
	}
}

func TestASavedQueryNeverOverlapsItself(t *testing.T) {
	d := newDesk(t)
	endless := order("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n", nil)
	id := must(d.Save(t.Context(), access.Owner, Saved{Name: "endless", Order: endless, Schedule: schedule.Plan{Cron: "@hourly"}}))
	first := must(d.Run(t.Context(), access.Owner, id))
	for must(d.Catalog.Job(t.Context(), first.ID)).Status == catalog.Queued {
		runtime.Gosched()
	}
	_, err := d.Run(t.Context(), access.Owner, id)
	due, _, dueErr := d.Catalog.DueSchedules(t.Context(), evening.Add(time.Hour))
	if fault.KindOf(err) != fault.Conflict || len(due) > 0 || dueErr != nil {
		t.Errorf("a second run gave %v, and %v are due (%v)", err, due, dueErr)
	}
}

func TestMissedTicksAreMadeUpOnlyWhereTheyWouldLeaveAGap(t *testing.T) {
	for mode, want := range map[record.Mode]string{record.Append: `"17";"18";"19";`, record.Replace: `"19";`} {
		d := newDesk(t)
		hourly := order("SELECT TD_TIME_FORMAT(TD_SCHEDULED_TIME(), 'HH') hour", &Destination{Database: "shop", Table: "t", Mode: mode})
		id := must(d.Save(t.Context(), access.Owner, Saved{Name: "hours", Order: hourly, Schedule: schedule.Plan{Cron: "@hourly", Delay: time.Minute}}))
		d.clock.Advance(3 * time.Hour)
		ctx, stop := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		go func() { d.Scheduler.Run(ctx); close(stopped) }()
		for changed := d.Queue.Changed(); must(d.Find(ctx, access.Owner, id)).DueAt.Before(d.clock.Now()); changed = d.Queue.Changed() {
			<-changed
		}
		stop()
		<-stopped
		d.await(catalog.Job{ID: must(d.Find(t.Context(), access.Owner, id)).LastJobID}, nil)
		d.expect("SELECT hour FROM t", "hour:string | "+want)
		// Were the clock set back, not only the newest tick would be passed over.
		scheduleID := must(d.Find(t.Context(), access.Owner, id)).ScheduleID
		ran := must(d.Catalog.HasRun(t.Context(), scheduleID, evening.Add(30*time.Minute)))
		if ran != (mode == record.Append) {
			t.Errorf("in mode %s, the first tick has run: %v", mode, ran)
		}
	}
}
