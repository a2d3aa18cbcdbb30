package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
)

// Issue starts a job and returns its id.
func (s *Session) Issue(path string, params client.Params) (string, error) {
	// /v3 writes the id as text, and /api as a number.
	issued, err := Post[struct {
		ID json.Number `json:"job_id"`
	}](s, path, params)
	return issued.ID.String(), err
}

// Complete starts a job and follows it to its end.
func (s *Session) Complete(path string, params client.Params) (api.Job, error) {
	id, err := s.Issue(path, params)
	if err != nil {
		return api.Job{}, err
	}
	return s.Follow(id, true)
}

// Follow shows a job's log and progress until it ends. The error is the job's
// own if it did not succeed. An interrupt cancels the job if it is the command's own.
func (s *Session) Follow(id string, own bool) (api.Job, error) { return s.FollowWithin(id, own, 0) }

// FollowWithin gives up after a time, unless that is 0.
func (s *Session) FollowWithin(id string, own bool, limit time.Duration) (api.Job, error) {
	start := time.Now()
	bar := NewProgressBar()
	defer bar.Clear()
	ctx := s.Ctx
	var after int64
	var waiting string
	var answered bool
	for {
		job, err := client.Get[api.Job](ctx, s.Client, client.Path("/api/jobs/%s", id)+fmt.Sprintf("?wait_ms=200&after=%d", after))
		if ctx.Err() != nil && !own {
			return job, fmt.Errorf("stopped waiting; job %s goes on. `sluice job:kill %[1]s` cancels it", id)
		}
		if ctx.Err() != nil {
			ctx = context.WithoutCancel(ctx)
			if _, err = client.Post[tdapi.Killed](ctx, s.Client, client.Path("/v3/job/kill/%s", id), nil); err == nil {
				continue
			}
		}
		if _, refused := errors.AsType[*client.Error](err); refused && !answered {
			return job, err
		}
		if err != nil {
			return job, fmt.Errorf("%w\nJob %s may or may not take effect. `sluice job:show %[2]s` says which", err, id)
		}
		answered = true
		for _, line := range job.Log {
			bar.Clear()
			after = line.ID
			if line.Level == catalog.Warning {
				line.Text = "Warning: " + line.Text
			}
			s.Terms.Tell(line.Note)
		}
		if job.Status.Finished() {
			return job, Outcome(job)
		}
		if limit > 0 && time.Since(start) >= limit {
			if s.Reach == InMemory {
				return job, fmt.Errorf("job %s did not end within %s, and stops with this command since no server is running", id, limit)
			}
			return job, fmt.Errorf("job %s did not end within %s, and goes on. `sluice job:kill %[1]s` cancels it", id, limit)
		}
		if job.WaitReason != waiting && job.WaitReason != "" {
			bar.Clear()
			Notef("  %s%s", job.WaitReason, Until(job.WaitUntil))
		}
		waiting = job.WaitReason
		bar.Show(job.Progress.Doing, job.Progress.Done, job.Progress.Total)
	}
}

// Ended reports whether following a job saw its end. A refused request or a lost server gives no job at all.
func Ended(job api.Job) bool { return job.ID != 0 && job.Status.Finished() }

// Until words the end of a wait, to follow its reason.
func Until(end time.Time) string {
	if end.IsZero() {
		return ""
	}
	return ", until " + end.Local().Format(time.TimeOnly)
}

// Outcome is the error of a job that has ended, or nil if it succeeded.
func Outcome(job api.Job) error {
	if job.Status == catalog.Success {
		return nil
	}
	err := fault.ErrorOf(fault.Invalid, job.Problems)
	if err == nil {
		err = fmt.Errorf("job %d ended as %s", job.ID, job.Status)
	}
	if job.RetryID != 0 {
		return errors.Join(err, fmt.Errorf("A running server will try again, as job %d.", job.RetryID))
	}
	return err
}

// JobTerms are the terms for a job's error.
func JobTerms(job api.Job) fault.Terms {
	if job.Kind != catalog.LoadJob && job.Kind != catalog.TablesJob {
		return Terms{}
	}
	return RerunTerms{JobID: job.ID, Problems: job.Problems}
}

// Queue starts a job and announces it. If asked, or if the job would die with
// this process, it waits for it.
func (s *Session) Queue(path string, params client.Params, wait bool) error {
	id, err := s.Issue(path, params)
	if err != nil {
		return err
	}
	fmt.Printf("Job %s is queued.\nUse 'sluice job:show %[1]s' to show the status.\n", id)
	if !wait && s.Reach != InMemory {
		return nil
	}
	job, err := s.Follow(id, s.Reach == InMemory)
	if Ended(job) {
		fmt.Printf("Status     : %s\n", job.Status)
	}
	if err != nil && Ended(job) {
		return errors.New(fault.WordError(err, JobTerms(job)))
	}
	return err
}
