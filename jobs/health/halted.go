package health

import (
	"context"
	"errors"
	"fmt"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

// Halted returns what a restore has paused, as far as the actor may see it.
func (s *Service) Halted(ctx context.Context, actor access.Actor) (items []Item, _ error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	halted, err := s.Catalog.HaltedSchedules(ctx)
	if err != nil {
		return nil, err
	}
	for _, stored := range halted {
		item, visible, err := s.itemOf(ctx, actor, stored)
		if err != nil {
			return nil, err
		}
		if visible {
			items = append(items, item)
		}
	}
	return items, nil
}

// ResumeHalted starts those schedules again, and goes on past one that fails. What was paused before the backup stays so.
func (s *Service) ResumeHalted(ctx context.Context, actor access.Actor) (resumed []Item, _ error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return nil, err
	}
	halted, err := s.Halted(ctx, actor)
	if err != nil {
		return nil, err
	}
	var problems []error
	for _, item := range halted {
		err := s.Scheduler.Resume(ctx, actor, catalog.Schedule{Subject: item.Kind, SubjectID: item.ID})
		if err != nil {
			problems = append(problems, fmt.Errorf("%s stays paused: %w", item.Title, err))
			continue
		}
		resumed = append(resumed, item)
	}
	if len(problems) > 0 {
		return resumed, fault.New(fault.Conflict, "%d of %d schedules are resumed.\n%w", len(resumed), len(halted), errors.Join(problems...))
	}
	return resumed, nil
}
