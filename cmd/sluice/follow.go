package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
)

// follow shows a job's log and progress until it ends. The error is the job's
// own if it did not succeed. An interrupt cancels the job if it is the command's own.
func (s *session) follow(id string, own bool) (api.Job, error) { return s.followWithin(id, own, 0) }

// followWithin gives up after a time, unless that is 0.
func (s *session) followWithin(id string, own bool, limit time.Duration) (api.Job, error) {
	start := time.Now()
	bar := newProgressBar()
	defer bar.clear()
	ctx := s.ctx
	var after int64
	var waiting string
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
		if err != nil {
			return job, err
		}
		for _, line := range job.Log {
			bar.clear()
			after = line.ID
			notef("  %s%s", map[catalog.Level]string{catalog.Warning: "Warning: "}[line.Level], s.reword(line.Text))
		}
		if job.Status.Finished() {
			job.Error = s.reword(job.Error)
			return job, outcome(job)
		}
		if limit > 0 && time.Since(start) >= limit {
			if s.reach == inMemory {
				return job, fmt.Errorf("job %s did not end within %s, and stops with this command since no server is running", id, limit)
			}
			return job, fmt.Errorf("job %s did not end within %s, and goes on. `sluice job:kill %[1]s` cancels it", id, limit)
		}
		if job.WaitReason != waiting && job.WaitReason != "" {
			bar.clear()
			notef("  %s%s", job.WaitReason, until(job.WaitUntil))
		}
		waiting = job.WaitReason
		bar.show(job.Progress.Doing, job.Progress.Done, job.Progress.Total)
	}
}

func until(end time.Time) string {
	if end.IsZero() {
		return ""
	}
	return ", until " + end.Local().Format(time.TimeOnly)
}

func outcome(job api.Job) error {
	switch {
	case job.Status == catalog.Success:
		return nil
	case job.RetryID != 0:
		return fmt.Errorf("%s\nA running server will try again, as job %d.", job.Error, job.RetryID)
	default:
		return errors.New(job.Error)
	}
}

// queued announces a new job and, if asked or if the job would die with this
// process, waits for it.
func (s *session) queued(id string, wait bool) error {
	fmt.Printf("Job %s is queued.\nUse 'sluice job:show %[1]s' to show the status.\n", id)
	if !wait && s.reach != inMemory {
		return nil
	}
	job, err := s.follow(id, s.reach == inMemory)
	if job.Status.Finished() {
		fmt.Printf("Status     : %s\n", job.Status)
	}
	if err != nil && job.Kind == catalog.LoadJob && job.Remedy != nil {
		return fmt.Errorf("%w\n%s: `sluice job:rerun %d --remedy`", err, job.Remedy.Label, job.ID)
	}
	return err
}
