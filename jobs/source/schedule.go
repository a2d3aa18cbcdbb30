package source

import (
	"context"
	"time"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
	"sluice/jobs/transfer"
)

// These methods are for the scheduler alone, and so take no actor.
var _ schedule.Book = (*Service)(nil)

func (s *Service) Due(ctx context.Context, now time.Time) ([]catalog.Scheduled, time.Time, error) {
	return s.Catalog.DueSources(ctx, now)
}

func (s *Service) DueAfter(ctx context.Context, t time.Time) ([]catalog.Scheduled, error) {
	return s.Catalog.SourcesDueAfter(ctx, t)
}

func (s *Service) Move(ctx context.Context, id int64, tick catalog.Tick) error {
	return s.Catalog.MoveSourceDue(ctx, id, tick)
}

func (s *Service) Fire(ctx context.Context, id int64, firing schedule.Firing) error {
	saved, err := s.Catalog.Source(ctx, id)
	if err != nil {
		return err
	}
	// A tick comes round again if the delay is lengthened, or the clock set back, after its run.
	ran, err := s.Catalog.TickHasRun(ctx, id, firing.ScheduledAt)
	if err != nil {
		return err
	}
	if ran {
		return s.Move(ctx, id, firing.Tick)
	}
	_, err = s.submit(ctx, saved, &firing.Tick, func(work *catalog.Work, spec *transfer.Spec) error {
		work.ScheduledAt, spec.Notes = firing.ScheduledAt, firing.Notes
		return nil
	})
	return err
}
