package catalog

import (
	"context"
	"time"
)

// ExpireSessions removes the sessions that have ended.
func (c *Catalog) ExpireSessions(ctx context.Context, now time.Time) error {
	return c.exec(ctx, `DELETE FROM sessions WHERE expires_at <= ?`, at(now))
}

// ExpireDrafts removes the drafts last touched before a time.
func (c *Catalog) ExpireDrafts(ctx context.Context, before time.Time) error {
	return c.exec(ctx, `DELETE FROM drafts WHERE updated_at < ?`, at(before))
}

// OldestKeptJob returns the lowest id among the jobs that were created since a
// time or have not ended. All below it have expired.
func (c *Catalog) OldestKeptJob(ctx context.Context, since time.Time) (id int64, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT min(id) FROM (
		SELECT * FROM (SELECT id FROM jobs WHERE created_at >= ? ORDER BY created_at LIMIT 1)
		UNION ALL SELECT id FROM jobs WHERE `+unfinished+`
		UNION ALL SELECT coalesce(max(id), 0) + 1 FROM jobs)`, at(since)).Scan(&id)
	return id, err
}

// ExpireJobDetails removes the logs and rejects of the jobs below an id, a few
// at a time so that other writers get their turn.
func (c *Catalog) ExpireJobDetails(ctx context.Context, below int64) error {
	for _, table := range []string{"job_logs", "rejects"} {
		for removed := int64(1); removed > 0; {
			result, err := c.writes.ExecContext(ctx,
				"DELETE FROM "+table+" WHERE id IN (SELECT id FROM "+table+" WHERE job_id < ? LIMIT 5000)", below)
			if err != nil {
				return err
			}
			removed, _ = result.RowsAffected()
		}
	}
	return nil
}
