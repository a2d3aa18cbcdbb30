package catalog

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"time"
)

// Copy writes one snapshot of the catalog to a path, without holding up writers.
func (c *Catalog) Copy(ctx context.Context, path string) error {
	// The readers may not write any file, and the writer must stay free.
	db, err := sql.Open("sqlite", uri(c.path))
	if err != nil {
		return err
	}
	defer db.Close()
	// SQLite accepts an empty file, and would make one that others can read.
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return err
	}
	if _, err := db.ExecContext(ctx, `VACUUM INTO ?`, path); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// CatchUp makes a copy of the catalog fit databases that were copied after it.
func (c *Catalog) CatchUp(ctx context.Context, live *Catalog) error {
	if err := c.exec(ctx, `ATTACH ? AS live`, uri(live.path)+"&mode=ro"); err != nil {
		return err
	}
	return c.exec(ctx, `
		-- Their ledgers may name later jobs, whose ids must not be given out again.
		DELETE FROM main.sqlite_sequence;
		INSERT INTO main.sqlite_sequence SELECT * FROM live.sqlite_sequence;

		-- They may hold rows that were loaded once a restriction was in place.
		REPLACE INTO main.restrictions SELECT * FROM live.restrictions;

		-- They may hold what a workflow run did next, which a rerun would repeat.
		DELETE FROM main.workflow_runs WHERE job_id IN (
			SELECT job_id FROM main.workflow_runs copied JOIN live.workflow_runs later USING (job_id) WHERE later.rerun_id != copied.rerun_id
			UNION SELECT run_id FROM (
				SELECT run_id, name, outcome FROM live.workflow_tasks WHERE run_id IN (SELECT id FROM main.jobs WHERE `+unfinished+`)
				EXCEPT SELECT run_id, name, outcome FROM main.workflow_tasks WHERE run_id IN (SELECT id FROM main.jobs WHERE `+unfinished+`)));

		DETACH live`)
}

// Halt leaves a restored catalog with nothing that would start by itself, and
// nobody signed in. Every unfinished job is left as a crash would leave it, for
// start-up to settle from the ledgers. It returns how many schedules it has paused.
func (c *Catalog) Halt(ctx context.Context) (paused int, err error) {
	changed, err := change(ctx, c.writes, "UPDATE schedules SET paused = true, halted = true WHERE cron != '' AND (halted OR NOT paused)")
	if err != nil {
		return 0, err
	}
	return int(changed), c.exec(ctx, `
		UPDATE schedules SET due_at = NULL, stale_at = NULL;
		DELETE FROM sessions;
		DELETE FROM alerts;
		DELETE FROM jobs WHERE kind = 'backup' AND `+unfinished+`;
		UPDATE jobs SET status = 'running' WHERE status = 'queued'`)
}

// HaltedSchedules returns those that Halt has paused, and nobody has resumed.
func (c *Catalog) HaltedSchedules(ctx context.Context) ([]Schedule, error) {
	return list[Schedule](ctx, c.reads, "schedules WHERE halted AND cron != '' ORDER BY schedule_id")
}

// Abandon ends a job as interrupted, without a retry or an alert.
func (c *Catalog) Abandon(ctx context.Context, job Job, now time.Time, why string) error {
	job.State = State{Status: Interrupted, StartedAt: job.StartedAt, EndedAt: now, Error: why, Phases: job.Phases}
	return c.SaveJob(ctx, &job)
}
