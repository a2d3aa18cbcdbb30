package source

import (
	"context"
	"fmt"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// Subject shows the sources to the scheduler, and so takes no actor.
func (s *Service) Subject() schedule.Subject {
	return schedule.Subject{Name: catalog.SourceSubject, Describe: s.describeSchedule, Prepare: s.prepareRun, Resume: s.resume}
}

func (s *Service) describeSchedule(ctx context.Context, id int64) (schedule.Description, error) {
	saved, err := s.Catalog.Source(ctx, id)
	return schedule.Description{
		Name: saved.Name, Title: "Source '" + saved.Name + "'", Path: fmt.Sprint("/sources/", id),
		Database: saved.Database, Table: saved.Table,
	}, err
}

func (s *Service) prepareRun(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	saved, err := s.Catalog.Source(ctx, firing.SubjectID)
	if err != nil {
		return nil, err
	}
	return func() (catalog.Job, error) {
		return s.submit(ctx, saved, &firing.Tick, func(work *catalog.Work, spec *runner.Spec) error {
			work.ScheduledAt, spec.Notes = firing.ScheduledAt, firing.Notes
			return nil
		})
	}, nil
}

func (s *Service) resume(ctx context.Context, actor access.Actor, id int64) error {
	return s.SetPaused(ctx, actor, id, false)
}
