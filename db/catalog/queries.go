package catalog

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"

	"sluice/db/fault"
)

// SavedQuery is SQL under a name, with where its result goes and when it runs.
type SavedQuery struct {
	ID       int64
	Name     string
	Database string
	// Spec is that of the query's jobs.
	Spec json.RawMessage
	// Follows is JSON that says which tables it follows, or null if it does not run when they change.
	Follows json.RawMessage
	// SavedBy is who scheduled runs act as.
	SavedBy Principal
	Timing
	Standing
}

func (q *SavedQuery) definition() columns {
	return columns{
		{"name", &q.Name}, {"database", &q.Database}, {"spec", document{&q.Spec}}, {"follows", document{&q.Follows}},
		{"saved_by", &q.SavedBy.UserID}, {"saved_locally", &q.SavedBy.Local},
	}
}

func (q *SavedQuery) columns() columns {
	return slices.Concat(q.definition(), q.Timing.columns(), q.Standing.columns(), columns{{"id", &q.ID}})
}

// SaveQuery stores a query, as a new one if its ID is 0. Unless retimed it
// leaves the timing alone, since the scheduler may be moving it.
func (c *Catalog) SaveQuery(ctx context.Context, q *SavedQuery, retimed bool) error {
	err := c.transact(ctx, func(tx *sql.Tx) (err error) {
		if q.ID == 0 {
			retimed = true
			q.ID, err = insert(ctx, tx, "saved_queries", q.definition())
		} else if _, err = findSavedQuery(ctx, tx, q.ID); err == nil {
			err = update(ctx, tx, "saved_queries", q.definition(), q.ID)
		}
		if err != nil || !retimed {
			return err
		}
		q.ScheduleID, err = setTiming(ctx, tx, QuerySubject, q.ID, q.Timing)
		return err
	})
	return nameTaken(err, "a query", q.Name)
}

// CreateTriggeredJob stores a job of a saved query together with what the query then follows, unless it was saved anew meanwhile.
func (c *Catalog) CreateTriggeredJob(ctx context.Context, job *Job, q SavedQuery, follows json.RawMessage) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		changed, err := change(ctx, tx, "UPDATE saved_queries SET follows = ? WHERE id = ? AND follows = ? AND spec = ?",
			document{follows}, q.ID, document{q.Follows}, document{q.Spec})
		if err != nil {
			return err
		}
		if changed == 0 {
			return fault.New(fault.Conflict, "the query '%s' has changed", q.Name)
		}
		return insertJob(ctx, tx, job, nil)
	})
}

var scheduledQueries = withSchedules("saved_queries", QuerySubject)

func (c *Catalog) SavedQuery(ctx context.Context, id int64) (SavedQuery, error) {
	return findSavedQuery(ctx, c.reads, id)
}

func findSavedQuery(ctx context.Context, db executor, id int64) (SavedQuery, error) {
	return find[SavedQuery](ctx, db, fmt.Sprint("Query ", id), scheduledQueries+" WHERE id = ?", id)
}

func (c *Catalog) SavedQueries(ctx context.Context) ([]SavedQuery, error) {
	return list[SavedQuery](ctx, c.reads, scheduledQueries+" ORDER BY name")
}

func (c *Catalog) DeleteSavedQuery(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM saved_queries WHERE id = ?`, id)
}
