package source

import (
	"context"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
	"sluice/jobs/source/runner"
)

// book shows the sources to the scheduler.
type book struct {
	catalog.Book
	sources *Service
}

// Book is for the scheduler alone, and so takes no actor.
func (s *Service) Book() schedule.Book { return book{s.Catalog.Book(catalog.LoadJob), s} }

func (b book) Prepare(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	saved, err := b.sources.Catalog.Source(ctx, firing.Tick.ID)
	return func() (catalog.Job, error) {
		return b.sources.submit(ctx, saved, &firing.Tick, func(work *catalog.Work, spec *runner.Spec) error {
			work.ScheduledAt, spec.Notes = firing.ScheduledAt, firing.Notes
			return nil
		})
	}, err
}
