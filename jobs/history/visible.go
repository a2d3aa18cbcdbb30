package history

import (
	"context"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

// visible pages through the jobs that the actor may see, as if there were no others.
func (s *Service) visible(ctx context.Context, actor access.Actor, filter catalog.JobFilter) (seen []catalog.Job, err error) {
	if actor.Can(access.Administer, access.Object{}) {
		return s.Catalog.Jobs(ctx, filter)
	}
	const batchSize = 200
	skip, wanted := filter.Offset, filter.Limit
	filter.Offset, filter.Limit = 0, batchSize
	for {
		batch, err := s.Catalog.Jobs(ctx, filter)
		if err != nil || len(batch) == 0 {
			return seen, err
		}
		for _, job := range batch {
			switch err := s.Kinds.MayRead(ctx, actor, job); {
			case fault.KindOf(err) == fault.NotFound:
			case err != nil:
				return nil, err
			case skip > 0:
				skip--
			default:
				seen = append(seen, job)
				if len(seen) == wanted {
					return seen, nil
				}
			}
		}
		filter.Before = batch[len(batch)-1].ID
	}
}
