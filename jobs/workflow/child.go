package workflow

import (
	"context"
	"crypto/rand"
	"errors"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// issuer queues a task's job under a domain key.
type issuer func(key string) (catalog.Job, error)

// child returns the task's job once it has succeeded. A job from an earlier try
// or run that took effect counts, so that no rows are loaded twice.
func (r *running) child(ctx context.Context, database, what string, issue issuer) (catalog.Job, error) {
	job, err := r.jobOf(ctx, r.state.TaskOutcome)
	if err != nil {
		return job, err
	}
	if job.ID != 0 && r.state.Changes {
		if job, err = r.settle(ctx, job); err != nil {
			return job, err
		}
		if job.Status == catalog.Success {
			r.logf("has already taken effect, as job %d, and is not repeated", job.ID)
			r.state.JobID, r.state.Records = job.ID, job.Counts.Loaded
			return job, nil
		}
	}

	r.state.JobKey, r.state.JobID, r.state.Database = "workflow-"+rand.Text(), 0, database
	if err := errors.Join(r.save(ctx), ctx.Err()); err != nil {
		return job, err
	}
	if job, err = issue(r.state.JobKey); err != nil {
		return job, errors.Join(err, r.cancelJob(context.WithoutCancel(ctx), r.state.TaskOutcome))
	}
	r.logf("%s (job %d)", what, job.ID)
	if job, err = r.await(ctx, job); err != nil {
		return job, err
	}
	if job.Status != catalog.Success {
		return job, fault.New(fault.Invalid, "%s (job %d)", job.Error, job.ID).WithCause(job.Causes...).WithRemedy(job.Remedies()...)
	}
	r.state.Records = job.Counts.Loaded
	if job.Flagged {
		r.job.Flagf("%s: job %d has a warning in its log", fault.Subject(r.state.Name), job.ID)
	}
	return job, nil
}

// settle finds out for certain how an earlier job went, and lets it finish if it has not.
func (r *running) settle(ctx context.Context, job catalog.Job) (catalog.Job, error) {
	if !job.Status.Finished() {
		if _, err := r.Queue.StartNow(ctx, job.ID); err != nil {
			return job, err
		}
		return r.await(ctx, job)
	}
	if job.Status == catalog.Success {
		return job, nil
	}
	committed, err := r.Kinds.Recover(ctx, &job)
	if committed {
		job.Status = catalog.Success
	}
	return job, err
}

// await follows a job, and the retries that the queue gives a saved source, to its
// end. When the run is cancelled, so is the job.
func (r *running) await(ctx context.Context, job catalog.Job) (catalog.Job, error) {
	lasting := context.WithoutCancel(ctx)
	for id := job.ID; ; id = job.RetryID {
		r.state.JobID = id
		err := r.save(ctx)
		if err == nil {
			job, err = r.Queue.Await(ctx, id)
		}
		if err != nil || !job.Status.Finished() {
			_, killErr := r.Queue.Kill(lasting, id)
			if err = errors.Join(err, killErr); err == nil {
				job, err = r.Queue.Await(lasting, id)
			}
		}
		// Without a server nothing starts a retry.
		if err != nil || job.RetryID == 0 || (!r.Scheduler.Running() && ctx.Err() == nil) {
			return job, err
		}
	}
}

// jobOf returns the latest attempt at a task's job, whose ID is 0 if it has none.
func (s *Service) jobOf(ctx context.Context, task catalog.TaskOutcome) (job catalog.Job, err error) {
	job.RetryID = task.JobID
	if task.JobID == 0 && task.JobKey != "" {
		// Sluice may have died between storing the job and noting it.
		if job, err = s.Catalog.JobByDomainKey(ctx, task.JobKey); fault.KindOf(err) == fault.NotFound {
			return job, nil
		}
	}
	for err == nil && job.RetryID != 0 {
		job, err = s.Catalog.Job(ctx, job.RetryID)
	}
	return job, err
}

func (s *Service) cancelJob(ctx context.Context, task catalog.TaskOutcome) error {
	job, err := s.jobOf(ctx, task)
	if err == nil && job.ID != 0 {
		_, err = s.Queue.Kill(ctx, job.ID)
	}
	return err
}

// recoverRun keeps the queued jobs of a run that a crash cut short from starting without it.
func (s *Service) recoverRun(ctx context.Context, job *catalog.Job) (bool, error) {
	tasks, err := s.Catalog.WorkflowTasks(ctx, job.ID)
	for _, task := range tasks {
		if task.Status == catalog.Running {
			err = errors.Join(err, s.cancelJob(ctx, task.TaskOutcome))
		}
	}
	return len(tasks) > 0 && tasks[0].Status == catalog.Success, err
}
