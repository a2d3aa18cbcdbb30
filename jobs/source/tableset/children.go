package tableset

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/runner"
)

// atOnce is how many tables load side by side. It leaves a worker for other sources.
const atOnce = 3

// child is the load of one table in one run.
type child struct {
	*Member
	spec runner.Spec
	// loadID is the same in each attempt at the run, so the table gets its rows once.
	loadID string
	// refusal, if set, is what its job fails with.
	refusal error
	// job has no ID until it has ended.
	job catalog.Job
}

// loadAll gives each table its job. Those of a joint reading wait for it, while the rest go ahead.
func (p *parent) loadAll(ctx context.Context, children []*child) error {
	p.tally.Tables = len(children)
	readings := map[string][]*child{}
	for _, c := range children {
		if c.Reading != "" && c.refusal == nil {
			readings[c.Reading] = append(readings[c.Reading], c)
		}
	}
	maps.DeleteFunc(readings, func(_ string, joint []*child) bool { return len(joint) < 2 })

	ready := make(chan *child, len(children))
	for _, c := range children {
		if !slices.Contains(readings[c.Reading], c) {
			ready <- c
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for range atOnce {
		group.Go(func() error {
			for c := range ready {
				if err := p.load(ctx, c); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for _, name := range slices.Sorted(maps.Keys(readings)) {
		p.readTogether(ctx, name, readings[name])
		for _, c := range readings[name] {
			ready <- c
		}
	}
	close(ready)
	return group.Wait()
}

func (p *parent) readTogether(ctx context.Context, reading string, joint []*child) {
	loads := make([]runner.Load, len(joint))
	var names []string
	for i, c := range joint {
		loads[i] = runner.Load{Table: c.Into, Spec: c.spec}
		names = append(names, c.Name)
	}
	p.tally.setReading(true)
	defer p.tally.setReading(false)
	// A checkpoint is only for the same tables.
	folder := p.run.LoadID + "/" + runner.Sum(reading, names)
	for i, failure := range p.Runner.FetchTogether(ctx, p.run, folder, loads) {
		joint[i].refusal = failure
	}
}

// load runs a table's job to its end. Its error is the parent's own, not the job's.
func (p *parent) load(ctx context.Context, c *child) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.job.ID != 0 {
		p.count(c)
		return nil
	}
	if c.job, err = p.submit(ctx, c); err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	if c.job, err = p.Queue.Await(ctx, c.job.ID); err == nil && !c.job.Status.Finished() {
		if _, err = p.Queue.Kill(lasting, c.job.ID); err == nil {
			c.job, err = p.Queue.Await(lasting, c.job.ID)
		}
	}
	if err != nil {
		return err
	}
	if p.run.SourceID != 0 {
		if err := p.Catalog.RecordTableJob(lasting, p.run.SourceID, c.Name, c.job, c.leftNoTrace()); err != nil {
			return err
		}
	}
	if c.job.Status == catalog.Success && c.spec.Member.Fetched == nil {
		_ = os.RemoveAll(filepath.Join(p.Runner.Dir.Spools(), c.spec.Member.Spool)) // What stays goes with the parent's spool.
	}
	p.tell(c)
	p.count(c)
	return ctx.Err()
}

func (p *parent) submit(ctx context.Context, c *child) (catalog.Job, error) {
	c.spec.Member.Refusal = fault.NotesOf(c.refusal)
	spec, err := json.Marshal(c.spec)
	if err != nil {
		return catalog.Job{}, err
	}
	return p.Queue.Submit(ctx, catalog.Work{
		Kind: catalog.LoadJob, Title: fmt.Sprintf("%s: %s", p.run.Title, c.Name), Owner: p.run.Owner, ParentID: p.run.ID,
		Database: p.run.Database, Table: c.Into, LoadID: c.loadID, Spec: spec, Secrets: p.run.Secrets,
		ScheduledAt: p.run.ScheduledAt, FirstStartedAt: p.run.FirstStartedAt,
	}, nil)
}
