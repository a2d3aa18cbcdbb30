package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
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
}

func (q *SavedQuery) definition() columns {
	return columns{
		{"name", &q.Name}, {"database", &q.Database}, {"spec", document{&q.Spec}},
		{"saved_by", &q.SavedBy.UserID}, {"saved_locally", &q.SavedBy.Local},
	}
}

func (q *SavedQuery) columns() columns {
	return slices.Concat(q.definition(), q.Timing.columns(), columns{{"id", &q.ID}, {"last_job_id", &q.LastJobID}})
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
		if err := refuseBusy(ctx, tx, "jobs WHERE id = ? AND "+unfinished, q.LastJobID); err != nil {
			return err
		}
		if err := insertJob(ctx, tx, job, tick); err != nil {
			return err
		}
		if _, err := insert(ctx, tx, "saved_query_runs", columns{{"job_id", job.ID}, {"query_id", id}}); err != nil {
			return err
		}
		return update(ctx, tx, "saved_queries", columns{{"last_job_id", job.ID}}, id)
	})
}

// QueryRuns returns the ids of a saved query's newest jobs.
func (c *Catalog) QueryRuns(ctx context.Context, id int64, most int) (ids []int64, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT json_group_array(job_id)
		FROM (SELECT job_id FROM saved_query_runs WHERE query_id = ? ORDER BY job_id DESC LIMIT ?)`, id, most).Scan(document{&ids})
	return ids, err
}
