package catalog

import (
	"context"
	"time"
)

// Scheduled is what the scheduler needs to know of anything with a schedule.
type Scheduled struct {
	ID   int64
	Name string
	Timing
}

func (s *Scheduled) columns() columns {
	return append(s.Timing.columns(), column{"id", &s.ID}, column{"name", &s.Name})
}

// sourceIsBusy holds for a row of sources whose run has not ended. Only its newest can be such.
const sourceIsBusy = "EXISTS (SELECT 1 FROM jobs WHERE jobs.id = last_job_id AND " + unfinished + ")"

// DueSources returns the sources that are due by now and not busy, soonest
// first, and the first due time after now.
func (c *Catalog) DueSources(ctx context.Context, now time.Time) (due []Scheduled, next time.Time, err error) {
	if err := c.reads.QueryRowContext(ctx, `SELECT min(due_at) FROM sources WHERE due_at > ?`, at(now)).Scan(instant{&next}); err != nil {
		return nil, next, err
	}
	due, err = list[Scheduled](ctx, c.reads, "sources WHERE due_at <= ? AND NOT "+sourceIsBusy+" ORDER BY due_at", at(now))
	return due, next, err
}

func (c *Catalog) SourcesDueAfter(ctx context.Context, t time.Time) ([]Scheduled, error) {
	return list[Scheduled](ctx, c.reads, "sources WHERE due_at > ?", at(t))
}

// MoveSourceDue moves a due time without a job, unless it has changed meanwhile.
// The time at which the source turns stale comes back with it.
func (c *Catalog) MoveSourceDue(ctx context.Context, id int64, tick Tick) error {
	return c.exec(ctx, `UPDATE sources SET due_at = ?1, stale_at = min(stale_at, ?1 + stale_after) WHERE id = ?2 AND due_at = ?3`,
		at(tick.To), id, at(tick.From))
}

// TickHasRun reports whether one of a source's recent jobs was for a tick. A job
// that was asked for ahead of its tick does not count.
func (c *Catalog) TickHasRun(ctx context.Context, sourceID int64, tick time.Time) (ran bool, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT count(*) > 0
		FROM (SELECT scheduled_at, created_at FROM jobs WHERE source_id = ?1 ORDER BY id DESC LIMIT 200)
		WHERE scheduled_at = ?2 AND created_at >= ?2`, sourceID, at(tick)).Scan(&ran)
	return ran, err
}
