package backup

import (
	"context"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
)

// book shows the plan to the scheduler, as its one entry.
type book struct {
	catalog.Book
	*Service
}

func (b book) Prepare(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	plan, err := b.Catalog.BackupPlan(ctx)
	return func() (catalog.Job, error) {
		return b.submit(ctx, catalog.Work{Owner: plan.SavedBy, ScheduledAt: firing.ScheduledAt}, firing.Notes, &firing.Tick)
	}, err
}
