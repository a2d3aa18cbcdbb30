package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"sluice/db/fault"
)

// unfinished is spelt out, so that SQLite plans with the index on status.
const unfinished = "status IN ('queued', 'running', 'waiting')"

// BusyError says that something which never overlaps itself already has a job under way.
type BusyError struct{ Job Job }

func (e *BusyError) Error() string {
	return fmt.Sprintf("'%s' already has job %d, which is %s; wait for it or cancel it", e.Job.Title, e.Job.ID, e.Job.Status)
}

// CreateJob stores a job, with the tick that it is for if there is one. A schedule
// never has two unfinished ones: that is a fault.Conflict holding a *BusyError.
func (c *Catalog) CreateJob(ctx context.Context, job *Job, tick *Tick) error {
	err := c.transact(ctx, func(tx *sql.Tx) error { return insertJob(ctx, tx, job, tick) })
	if violates(err, sqlite3.SQLITE_CONSTRAINT_UNIQUE) {
		return fault.New(fault.Conflict, "a job with domain key '%s' already exists", job.DomainKey)
	}
	return err
}

func insertJob(ctx context.Context, tx *sql.Tx, job *Job, tick *Tick) (err error) {
	if tick != nil {
		job.ScheduleID = tick.ScheduleID
	}
	if job.ScheduleID != 0 {
		const lastJob = "jobs WHERE id = (SELECT last_job_id FROM schedules WHERE schedule_id = ?)"
		if err := refuseBusy(ctx, tx, lastJob+" AND id != ? AND "+unfinished, job.ScheduleID, job.After); err != nil {
			return err
		}
	}
	job.ID, err = insert(ctx, tx, "jobs", job.columns()[1:])
	if err != nil || job.ScheduleID == 0 {
		return err
	}
	_, err = tx.ExecContext(ctx, `UPDATE schedules SET last_job_id = ? WHERE schedule_id = ?`, job.ID, job.ScheduleID)
	if err != nil || tick == nil {
		return err
	}
	applied, err := applyTick(ctx, tx, *tick)
	if err != nil {
		return err
	}
	if !applied {
		return fault.New(fault.Conflict, "the schedule of '%s' has changed", job.Title)
	}
	return auditScheduled(ctx, tx, job)
}

// refuseBusy fails if a query finds a job.
func refuseBusy(ctx context.Context, tx *sql.Tx, from string, args ...any) error {
	busy, err := list[Job](ctx, tx, from, args...)
	if len(busy) > 0 {
		return fault.New(fault.Conflict, "%w", &BusyError{Job: busy[0]})
	}
	return err
}

// UnfinishedJobs returns the jobs of every kind that have not ended, oldest first.
func (c *Catalog) UnfinishedJobs(ctx context.Context) ([]Job, error) {
	return list[Job](ctx, c.reads, "jobs INDEXED BY jobs_by_status WHERE "+unfinished+" ORDER BY id")
}

// NextJob returns the queued job of a kind that should start now. If
// there is none its ID is 0, and WaitUntil says when the first one may.
func (c *Catalog) NextJob(ctx context.Context, kind JobKind, now time.Time) (Job, error) {
	const queued = "jobs WHERE kind = ?1 AND status = 'queued'"
	const due = queued + " AND coalesce(wait_until, 0) <= ?2"
	// Whoever has nothing running goes first, so that one person's backlog holds up nobody else.
	const ofIdlePerson = " AND owner_id NOT IN (SELECT owner_id FROM jobs WHERE kind = ?1 AND status = 'running')"
	for _, candidates := range []string{due + ofIdlePerson, due} {
		jobs, err := list[Job](ctx, c.reads, candidates+" ORDER BY id LIMIT 1", kind, at(now))
		if err != nil {
			return Job{}, err
		}
		if len(jobs) > 0 {
			return jobs[0], nil
		}
	}
	var none Job
	err := c.reads.QueryRowContext(ctx, "SELECT min(wait_until) FROM "+queued, kind).Scan(instant{&none.WaitUntil})
	return none, err
}

// SaveJob stores how an unfinished job stands.
func (c *Catalog) SaveJob(ctx context.Context, job *Job) error {
	return saveJob(ctx, c.writes, job)
}

func saveJob(ctx context.Context, db executor, job *Job) error {
	return update(ctx, db, "jobs", append(job.State.columns(), column{"first_started_at", instant{&job.FirstStartedAt}}), job.ID)
}

// PromiseJob sets a job's Promised.
func (c *Catalog) PromiseJob(ctx context.Context, id int64) error {
	return c.exec(ctx, `UPDATE jobs SET promised = true WHERE id = ?`, id)
}

// FinishJob stores a job's end, its retry if it has one, and what that means
// for whatever it is a run of, all at once.
func (c *Catalog) FinishJob(ctx context.Context, job, retry *Job) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		if err := saveJob(ctx, tx, job); err != nil {
			return err
		}
		if retry == nil {
			return recordOutcome(ctx, tx, job)
		}
		if err := insertJob(ctx, tx, retry, nil); err != nil {
			return err
		}
		if err := followBulkJob(ctx, tx, job, retry.ID); err != nil {
			return err
		}
		job.RetryID = retry.ID
		return saveJob(ctx, tx, job)
	})
}
