package bulk

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/team/access"
)

// rejectsPrefix starts the load id of each job that keeps streamed invalid rows.
const rejectsPrefix = "rejects "

// streamRejects observes a streaming import. It adds invalid rows to one finished
// job for the table and the day, where people see, download and expire them
// like any others.
type streamRejects struct {
	ctx     context.Context
	service *Service
	owner   catalog.Principal
	chunk   Chunk
	job     catalog.Job
	added   int64
	// locked says that it holds the service's lock, from its first invalid row until release.
	locked bool
}

func (*streamRejects) Logf(string, ...any)   {}
func (*streamRejects) Log(fault.Note)        {}
func (*streamRejects) Flag(fault.Note)       {}
func (*streamRejects) Flagf(string, ...any)  {}
func (*streamRejects) Reading(_, _, _ int64) {}
func (*streamRejects) Phase(string)          {}

func (*streamRejects) Block(_ context.Context, _ string, wait func() error) error { return wait() }

func (p *streamRejects) release() {
	if p.locked {
		p.service.rejecting.Unlock()
	}
}

func (p *streamRejects) Reject(rejects []record.Reject) error {
	if !p.locked {
		p.service.rejecting.Lock()
		p.locked = true
	}
	if p.job.ID == 0 {
		if err := p.findJob(); err != nil {
			return err
		}
	}
	err := p.service.Catalog.AddRejects(p.ctx, p.job.ID, rejects)
	if err == nil {
		p.added += int64(len(rejects))
	}
	return err
}

func (p *streamRejects) findJob() error {
	store, now := p.service.Catalog, p.service.Clock.Now()
	key := fmt.Sprintf("%s%s.%s %s", rejectsPrefix, p.chunk.Database, p.chunk.Table, now.UTC().Format(time.DateOnly))
	found, err := store.CommitJobs(p.ctx, key, 1)
	if len(found) > 0 {
		p.job = found[0]
	}
	if len(found) > 0 || err != nil {
		return err
	}
	p.job = catalog.Job{
		Work: catalog.Work{
			Kind: catalog.CommitJob, Title: "Invalid rows of streaming imports", Owner: p.owner,
			Database: p.chunk.Database, Table: p.chunk.Table, LoadID: key, Attempt: 1, CreatedAt: now,
		},
		State: catalog.State{Status: catalog.Success, StartedAt: now, EndedAt: now, Flagged: true},
	}
	if err := store.CreateJob(p.ctx, &p.job, nil); err != nil {
		return err
	}
	return store.AppendLog(p.ctx, catalog.LogLine{
		JobID: p.job.ID, At: now, Level: catalog.Warning,
		Text: "Streaming imports brought rows that the table could not take. This job gathers those of one day; the other rows were loaded",
	})
}

func (p *streamRejects) Restart() error {
	added := p.added
	p.added = 0
	if added == 0 {
		return nil
	}
	return p.service.Catalog.DeleteNewestRejects(p.ctx, p.job.ID, added)
}

// count adds the chunk's rejects to the job's figures. The rows are safe even if that fails.
func (p *streamRejects) count() {
	if p.added == 0 {
		return
	}
	p.job.Counts.Read += p.added
	p.job.Counts.Rejected += p.added
	if err := p.service.Catalog.SaveJob(p.ctx, &p.job); err != nil {
		slog.Error("count a streaming import's invalid rows", "job", p.job.ID, "error", err)
	}
}

// StreamRejects returns the newest jobs that keep invalid rows of streaming imports.
func (s *Service) StreamRejects(ctx context.Context, actor access.Actor, count int) ([]catalog.Job, error) {
	found, err := s.Catalog.CommitJobs(ctx, rejectsPrefix, count)
	return slices.DeleteFunc(found, func(job catalog.Job) bool {
		return job.Counts.Rejected == 0 || !actor.Can(access.Read, access.Database(job.Database))
	}), err
}
