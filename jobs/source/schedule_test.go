package source_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// scheduled is a running scheduler, queue and catalog, whose loads do nothing.
type scheduled struct {
	*source.Service
	t     testing.TB
	clock *clockwork.FakeClock
	// hold, while set, keeps loads running until it is closed.
	hold  atomic.Pointer[chan struct{}]
	looks atomic.Int64
	stop  func()
}

var evening = time.Date(2027, 1, 1, 16, 30, 0, 0, time.UTC)

// withScheduler runs a test in a bubble, so that it can wait until all is still.
func withScheduler(t *testing.T, test func(t *testing.T, s *scheduled)) {
	synctest.Test(t, func(t *testing.T) {
		s := newScheduled(t)
		s.start()
		test(t, s)
	})
}

func newScheduled(t testing.TB) *scheduled {
	s := &scheduled{t: t, clock: clockwork.NewFakeClockAt(evening), stop: func() {}}
	store, err := catalog.Open(t.Context(), filepath.Join(t.TempDir(), "catalog.sqlite"))
	s.must(err)
	s.Service = &source.Service{Catalog: store, Clock: s.clock}
	t.Cleanup(func() { s.stop(); s.must(store.Close()) })
	return s
}

func (s *scheduled) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scheduled) start() {
	s.Queue = jobs.New(s.Catalog, s.clock)
	s.Queue.Handle(catalog.LoadJob, jobs.Handler{Workers: 2, Run: func(context.Context, *jobs.Run) error {
		if hold := s.hold.Load(); hold != nil {
			<-*hold
		}
		return nil
	}})
	s.Runner, s.Scheduler = &runner.Service{Queue: s.Queue}, schedule.New(s.Catalog, counted{s.clock, &s.looks}, s.Queue)
	s.Scheduler.Add(s.Subject())
	s.Queue.Start()
	ctx, cancel := context.WithCancel(s.t.Context())
	done := make(chan struct{})
	go func() { s.Scheduler.Run(ctx); close(done) }()
	s.stop = func() { cancel(); <-done; s.Queue.Stop() }
	synctest.Wait()
}

// counted is a clock that counts the scheduler's looks, by the sleep that follows each.
type counted struct {
	clockwork.Clock
	looks *atomic.Int64
}

func (c counted) NewTimer(d time.Duration) clockwork.Timer {
	c.looks.Add(1)
	return c.Clock.NewTimer(d)
}

func (s *scheduled) add(name string, plan schedule.Plan, config string) int64 {
	saved := catalog.Source{
		Key: name, Name: name, Config: json.RawMessage(config), OwnerID: catalog.OwnerUserID, SavedBy: access.Owner.Principal,
		CreatedAt: evening, UpdatedAt: evening, Timing: plan.Timing(s.clock.Now(), false),
	}
	s.must(s.Catalog.CreateSource(s.t.Context(), &saved))
	return saved.ID
}

func (s *scheduled) schedule(plan schedule.Plan) int64 {
	defer synctest.Wait()
	defer s.Scheduler.Wake()
	return s.add(plan.Words(), plan, `{"in": {"type": "file"}}`)
}

func (s *scheduled) pass(d time.Duration) {
	synctest.Wait()
	s.clock.Advance(d)
	synctest.Wait()
}

func (s *scheduled) runs(id int64) []catalog.Job {
	runs, err := s.Catalog.Jobs(s.t.Context(), catalog.JobFilter{SourceID: id})
	s.must(err)
	slices.Reverse(runs)
	return runs
}

// expect checks the ticks that a source has run for, and when it is next due.
func (s *scheduled) expect(id int64, want string) {
	s.t.Helper()
	var got string
	for _, run := range s.runs(id) {
		got += run.ScheduledAt.Format("15:04 ")
	}
	saved, err := s.Catalog.Source(s.t.Context(), id)
	s.must(err)
	got += saved.DueAt.Format("next Jan 2 15:04")
	if got != want {
		s.t.Errorf("got %q, want %q", got, want)
	}
}

func (s *scheduled) notes(job catalog.Job) string {
	spec, err := runner.SpecOf(job.Work)
	s.must(err)
	return strings.Join(spec.Notes, "\n")
}

var hourly = schedule.Plan{Cron: "@hourly"}

func TestScheduleFiresAtItsTickPlusDelay(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *scheduled) {
		id := s.schedule(schedule.Plan{Cron: "@hourly", Delay: 5 * time.Minute})
		s.pass(35*time.Minute - time.Millisecond)
		s.expect(id, "next Jan 1 17:05")
		s.pass(time.Millisecond)
		s.expect(id, "17:00 next Jan 1 18:05")
		if run := s.runs(id)[0]; run.Status != catalog.Success || s.notes(run) != "" || !s.Scheduler.Running() {
			t.Errorf("%+v", run)
		}
	})
}

