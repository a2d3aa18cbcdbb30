package bulk

import (
	"context"
	"errors"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
)

// Commit queues the load of a session's valid rows, unless it is bound to fail. Asked again, it returns the same job.
func (s *Service) Commit(ctx context.Context, actor access.Actor, name string) (job catalog.Job, err error) {
	err = s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if session.Undone {
			return fault.New(fault.Conflict, "The commit of bulk import session '%s' was undone, and its parts are gone; create a new session", name)
		}
		if session.Status == Committing || session.Status == Committed {
			job = session.Job
			return s.startRetry(ctx, job)
		}
		if err := session.require("committed", Ready); err != nil {
			return err
		}
		if _, err := s.table(ctx, session.Database, session.Table); err != nil {
			return err
		}
		if o := session.Outcome; o.Counts.Loaded == 0 && (o.Counts.Rejected > 0 || len(o.ErrorParts) > 0) {
			return fault.New(fault.Invalid, "Bulk import session '%s' has no valid record to commit. Mend its parts or the table, and perform it again", name).
				WithRemedy(fault.Do("See the error records", fault.ShowRejects, fault.Target{Job: o.JobID}))
		}
		session.PerformJobID = session.Outcome.JobID
		job, err = s.submit(ctx, actor, catalog.CommitJob, session, nil)
		return err
	})
	return job, err
}

// startRetry starts a commit that waits for the next server, since a command may be about to wait for it without one.
func (s *Service) startRetry(ctx context.Context, job catalog.Job) (err error) {
	if job.Status == catalog.Queued && job.Attempt > 1 {
		_, err = s.Queue.StartNow(ctx, job.ID)
	}
	return err
}

// longestReply is within the minute after which Treasure Data's clients give up on a request.
const longestReply = 50 * time.Second

// AwaitCommit returns the error of a commit that fails soon enough for a reply to carry it.
// Treasure Data's clients wait for a success, or not at all, so a commit that is still under way is promised.
func (s *Service) AwaitCommit(ctx context.Context, jobID int64) error {
	ctx, cancel := context.WithTimeout(ctx, longestReply)
	defer cancel()
	job, err := s.Queue.Await(ctx, jobID)
	if err != nil || job.Status == catalog.Success || job.RetryID != 0 {
		return err
	}
	// A request that was cut short may get no reply, and its client would report a failure.
	if !job.Status.Finished() && errors.Is(ctx.Err(), context.Canceled) {
		return fault.New(fault.Temporary, "The wait was cut short, so job %d may or may not take effect", jobID)
	}
	if !job.Status.Finished() {
		return s.Queue.Promise(context.WithoutCancel(ctx), jobID)
	}
	// The ledger may know better than a job that was cut off.
	if done, err := s.Kinds.Recover(context.WithoutCancel(ctx), &job); done || err != nil {
		return err
	}
	return failureOf(job)
}

func failureOf(job catalog.Job) error {
	return fault.New(fault.Invalid, "%s (job %d)", job.Error, job.ID).WithRemedy(job.Remedies()...)
}
