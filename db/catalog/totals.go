package catalog

import "context"

// JobTotal sums up the jobs of one kind and status.
type JobTotal struct {
	Kind         JobKind
	Status       Status
	Jobs, Loaded int64
}

func (t *JobTotal) columns() columns {
	return columns{{"kind", &t.Kind}, {"status", &t.Status}, {"jobs", &t.Jobs}, {"loaded", &t.Loaded}}
}

// JobTotals costs the same however many jobs there are.
func (c *Catalog) JobTotals(ctx context.Context) ([]JobTotal, error) {
	return list[JobTotal](ctx, c.reads, "job_totals")
}

// NewestJobID returns 0 if there is no job.
func (c *Catalog) NewestJobID(ctx context.Context) (id int64, err error) {
	err = c.reads.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM jobs`).Scan(&id)
	return id, err
}

// JobsSince returns the jobs after an id, and some earlier ones, oldest first.
func (c *Catalog) JobsSince(ctx context.Context, after int64, earlier []int64) ([]Job, error) {
	return list[Job](ctx, c.reads, "jobs WHERE id IN (SELECT id FROM jobs WHERE id > ? UNION ALL SELECT value FROM json_each(?)) ORDER BY id", after, document{earlier})
}
