package catalog

import (
	"context"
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
