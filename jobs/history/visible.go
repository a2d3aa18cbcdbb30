package history

import (
	"cmp"
	"context"
	"fmt"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
)

// mayRead decides who sees a job, and so its log and rejects: those who may
// read every database that it touched.
func (s *Service) mayRead(ctx context.Context, actor access.Actor, job catalog.Job) error {
	own := actor.Can(access.Use, access.OwnedBy(job.Owner.UserID))
	imports := job.Kind == catalog.PerformJob || job.Kind == catalog.CommitJob
	// Until a query has run to its end, nobody knows which databases its text names.
	unsettled := job.Kind == catalog.QueryJob && job.Status != catalog.Success && len(actor.Closed) > 0
	// A preview shows rows that are in no database yet.
	personal := job.Kind == catalog.PreviewJob
	err := query.MayRead(actor, job)
	switch {
	case err != nil:
	case job.Kind == catalog.BackupJob && !actor.Can(access.Administer, access.Object{}):
		err = fault.New(fault.NotFound, "a backup's log may name any database")
	case !own && (personal || unsettled), actor.ImportOnly && (!own || !imports):
		err = fault.New(fault.NotFound, "not the actor's job")
	case job.Kind == catalog.WorkflowJob && len(actor.Closed) > 0:
		err = s.mayReadTasks(ctx, actor, job)
	}
	return access.Hide(err, fmt.Sprint("Job ", job.ID))
}

func (s *Service) mayReadTasks(ctx context.Context, actor access.Actor, run catalog.Job) error {
	tasks, err := s.Catalog.WorkflowTasks(ctx, run.ID)
	if err == nil && len(tasks) == 0 && !actor.Can(access.Use, access.OwnedBy(run.Owner.UserID)) {
		// Its tasks are no longer kept, and its log may still quote what they read.
		return fault.New(fault.NotFound, "not the actor's job")
	}
	for _, task := range tasks {
		for _, database := range append(task.Read, task.Database) {
			err = cmp.Or(err, actor.May(access.Read, access.Database(database)))
		}
		if err == nil && task.JobID != 0 {
			var child catalog.Job
			child, err = s.Catalog.Job(ctx, task.JobID)
			err = cmp.Or(err, query.MayRead(actor, child))
		}
	}
	return err
}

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
			switch err := s.mayRead(ctx, actor, job); {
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
