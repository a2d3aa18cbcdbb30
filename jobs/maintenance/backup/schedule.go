package backup

import (
	"context"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

// Subject shows the plan to the scheduler, and so takes no actor.
func (s *Service) Subject() schedule.Subject {
	return schedule.Subject{Name: catalog.BackupSubject, Describe: describeSchedule, Prepare: s.prepareRun, Resume: s.resume}
}

func describeSchedule(context.Context, int64) (schedule.Description, error) {
	return schedule.Description{Name: "Backup", Title: "The backup", Path: "/settings/backups", AdminsOnly: true}, nil
}

func (s *Service) prepareRun(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	plan, err := s.Catalog.BackupPlan(ctx)
	if err != nil {
		return nil, err
	}
	work := catalog.Work{Owner: plan.SavedBy, ScheduledAt: firing.ScheduledAt}
	return func() (catalog.Job, error) { return s.submit(ctx, work, firing.Notes, &firing.Tick) }, nil
}

func (s *Service) resume(ctx context.Context, actor access.Actor, _ int64) error {
	plan, err := s.plan(ctx, actor)
	if err != nil {
		return err
	}
	return s.Save(ctx, actor, Plan{Plan: schedule.PlanOf(plan.Timing), Folder: plan.Folder, Keep: plan.Keep})
}
