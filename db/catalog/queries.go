package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"sluice/db/fault"
)

// SavedQuery is SQL under a name, with where its result goes and when it runs.
type SavedQuery struct {
	ID       int64
	Name     string
	Database string
	// Spec is that of the query's jobs.
	Spec json.RawMessage
	// SavedBy is who scheduled runs act as.
	SavedBy Principal
	Timing
	LastJobID int64
	// LastTick is what the newest scheduled run was for.
	LastTick time.Time
}

func (q *SavedQuery) definition() columns {
	return columns{
		{"name", &q.Name}, {"database", &q.Database}, {"spec", document{&q.Spec}},
		{"saved_by", &q.SavedBy.UserID}, {"saved_locally", &q.SavedBy.Local},
	}
}

func (q *SavedQuery) columns() columns {
	return slices.Concat(q.definition(), q.Timing.columns(), columns{{"id", &q.ID}, {"last_job_id", &q.LastJobID}, {"last_tick", instant{&q.LastTick}}})
}

// SaveQuery stores a query, as a new one if its ID is 0. Unless retimed it
// leaves the timing alone, since the scheduler may be moving it.
func (c *Catalog) SaveQuery(ctx context.Context, q *SavedQuery, retimed bool) (err error) {
	changed := q.definition()
	if retimed || q.ID == 0 {
		changed = append(changed, q.Timing.columns()...)
	}
	if q.ID == 0 {
		q.ID, err = insert(ctx, c.writes, "saved_queries", changed)
	} else {
		err = update(ctx, c.writes, "saved_queries", changed, q.ID)
	}
	return nameTaken(err, "a query", q.Name)
}

func (c *Catalog) SavedQuery(ctx context.Context, id int64) (SavedQuery, error) {
	return findSavedQuery(ctx, c.reads, id)
}

func findSavedQuery(ctx context.Context, db executor, id int64) (SavedQuery, error) {
	return find[SavedQuery](ctx, db, fmt.Sprint("Query ", id), "saved_queries WHERE id = ?", id)
}

func (c *Catalog) SavedQueries(ctx context.Context) ([]SavedQuery, error) {
	return list[SavedQuery](ctx, c.reads, "saved_queries ORDER BY name")
}

func (c *Catalog) DeleteSavedQuery(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM saved_queries WHERE id = ?`, id)
}

// CreateQueryRun stores a job of a saved query, with the tick that it is for if
// there is one. A second unfinished job is a fault.Conflict holding a *BusyError.
func (c *Catalog) CreateQueryRun(ctx context.Context, id int64, job *Job, tick *Tick) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		q, err := findSavedQuery(ctx, tx, id)
		if err != nil {
			return err
		}
		if last, err := findJob(ctx, tx, q.LastJobID); err == nil && !last.Status.Finished() {
			return fault.New(fault.Conflict, "%w", &BusyError{Job: last})
		} else if err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
		if tick != nil {
			if !q.DueAt.Equal(tick.From) {
				return fault.New(fault.Conflict, "the schedule of '%s' has changed", q.Name)
			}
			q.DueAt, q.LastTick = tick.To, job.ScheduledAt
		}
		if err := insertJob(ctx, tx, job, tick != nil); err != nil {
			return err
		}
		if _, err := insert(ctx, tx, "saved_query_runs", columns{{"job_id", job.ID}, {"query_id", id}}); err != nil {
			return err
		}
		return update(ctx, tx, "saved_queries", columns{{"last_job_id", job.ID}, {"due_at", at(q.DueAt)}, {"last_tick", at(q.LastTick)}}, id)
	})
}

// QueryRuns returns the ids of a saved query's newest jobs.
func (c *Catalog) QueryRuns(ctx context.Context, id int64, most int) (ids []int64, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT json_group_array(job_id)
		FROM (SELECT job_id FROM saved_query_runs WHERE query_id = ? ORDER BY job_id DESC LIMIT ?)`, id, most).Scan(document{&ids})
	return ids, err
}

// DueQueries returns the queries that are due by now, soonest first, and the first due time after now.
func (c *Catalog) DueQueries(ctx context.Context, now time.Time) (due []Scheduled, next time.Time, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT min(due_at) FROM saved_queries WHERE due_at > ?`, at(now)).Scan(instant{&next})
	if err == nil {
		due, err = list[Scheduled](ctx, c.reads, "saved_queries WHERE due_at <= ? AND NOT "+sourceIsBusy+" ORDER BY due_at", at(now))
	}
	return due, next, err
}

func (c *Catalog) QueriesDueAfter(ctx context.Context, t time.Time) ([]Scheduled, error) {
	return list[Scheduled](ctx, c.reads, "saved_queries WHERE due_at > ?", at(t))
}

// MoveQueryDue moves a due time without a job, unless it has changed meanwhile.
func (c *Catalog) MoveQueryDue(ctx context.Context, id int64, tick Tick) error {
	return c.exec(ctx, `UPDATE saved_queries SET due_at = ? WHERE id = ? AND due_at = ?`, at(tick.To), id, at(tick.From))
}
