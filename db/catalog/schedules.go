package catalog

import (
	"context"
	"time"
)

// Timing is a schedule and where it stands.
type Timing struct {
	// Cron is empty for what runs only when asked.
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

// Scheduled is what the scheduler needs to know of anything with a schedule.
type Scheduled struct {
	ID   int64
	Name string
	Timing
}

func (s *Scheduled) columns() columns {
	return append(s.Timing.columns(), column{"id", &s.ID}, column{"name", &s.Name})
}

// Tick moves an entry's due time. It is stored together with the job that it
// fires, so that a crash neither loses a tick nor repeats one.
type Tick struct {
	ID       int64
	From, To time.Time
}

// book is a table of things with schedules. Each has the columns of Scheduled and of standing.
type book struct {
	table string
	// busy holds for an entry whose run has not ended, and owns for the one that job ?1 is a run of.
	busy, owns string
	// ran finds a run of entry ?1 for the time ?2.
	ran string
}

// lastJobIsBusy is enough, since only the newest run can be unfinished.
const lastJobIsBusy = "EXISTS (SELECT 1 FROM jobs WHERE jobs.id = last_job_id AND " + unfinished + ")"

// books has the one whose runs are jobs of each kind.
var books = map[JobKind]book{
	LoadJob: {
		table: "sources", busy: lastJobIsBusy,
		owns: "id = (SELECT source_id FROM jobs WHERE id = ?1)",
		ran:  ranLately("jobs WHERE source_id = ?1 ORDER BY id"),
	},
	QueryJob: {
		table: "saved_queries", busy: lastJobIsBusy,
		owns: "id = (SELECT query_id FROM saved_query_runs WHERE job_id = ?1)",
		ran:  ranLately("saved_query_runs CROSS JOIN jobs ON jobs.id = job_id WHERE query_id = ?1 ORDER BY job_id"),
	},
	WorkflowJob: {
		table: "workflows",
		busy:  "EXISTS (SELECT 1 FROM " + unfinishedRuns + " AND project_id = workflows.project_id AND workflow = workflows.name)",
		owns:  "(project_id, name) = (SELECT project_id, workflow FROM workflow_runs WHERE job_id = ?1 AND pushed)",
		ran: `SELECT 1 FROM workflows w CROSS JOIN workflow_runs r
			WHERE w.id = ?1 AND scheduled AND r.project_id = w.project_id AND workflow = name AND session_time = ?2`,
	},
	BackupJob: {
		table: "backup_plan", busy: "EXISTS (SELECT 1 FROM jobs WHERE kind = 'backup' AND " + unfinished + ")",
		owns: "?1 != 0",
		ran:  ranLately("jobs WHERE kind = 'backup' ORDER BY id"),
	},
}

// ranLately passes over a job that was asked for ahead of its tick.
func ranLately(jobsInOrder string) string {
	return "SELECT 1 FROM (SELECT scheduled_at, created_at FROM " + jobsInOrder + " DESC LIMIT 200) WHERE scheduled_at = ?2 AND created_at >= ?2"
}

// Book is the schedules of sources, of saved queries, of workflows or of backups.
type Book struct {
	catalog *Catalog
	book
}

// Book returns the schedules that start a kind of job.
func (c *Catalog) Book(kind JobKind) Book { return Book{c, books[kind]} }

// Due returns the entries that are due by now and not busy, soonest first, and the first due time after now.
func (b Book) Due(ctx context.Context, now time.Time) (due []Scheduled, next time.Time, err error) {
	err = b.catalog.reads.QueryRowContext(ctx, "SELECT min(due_at) FROM "+b.table+" WHERE due_at > ?", at(now)).Scan(instant{&next})
	if err == nil {
		due, err = list[Scheduled](ctx, b.catalog.reads, b.table+" WHERE due_at <= ? AND NOT "+b.busy+" ORDER BY due_at", at(now))
	}
	return due, next, err
}

// DueAfter returns the entries that fall due after a time.
func (b Book) DueAfter(ctx context.Context, t time.Time) ([]Scheduled, error) {
	return list[Scheduled](ctx, b.catalog.reads, b.table+" WHERE due_at > ?", at(t))
}

// HasRun reports whether an entry has had its run for a time.
func (b Book) HasRun(ctx context.Context, id int64, scheduledAt time.Time) (ran bool, err error) {
	err = b.catalog.reads.QueryRowContext(ctx, "SELECT EXISTS ("+b.ran+")", id, at(scheduledAt)).Scan(&ran)
	return ran, err
}

// Move changes a due time without a run, unless it has changed meanwhile.
func (b Book) Move(ctx context.Context, tick Tick) error {
	_, err := b.move(ctx, b.catalog.writes, tick)
	return err
}

// move brings the time at which the entry turns stale back with its due time.
func (b book) move(ctx context.Context, db executor, tick Tick) (moved int64, err error) {
	return change(ctx, db, "UPDATE "+b.table+" SET due_at = ?1, stale_at = min(stale_at, ?1 + stale_after) WHERE id = ?2 AND due_at = ?3",
		at(tick.To), tick.ID, at(tick.From))
}
