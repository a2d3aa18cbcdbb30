package catalog

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/db/fault"
)

// Subject is a type of thing that has schedules. Alerts show it as their kind.
type Subject string

// These subjects are stored in the catalog together with their schedules.
const (
	SourceSubject   Subject = "source"
	QuerySubject    Subject = "query"
	WorkflowSubject Subject = "workflow"
	BackupSubject   Subject = "backup"
)

// Schedule is when one thing runs, and how its runs have gone. Anything that
// can run by itself has one, even while it runs only when asked.
type Schedule struct {
	Subject Subject
	// SubjectID tells the things of one subject apart.
	SubjectID int64
	Timing
	Standing
}

func (s *Schedule) columns() columns {
	return slices.Concat(columns{{"subject", &s.Subject}, {"subject_id", &s.SubjectID}}, s.Timing.columns(), s.Standing.columns())
}

// Timing is the part of a schedule that says when.
type Timing struct {
	// Cron is empty for what runs only when asked or triggered.
	Cron     string
	Timezone string
	Delay    time.Duration
	Paused   bool
	// DueAt is the next tick plus the delay; zero if there is none.
	DueAt time.Time
	// StaleAfter is how long the schedule may go without a success. Each success
	// moves StaleAt, which is zero while no run is due.
	StaleAfter time.Duration
	StaleAt    time.Time
}

func (t *Timing) columns() columns {
	return columns{
		{"cron", &t.Cron}, {"timezone", &t.Timezone}, {"delay", span{&t.Delay}}, {"paused", &t.Paused},
		{"due_at", instant{&t.DueAt}}, {"stale_after", span{&t.StaleAfter}}, {"stale_at", instant{&t.StaleAt}},
	}
}

// Stale reports whether a run should have succeeded by now, and none has.
func (t Timing) Stale(now time.Time) bool { return !t.StaleAt.IsZero() && !t.StaleAt.After(now) }

// Standing is the part of a schedule that its runs keep up to date.
type Standing struct {
	// ScheduleID is what makes a job one of these runs.
	ScheduleID int64
	// LastJobID is the newest run, finished or not.
	LastJobID     int64
	LastSuccessAt time.Time
	// Failures counts the runs that have failed for good since the last success.
	Failures int
	// FoundStaleAt is when an alert said that it is stale, until the next success.
	FoundStaleAt time.Time
	// TroubledJobID is the newest run to fail or be flagged since one was clean, and Causes mark what has gone wrong since then.
	TroubledJobID int64
	Causes        []fault.Cause
}

func (s *Standing) columns() columns {
	return columns{
		{"schedule_id", &s.ScheduleID}, {"last_job_id", &s.LastJobID}, {"last_success_at", instant{&s.LastSuccessAt}},
		{"failures", &s.Failures}, {"found_stale_at", instant{&s.FoundStaleAt}},
		{"troubled_job_id", &s.TroubledJobID}, {"causes", document{&s.Causes}},
	}
}

// Tick moves a schedule's due time. It is stored together with the job that it
// fires, so that a crash neither loses a tick nor repeats one.
type Tick struct {
	ScheduleID int64
	From, To   time.Time
}

// withSchedules joins each row of a subject's table to its schedule.
func withSchedules(table string, subject Subject) string {
	return fmt.Sprintf("%s JOIN schedules ON subject = '%s' AND subject_id = %[1]s.id", table, subject)
}

// lastJobIsBusy is enough, since only the newest run can be unfinished.
const lastJobIsBusy = "EXISTS (SELECT 1 FROM jobs WHERE jobs.id = last_job_id AND " + unfinished + ")"

// SetTiming makes or changes the schedule of one thing, and returns its id.
func (c *Catalog) SetTiming(ctx context.Context, subject Subject, subjectID int64, timing Timing) (int64, error) {
	return setTiming(ctx, c.writes, subject, subjectID, timing)
}

func setTiming(ctx context.Context, db executor, subject Subject, subjectID int64, timing Timing) (int64, error) {
	changed := timing.columns()
	all := append(timing.columns(), column{"subject", subject}, column{"subject_id", subjectID})
	statement := "INSERT" + all.into("schedules") + " ON CONFLICT DO UPDATE SET (" + changed.names() + ") = (" + changed.marks() + ")"
	if _, err := change(ctx, db, statement, append(all.fields(), changed.fields()...)...); err != nil {
		return 0, err
	}
	stored, err := findScheduleOf(ctx, db, subject, subjectID)
	return stored.ScheduleID, err
}

