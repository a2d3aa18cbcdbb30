package monitor

import (
	"context"
	"errors"
	"log/slog"

	"sluice/db/catalog"
)

// ends follows the jobs that have not been logged yet: the open ones, and those after newest.
type ends struct {
	*Service
	newest int64
	open   []int64
}

// JobLogger returns a function that logs each job that ends from now on, until its context does.
func (s *Service) JobLogger(ctx context.Context) (func(context.Context), error) {
	newest, newestErr := s.catalog.NewestJobID(ctx)
	unfinished, err := s.catalog.UnfinishedJobs(ctx)
	e := &ends{Service: s, newest: newest}
	for _, job := range unfinished {
		e.open = append(e.open, job.ID)
	}
	return e.run, errors.Join(newestErr, err)
}

func (e *ends) run(ctx context.Context) {
	for stopped := false; !stopped; {
		changed := e.queue.Changed()
		// One more look after the end finds the jobs that it interrupted.
		stopped = ctx.Err() != nil
		e.look(context.WithoutCancel(ctx))
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

func (e *ends) look(ctx context.Context) {
	jobs, err := e.catalog.JobsSince(ctx, e.newest, e.open)
	if err != nil {
		slog.Error("look for jobs that have ended", "error", err)
		return
	}
	e.open = nil
	for _, job := range jobs {
		e.newest = max(e.newest, job.ID)
		if job.Status.Finished() {
			logEnd(ctx, job)
		} else {
			e.open = append(e.open, job.ID)
		}
	}
}

// logEnd leaves out the title and the error, which may quote a query or a row.
func logEnd(ctx context.Context, job catalog.Job) {
	level := slog.LevelInfo
	if job.Status == catalog.Failed && job.Unattended() {
		level = slog.LevelWarn // nobody may be watching this one
	}
	slog.Log(ctx, level, "job ended", "job", job.ID, "kind", job.Kind, "status", job.Status,
		"database", job.Database, "table", job.Table, "loaded", job.Counts.Loaded, "rejected", job.Counts.Rejected,
		"ms", job.Duration(job.EndedAt).Milliseconds())
}
