package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"time"
)

// IsBackfill reports whether the work is for a time in the past, and so says nothing of how its schedule or its table is doing now.
func (w Work) IsBackfill() bool {
	// A load has its range there, and other kinds of job have true.
	var spec struct{ Backfill json.RawMessage }
	_ = json.Unmarshal(w.Spec, &spec) // Not every job has a spec.
	return spec.Backfill != nil
}

// TroubledSchedules returns those that are failing or stale, or whose last run was flagged.
func (c *Catalog) TroubledSchedules(ctx context.Context, now time.Time) ([]Schedule, error) {
	return list[Schedule](ctx, c.reads, "schedules WHERE failures > 0 OR stale_at <= ? OR troubled_job_id != 0 ORDER BY troubled_job_id DESC, schedule_id", at(now))
}

// UpcomingSchedules returns those with a cron line that will run, soonest first.
func (c *Catalog) UpcomingSchedules(ctx context.Context) ([]Schedule, error) {
	return list[Schedule](ctx, c.reads, "schedules WHERE due_at IS NOT NULL AND cron != '' ORDER BY due_at, schedule_id")
}

// FailingAlertChannels returns those whose last try failed.
func (c *Catalog) FailingAlertChannels(ctx context.Context) ([]AlertChannel, error) {
	return list[AlertChannel](ctx, c.reads, "alert_channels WHERE failures > 0 ORDER BY type")
}

// noteTrouble has a schedule point to a job that went wrong, and reports whether it did so in a new way.
func noteTrouble(ctx context.Context, tx *sql.Tx, job *Job, before Schedule) (isNew bool, err error) {
	isNew = before.TroubledJobID == 0
	// Causes that take turns alert once each, until a run is clean.
	known := before.Causes[max(0, len(before.Causes)-rememberedCauses):]
	for _, cause := range job.Causes {
		if !slices.Contains(known, cause) {
			known, isNew = append(known, cause), true
		}
	}
	_, err = change(ctx, tx, "UPDATE schedules SET causes = ?, troubled_job_id = ? WHERE schedule_id = ?", document{known}, job.ID, job.ScheduleID)
	return isNew, err
}

const rememberedCauses = 200