// DeleteSchedule removes a schedule and its waiting alerts. Its jobs stay.
func (c *Catalog) DeleteSchedule(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM schedules WHERE schedule_id = ?`, id)
}

func (c *Catalog) Schedule(ctx context.Context, id int64) (Schedule, error) {
	return find[Schedule](ctx, c.reads, fmt.Sprint("Schedule ", id), "schedules WHERE schedule_id = ?", id)
}

// ScheduleOf returns the schedule of one thing.
func (c *Catalog) ScheduleOf(ctx context.Context, subject Subject, subjectID int64) (Schedule, error) {
	return findScheduleOf(ctx, c.reads, subject, subjectID)
}

func findScheduleOf(ctx context.Context, db executor, subject Subject, subjectID int64) (Schedule, error) {
	what := fmt.Sprintf("The schedule of %s %d", subject, subjectID)
	return find[Schedule](ctx, db, what, "schedules WHERE subject = ? AND subject_id = ?", subject, subjectID)
}

// DueSchedules returns those that are due by now and have no run under way,
// soonest first, and the first due time after now.
func (c *Catalog) DueSchedules(ctx context.Context, now time.Time) (due []Schedule, next time.Time, err error) {
	err = c.reads.QueryRowContext(ctx, "SELECT min(due_at) FROM schedules WHERE due_at > ?", at(now)).Scan(instant{&next})
	if err != nil {
		return nil, next, err
	}
	due, err = list[Schedule](ctx, c.reads, "schedules WHERE due_at <= ? AND NOT "+lastJobIsBusy+" ORDER BY due_at", at(now))
	return due, next, err
}

// SchedulesDueAfter returns those that fall due after a time.
func (c *Catalog) SchedulesDueAfter(ctx context.Context, t time.Time) ([]Schedule, error) {
	return list[Schedule](ctx, c.reads, "schedules WHERE due_at > ?", at(t))
}

// HasRun reports whether one of a schedule's last 200 jobs was its run for a
// tick. A job that was asked for ahead of its tick does not count.
func (c *Catalog) HasRun(ctx context.Context, scheduleID int64, tick time.Time) (ran bool, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT EXISTS (
		SELECT 1 FROM (SELECT scheduled_at, created_at FROM jobs WHERE schedule_id = ?1 ORDER BY id DESC LIMIT 200)
		WHERE scheduled_at = ?2 AND created_at >= ?2)`, scheduleID, at(tick)).Scan(&ran)
	return ran, err
}

// MakeDue has a schedule without a cron line fall due, unless it is paused or due already.
func (c *Catalog) MakeDue(ctx context.Context, scheduleID int64, dueAt time.Time) error {
	return c.exec(ctx, `UPDATE schedules SET due_at = ? WHERE schedule_id = ? AND cron = '' AND NOT paused AND due_at IS NULL`, at(dueAt), scheduleID)
}

// WatchForStaleness gives a StaleAfter to a schedule that was stored without one.
func (c *Catalog) WatchForStaleness(ctx context.Context, scheduleID int64, after time.Duration, now time.Time) error {
	return c.exec(ctx, `UPDATE schedules SET stale_after = ?1, stale_at = max(due_at, ?2) + ?1 WHERE schedule_id = ?3 AND stale_after = 0`,
		span{&after}, at(now), scheduleID)
}

// SkipTick changes a due time without a run, unless it has changed meanwhile.
func (c *Catalog) SkipTick(ctx context.Context, tick Tick) error {
	_, err := applyTick(ctx, c.writes, tick)
	return err
}

// applyTick also brings the time of turning stale back, if the due time goes back.
func applyTick(ctx context.Context, db executor, tick Tick) (applied bool, err error) {
	changed, err := change(ctx, db, "UPDATE schedules SET due_at = ?1, stale_at = min(stale_at, ?1 + stale_after) WHERE schedule_id = ?2 AND due_at = ?3",
		at(tick.To), tick.ScheduleID, at(tick.From))
	return changed > 0, err
}

// ScheduleTotal counts the schedules of one subject.
type ScheduleTotal struct {
	Subject                              Subject
	All, Failing, Stale, Flagged, Paused int64
}

func (t *ScheduleTotal) columns() columns {
	return columns{{"subject", &t.Subject}, {"total", &t.All}, {"failing", &t.Failing}, {"stale", &t.Stale}, {"flagged", &t.Flagged}, {"paused", &t.Paused}}
}

func (c *Catalog) ScheduleTotals(ctx context.Context, now time.Time) ([]ScheduleTotal, error) {
	return list[ScheduleTotal](ctx, c.reads, `(SELECT subject, count(*) AS total, count(*) FILTER (WHERE failures > 0) AS failing,
		count(*) FILTER (WHERE failures = 0 AND troubled_job_id != 0) AS flagged,
		count(*) FILTER (WHERE stale_at <= ?) AS stale, count(*) FILTER (WHERE paused) AS paused FROM schedules GROUP BY subject)`, at(now))
}
