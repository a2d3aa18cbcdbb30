package catalog

import (
	"cmp"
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

// ExpireJobDetails removes the logs and rejects of the jobs below an id.
func (c *Catalog) ExpireJobDetails(ctx context.Context, below int64) error {
	return cmp.Or(c.expire(ctx, "job_logs", "job_id < ?", below), c.expire(ctx, "rejects", "job_id < ?", below))
}

// ExpireAudit removes the entries from before a time.
func (c *Catalog) ExpireAudit(ctx context.Context, before time.Time) error {
	return c.expire(ctx, "audit", "at < ?", at(before))
}

// expire removes a few rows at a time, so that other writers get their turn.
func (c *Catalog) expire(ctx context.Context, table, condition string, args ...any) error {
	for {
		removed, err := change(ctx, c.writes, "DELETE FROM "+table+" WHERE id IN (SELECT id FROM "+table+" WHERE "+condition+" LIMIT 5000)", args...)
		if err != nil || removed == 0 {
			return err
		}
	}
}
