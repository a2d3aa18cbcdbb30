package catalog

import (
	"context"
	"database/sql"
	"slices"
)

// BackupJob writes a backup into the plan's folder.
const BackupJob JobKind = "backup"

// BackupPlan is when backups are made, where they go and how many stay.
type BackupPlan struct {
	// Tag is in the name of each file. It never changes.
	Tag string
	// Folder is empty for the data directory's own.
	Folder string
	// EarlierFolders had backups when the plan turned from them.
	EarlierFolders []string
	Keep           int
	// SavedBy is who scheduled backups act as.
	SavedBy Principal
	Timing
	Standing
}

// backupPlanID is that of the one plan.
const backupPlanID = 1

func (p *BackupPlan) definition() columns {
	return columns{
		{"tag", &p.Tag}, {"folder", &p.Folder}, {"earlier_folders", document{&p.EarlierFolders}}, {"keep", &p.Keep},
		{"saved_by", &p.SavedBy.UserID}, {"saved_locally", &p.SavedBy.Local},
	}
}

func (p *BackupPlan) columns() columns {
	return slices.Concat(p.definition(), p.Timing.columns(), p.Standing.columns())
}

// FilePrefix starts the name of every backup that a job of this Sluice makes.
func (p BackupPlan) FilePrefix() string { return "sluice-" + p.Tag + "-" }

func (c *Catalog) BackupPlan(ctx context.Context) (BackupPlan, error) {
	return find[BackupPlan](ctx, c.reads, "The backup plan", withSchedules("backup_plan", BackupSubject))
}

func (c *Catalog) SaveBackupPlan(ctx context.Context, plan BackupPlan) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		if err := update(ctx, tx, "backup_plan", plan.definition(), backupPlanID); err != nil {
			return err
		}
		_, err := setTiming(ctx, tx, BackupSubject, backupPlanID, plan.Timing)
		return err
	})
}
