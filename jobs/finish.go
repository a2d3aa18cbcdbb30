package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
)

// retryDelays are the pauses between the attempts at one run.
var retryDelays = []time.Duration{15 * time.Second, 2 * time.Minute, 10 * time.Minute, 30 * time.Minute}

// Recover settles the jobs that were under way when the last process ended. A job that a person
// had queued is interrupted with them: they saw it not happen, and may have done something else since.
func (q *Queue) Recover(ctx context.Context) error {
	jobs, err := q.catalog.UnfinishedJobs(ctx)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		if job.Status == catalog.Queued && job.OutlastsAStop() {
			continue
		}
		outcome := errStopping
		if settle := q.lanes[job.Kind].Recover; settle != nil {
			// If the database cannot say, a retry under the same load id is still safe.
			tookEffect, err := settle(ctx, &job)
			logFailure("check an interrupted job", job.ID, err)
			if tookEffect {
				outcome = nil
			}
		}
		if err := q.finish(job, outcome); err != nil {
			return err
		}
	}
	return nil
}

// ended returns a job as an outcome leaves it.
func (q *Queue) ended(job catalog.Job, outcome error) catalog.Job {
	job.Status, job.EndedAt = statusAfter(outcome), q.clock.Now()
	job.WaitReason, job.WaitUntil = "", time.Time{}
	if outcome != nil {
		job.Error, job.Problems = outcome.Error(), fault.NotesOf(outcome)
		job.Causes = nil
	}
	for i, problem := range job.Problems {
		job.Problems[i].Remedies = job.Possible(problem.Remedies)
		job.Causes = append(job.Causes, problem.Cause)
	}
	return job
}

// finish records how a job ended, and queues its retry if it gets one.
func (q *Queue) finish(job catalog.Job, outcome error) error {
	ctx := context.WithoutCancel(q.ctx)
	job = q.ended(job, outcome)
	if job.Status == catalog.Interrupted {
		// It may have been promised since it started.
		stored, err := q.catalog.Job(ctx, job.ID)
		if err != nil {
			return err
		}
		job.Promised = stored.Promised
	}
	if err := q.catalog.FinishJob(ctx, &job, q.retryOf(job, outcome)); err != nil {
		return err
	}
	if done := q.lanes[job.Kind].Done; done != nil {
		done(job)
	}
	if job.RetryID != 0 {
		q.lanes[job.Kind].wake()
	}
	q.announce()
	return nil
}

func statusAfter(outcome error) catalog.Status {
	switch {
	case outcome == nil:
		return catalog.Success
	case errors.Is(outcome, errKilled):
		return catalog.Killed
	case errors.Is(outcome, errStopping):
		return catalog.Interrupted
	default:
		return catalog.Failed
	}
}

// retryOf returns the next attempt at a job, or nil. Only unattended jobs, and promised
// ones that a stop cut off, are retried: whoever started any other job is there to see it fail.
func (q *Queue) retryOf(job catalog.Job, outcome error) *catalog.Job {
	passing := job.Status == catalog.Interrupted || fault.KindOf(outcome) == fault.Temporary
	retried := q.lanes[job.Kind].Retried && job.Unattended() && passing || job.Promised && job.Status == catalog.Interrupted
	if !retried || job.Attempt > len(retryDelays) {
		return nil
	}
	retry := &catalog.Job{Work: job.Work}
	retry.Attempt, retry.CreatedAt, retry.DomainKey = job.Attempt+1, job.EndedAt, ""
	retry.State = catalog.State{
		Status: catalog.Queued,
		// It goes on from what was fetched, so the earlier warnings hold for it too.
		Flagged:    job.Flagged,
		WaitReason: fmt.Sprintf("Trying job %d again (attempt %d of %d)", job.ID, retry.Attempt, len(retryDelays)+1),
		WaitUntil:  job.EndedAt.Add(retryDelays[job.Attempt-1]),
	}
	return retry
}
