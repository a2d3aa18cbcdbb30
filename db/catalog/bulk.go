package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"time"
)

const (
	// PerformJob checks the parts of a bulk import session.
	PerformJob JobKind = "perform"
	// CommitJob loads them. One also holds a day's invalid rows of a table's streaming imports.
	CommitJob JobKind = "commit"
)

// BulkImport is a session in which a client gathers parts for one commit.
type BulkImport struct {
	ID              int64
	Name            string
	Database, Table string
	OwnerID         int64
	// LoadID is the same in every attempt to commit.
	LoadID string
	Frozen bool
	// PerformJobID and CommitJobID are the jobs whose outcome stands, or 0. One job may be both.
	PerformJobID, CommitJobID int64
	CreatedAt                 time.Time
}

func (b *BulkImport) columns() columns {
	return columns{
		{"id", &b.ID}, {"name", &b.Name}, {"database", &b.Database}, {"table_name", &b.Table}, {"owner_id", &b.OwnerID},
		{"load_id", &b.LoadID}, {"frozen", &b.Frozen}, {"perform_job_id", &b.PerformJobID}, {"commit_job_id", &b.CommitJobID}, {"created_at", instant{&b.CreatedAt}},
	}
}

func (c *Catalog) CreateBulkImport(ctx context.Context, b BulkImport) error {
	_, err := insert(ctx, c.writes, "bulk_imports", b.columns()[1:])
	return nameTaken(err, "a bulk import session", b.Name)
}

func (c *Catalog) SaveBulkImport(ctx context.Context, b BulkImport) error {
	return update(ctx, c.writes, "bulk_imports", b.columns()[1:], b.ID)
}

// CreateBulkJob stores a session's perform or commit together with the session,
// so that a crash leaves no job that its session does not know.
func (c *Catalog) CreateBulkJob(ctx context.Context, job *Job, b BulkImport) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		if err := insertJob(ctx, tx, job, nil); err != nil {
			return err
		}
		if job.Kind == PerformJob {
			b.PerformJobID, b.CommitJobID = job.ID, 0
		} else {
			b.PerformJobID, b.CommitJobID = cmp.Or(b.PerformJobID, job.ID), job.ID
		}
		return update(ctx, tx, "bulk_imports", b.columns()[1:], b.ID)
	})
}

// followBulkJob makes the retry of a commit its session's job.
func followBulkJob(ctx context.Context, tx *sql.Tx, job *Job, retryID int64) error {
	if job.Kind != CommitJob {
		return nil
	}
	_, err := tx.ExecContext(ctx, `UPDATE bulk_imports SET commit_job_id = ?2, perform_job_id = iif(perform_job_id = ?1, ?2, perform_job_id)
		WHERE commit_job_id = ?1`, job.ID, retryID)
	return err
}

func (c *Catalog) BulkImport(ctx context.Context, name string) (BulkImport, error) {
	return find[BulkImport](ctx, c.reads, fmt.Sprintf("Bulk import session '%s'", name), "bulk_imports WHERE name = ?", name)
}

// BulkImports returns every session, oldest first.
func (c *Catalog) BulkImports(ctx context.Context) ([]BulkImport, error) {
	return list[BulkImport](ctx, c.reads, "bulk_imports ORDER BY id")
}

// DeleteBulkImport forgets a session and its parts.
func (c *Catalog) DeleteBulkImport(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM bulk_imports WHERE id = ?`, id)
}

// BulkPart owns a file in the work folder.
type BulkPart struct {
	ImportID   int64
	Name, File string
	Size       int64
	UploadedAt time.Time
}

func (p *BulkPart) columns() columns {
	return columns{{"import_id", &p.ImportID}, {"name", &p.Name}, {"file", &p.File}, {"size", &p.Size}, {"uploaded_at", instant{&p.UploadedAt}}}
}

// SaveBulkPart adds a part, or replaces the one of its name.
func (c *Catalog) SaveBulkPart(ctx context.Context, part BulkPart) error {
	return c.replace(ctx, "bulk_parts", part.columns())
}

func (c *Catalog) BulkPart(ctx context.Context, importID int64, name string) (BulkPart, error) {
	return find[BulkPart](ctx, c.reads, fmt.Sprintf("Part '%s'", name), "bulk_parts WHERE import_id = ? AND name = ?", importID, name)
}

// BulkParts returns a session's parts in no order.
func (c *Catalog) BulkParts(ctx context.Context, importID int64) ([]BulkPart, error) {
	return list[BulkPart](ctx, c.reads, "bulk_parts WHERE import_id = ?", importID)
}

// AllBulkParts returns the parts of every session.
func (c *Catalog) AllBulkParts(ctx context.Context) ([]BulkPart, error) {
	return list[BulkPart](ctx, c.reads, "bulk_parts")
}

func (c *Catalog) DeleteBulkPart(ctx context.Context, part BulkPart) error {
	return c.exec(ctx, `DELETE FROM bulk_parts WHERE import_id = ? AND name = ?`, part.ImportID, part.Name)
}

// CommitJobs returns the commit jobs whose load id starts with a prefix, newest first.
func (c *Catalog) CommitJobs(ctx context.Context, prefix string, count int) ([]Job, error) {
	return list[Job](ctx, c.reads, "jobs INDEXED BY commit_jobs_by_load WHERE kind = 'commit' AND load_id >= ? AND load_id < ? ORDER BY id DESC"+limit(count),
		prefix, prefix+"\x7f")
}

// DeleteNewestRejects takes back the last of a job's rejects.
func (c *Catalog) DeleteNewestRejects(ctx context.Context, jobID, count int64) error {
	return c.exec(ctx, `DELETE FROM rejects WHERE id IN (SELECT id FROM rejects WHERE job_id = ? ORDER BY id DESC LIMIT ?)`, jobID, count)
}
