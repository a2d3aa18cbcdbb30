package workflow

import (
	"context"
	"fmt"

	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
)

// Register adds workflows to the kinds of job, and the pushed ones to the
// scheduler. The queue does not retry a run, since its file says what is retried.
func (s *Service) Register() {
	s.Kinds.Add(kind.Kind{
		Name: catalog.WorkflowJob, Label: "Workflow",
		Handler:  jobs.Handler{Workers: workers, Run: s.execute, Recover: s.recoverRun, Done: s.trim},
		Describe: describeJob, MayRead: s.mayReadJob,
	})
	s.Scheduler.Add(s.Subject())
}

func describeJob(job catalog.Job) (kind.Description, error) {
	return kind.Description{Page: fmt.Sprint("/workflows/runs/", job.ID)}, nil
}

// mayReadJob asks about every database that the run's tasks touched, since its log may quote them.
func (s *Service) mayReadJob(ctx context.Context, actor access.Actor, run catalog.Job) error {
	if len(actor.Closed) == 0 {
		return nil
	}
	tasks, err := s.Catalog.WorkflowTasks(ctx, run.ID)
	if err != nil {
		return err
	}
	if len(tasks) == 0 {
		// Its tasks are no longer kept, so nobody knows what they read.
		return kind.MustOwn(actor, run)
	}
	for _, task := range tasks {
		if err := s.mayReadTask(ctx, actor, task); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) mayReadTask(ctx context.Context, actor access.Actor, task catalog.WorkflowTask) error {
	for _, database := range append(task.Read, task.Database) {
		if err := actor.May(access.Read, access.Database(database)); err != nil {
			return err
		}
	}
	if task.JobID == 0 {
		return nil
	}
	child, err := s.Catalog.Job(ctx, task.JobID)
	if err != nil {
		return err
	}
	return s.Kinds.MayReadDatabases(actor, child)
}
