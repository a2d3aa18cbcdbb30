package source

import (
	"context"

	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
)

// Register adds loads and previews to the kinds of job, and the sources to the scheduler.
func (s *Service) Register() {
	loads := s.Runner.LoadKind()
	loads.MayRunAgain = s.MayRunAgain
	loads.RunAgain = func(ctx context.Context, actor access.Actor, job catalog.Job, again kind.Again) (catalog.Job, error) {
		return s.RunAgain(ctx, actor, job.ID, again.Remedy)
	}
	s.Kinds.Add(loads)
	tables := s.Runner.TablesKind(jobs.Handler{Run: s.TableSets.Run, Recover: s.TableSets.Recover})
	tables.MayRunAgain, tables.RunAgain = loads.MayRunAgain, loads.RunAgain
	s.Kinds.Add(tables)
	s.Kinds.Add(s.Runner.PreviewKind())
	s.Scheduler.Add(s.Subject())
}
