package catalog

import (
	"context"
	"database/sql"

	"sluice/db/fault"
)

// BackupJob writes a backup into the plan's folder.
const BackupJob JobKind = "backup"

// BackupPlan is when backups are made, where they go and how many stay.
type BackupPlan struct {
	// Tag is in the name of each file. It never changes.
	Tag string
	// Folder is empty for the data directory's own.
	Folder string
	Keep   int
	// SavedBy is who scheduled backups act as.
	SavedBy Principal
	Timing
}

func (p *BackupPlan) columns() columns {
	return append(p.Timing.columns(), columns{
		{"tag", &p.Tag}, {"folder", &p.Folder}, {"keep", &p.Keep}, {"saved_by", &p.SavedBy.UserID}, {"saved_locally", &p.SavedBy.Local},
	}...)
}

// FilePrefix starts the name of every backup that a job of this Sluice makes.
func (p BackupPlan) FilePrefix() string { return "sluice-" + p.Tag + "-" }

func (c *Catalog) BackupPlan(ctx context.Context) (BackupPlan, error) {
	return find[BackupPlan](ctx, c.reads, "The backup plan", "backup_plan")
}

func (c *Catalog) SaveBackupPlan(ctx context.Context, plan BackupPlan) error {
	return update(ctx, c.writes, "backup_plan", plan.columns(), 1)
}

// MoveBackupDue moves the due time without a job.
func (c *Catalog) MoveBackupDue(ctx context.Context, tick Tick) error {
	return moveBackupDue(ctx, c.writes, tick)
}

func moveBackupDue(ctx context.Context, db executor, tick Tick) error {
	result, err := db.ExecContext(ctx, `UPDATE backup_plan SET due_at = ? WHERE due_at = ?`, at(tick.To), at(tick.From))
	if err != nil {
		return err
	}
	if moved, _ := result.RowsAffected(); moved == 0 {
		return fault.New(fault.Conflict, "the schedule of backups has changed")
	}
	return nil
}

// CreateBackupJob stores a job, and moves the due time if it is for a tick.
// There are never two unfinished ones: that is a fault.Conflict holding a *BusyError.
func (c *Catalog) CreateBackupJob(ctx context.Context, job *Job, tick *Tick) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		busy, err := list[Job](ctx, tx, "jobs WHERE kind = ? AND "+unfinished, BackupJob)
		if len(busy) > 0 {
			err = fault.New(fault.Conflict, "%w", &BusyError{Job: busy[0]})
		}
		if err == nil && tick != nil {
			err = moveBackupDue(ctx, tx, *tick)
		}
		if err != nil {
			return err
		}
		return insertJob(ctx, tx, job, tick != nil)
	})
}