func TestScheduleRunsOnceADayForAYear(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *scheduled) {
		zones := map[int64]string{}
		for zone, cron := range map[string]string{
			"Europe/Berlin": "15 2 * * *", "America/Santiago": "@daily", "Africa/Cairo": "30 23 * * *", "Australia/Lord_Howe": "15 2 * * *",
		} {
			zones[s.schedule(schedule.Plan{Cron: cron, Timezone: zone})] = zone
		}
		for {
			_, next, err := s.Catalog.DueSchedules(t.Context(), s.clock.Now())
			s.must(err)
			if next.After(evening.AddDate(1, 0, 0)) {
				break
			}
			s.pass(next.Sub(s.clock.Now()))
		}
		for id, name := range zones {
			zone, _ := time.LoadLocation(name)
			days, runs := map[string]bool{}, s.runs(id)
			for _, run := range runs {
				days[run.StartedAt.In(zone).Format(time.DateOnly)] = true
			}
			if len(runs) != 365 || len(days) != 365 {
				t.Errorf("%s: %d runs on %d days", name, len(runs), len(days))
			}
		}
	})
}

func TestScheduleCatchesUpOnce(t *testing.T) {
	for _, restart := range []bool{false, true} {
		withScheduler(t, func(t *testing.T, s *scheduled) {
			id := s.schedule(hourly)
			s.pass(30 * time.Minute)
			if restart {
				s.stop()
			}
			s.pass(15*time.Hour + 20*time.Minute)
			if restart {
				s.start()
			}
			s.expect(id, "17:00 08:00 next Jan 2 09:00")
			if notes := s.notes(s.runs(id)[1]); !strings.Contains(notes, "Missed 15 scheduled runs, from 2027-01-01 18:00 UTC to 2027-01-02 08:00 UTC") {
				t.Error(notes)
			}
		})
	}
}

func TestScheduleWaitsForABusySource(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *scheduled) {
		hold := make(chan struct{})
		s.hold.Store(&hold)
		id := s.schedule(hourly)
		s.pass(30 * time.Minute)
		before := s.looks.Load()
		s.pass(time.Hour)
		s.pass(10 * time.Minute)
		s.expect(id, "17:00 next Jan 1 18:00")
		if looks := s.looks.Load() - before; looks != 2 {
			t.Errorf("looked %d times", looks)
		}
		close(hold)
		s.pass(0)
		s.expect(id, "17:00 18:00 next Jan 1 19:00")
		if notes := s.notes(s.runs(id)[1]); !strings.Contains(notes, "starts 10 minutes late") {
			t.Error(notes)
		}
	})
}

func TestScheduleDoesNotMakeUpForAPause(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *scheduled) {
		id := s.schedule(hourly)
		s.must(s.SetPaused(t.Context(), access.Owner, id, true))
		s.pass(3 * time.Hour)
		s.must(s.SetPaused(t.Context(), access.Owner, id, false))
		s.pass(0)
		s.expect(id, "next Jan 1 20:00")
		s.pass(30 * time.Minute)
		s.expect(id, "20:00 next Jan 1 21:00")
	})
}

func TestScheduleGoesOnPastABrokenSource(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *scheduled) {
		broken := s.add("broken", hourly, `"no config"`)
		sound := s.schedule(hourly)
		s.pass(30 * time.Minute)
		s.expect(sound, "17:00 next Jan 1 18:00")
		s.expect(broken, "next Jan 1 17:00")

		mended, err := s.Catalog.Source(t.Context(), broken)
		s.must(err)
		mended.Config = json.RawMessage(`{"in": {"type": "file"}}`)
		s.must(s.Catalog.UpdateSource(t.Context(), &mended))
		s.pass(time.Minute)
		s.expect(broken, "17:00 next Jan 1 18:00")
	})
}

func TestScheduleRunsATickOnceWhenItsDelayGrows(t *testing.T) {
	withScheduler(t, func(t *testing.T, s *scheduled) {
		id := s.schedule(hourly)
		s.pass(30 * time.Minute)
		later := schedule.Plan{Cron: "@hourly", Delay: 10 * time.Minute}
		_, err := s.Catalog.SetTiming(t.Context(), catalog.SourceSubject, id, later.Timing(s.clock.Now(), false))
		s.must(err)
		s.pass(10 * time.Minute)
		s.expect(id, "17:00 next Jan 1 18:10")
	})
}

func TestScheduleSurvivesAClockSetBack(t *testing.T) {
	withScheduler(t, func(_ *testing.T, s *scheduled) {
		id := s.schedule(hourly)
		setBack := func(d time.Duration) { s.pass(-d); s.Scheduler.Wake(); s.pass(0) }
		s.pass(30 * time.Minute)
		setBack(90 * time.Minute)
		s.pass(90 * time.Minute)
		s.expect(id, "17:00 next Jan 1 18:00")

		const years = 1000*24*time.Hour + 5*time.Hour
		s.pass(years)
		setBack(years)
		s.expect(id, "17:00 22:00 next Jan 1 18:00")
		s.pass(time.Hour)
		s.expect(id, "17:00 22:00 18:00 next Jan 1 19:00")
	})
}

// An idle server makes one such look every 20 seconds.
func BenchmarkIdleLookAt10000Schedules(b *testing.B) {
	s := newScheduled(b)
	for i := range 10_000 {
		s.add(fmt.Sprint(i), schedule.Plan{Cron: fmt.Sprintf("%d 3 * * *", i%60)}, "{}")
	}
	for b.Loop() {
		_, _, err := s.Catalog.DueSchedules(b.Context(), evening)
		s.must(err)
		s.must(s.Catalog.RaiseStaleAlerts(b.Context(), evening, false))
	}
}
