package tableset

import (
	"context"
	"slices"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// parent is one run of a source of many tables.
type parent struct {
	*Service
	run     *jobs.Run
	spec    runner.Spec
	checked runner.Checked
	members []*Member
	rows    map[*Member]catalog.SourceTable
	tally   tally
}

// Run is the handler of catalog.TablesJob.
func (s *Service) Run(ctx context.Context, run *jobs.Run) error {
	spec, err := runner.SpecOf(run.Work)
	if err != nil {
		return err
	}
	for _, note := range spec.Notes {
		run.Logf("%s", note)
	}
	p := &parent{Service: s, run: run, spec: spec, rows: map[*Member]catalog.SourceTable{}}
	run.Phase("List tables")
	if err := p.plan(ctx); err != nil {
		return err
	}
	children, err := p.children(ctx)
	if err != nil {
		return err
	}
	run.Phase("Load tables")
	closeConnections := s.Runner.KeepConnections(run.ID)
	defer closeConnections()
	if err := p.loadAll(ctx, children); err != nil {
		return err
	}
	return p.conclude(ctx)
}

// plan lists the tables, chooses among them, and records the choice.
func (p *parent) plan(ctx context.Context) error {
	actor, err := p.Runner.Accounts.ByPrincipal(ctx, p.run.Owner)
	if err != nil {
		return err
	}
	if err := actor.May(access.Write, access.Database(p.run.Database)); err != nil {
		return err
	}
	stored := runner.Checked{Config: p.spec.Config, Secrets: p.run.Secrets}
	if p.checked, err = p.Runner.Check(ctx, actor, p.spec.Config, stored, false); err != nil {
		return err
	}
	listing, err := p.Runner.ListTables(ctx, actor, p.checked, p.run)
	if err != nil {
		return err
	}
	known, err := p.Catalog.SourceTables(ctx, p.run.SourceID)
	if err != nil {
		return err
	}
	if p.members, err = Choose(listing, p.spec.Config.In.Selection, known); err != nil {
		return err
	}
	// A user who has lost all access sees an empty database, which is no reason to call every table gone.
	if !slices.ContainsFunc(p.members, func(m *Member) bool { return m.State == Chosen }) {
		p.tellUnavailable()
		return fault.New(fault.NotFound, "none of the %d tables that can be seen is both chosen and readable", len(listing.Tables)).
			WithRemedy(fault.Choose("Choose other tables", "in.tables"))
	}
	for _, m := range p.members {
		p.rows[m] = m.row(p.run.SourceID, p.run.Database, p.checked)
	}
	if err := p.record(ctx, p.run.SourceID, p.rows, known); err != nil {
		return err
	}
	p.tellUnavailable()
	p.tellChanges(len(known) > 0)
	return nil
}

func (p *parent) tellUnavailable() {
	for _, m := range p.members {
		if m.State == Unavailable && m.Known.State != Unavailable {
			p.run.Logf("%s is left out. %s", m.Name, m.Unavailable)
		}
	}
}

// tellChanges names the tables that have come or gone since the last run.
func (p *parent) tellChanges(ranBefore bool) {
	for _, m := range p.members {
		switch {
		case m.State == Vanished && m.Known.State != Vanished:
			p.run.Flagf("%s is gone from the source. %s.%s keeps its rows, and is no longer updated", m.Name, p.run.Database, m.Into)
			p.tally.Vanished = append(p.tally.Vanished, m.Name)
		case m.State == Chosen && m.Known.State != Chosen && m.Problem == nil && ranBefore:
			p.run.Logf("%s is new, and is loaded into %s.%s", m.Name, p.run.Database, m.Into)
		}
	}
}

// children prepares a load for each table that this run has still to load.
func (p *parent) children(ctx context.Context) ([]*child, error) {
	others, err := p.Catalog.SourceTablesIn(ctx, p.run.Database)
	if err != nil {
		return nil, err
	}
	others = slices.DeleteFunc(others, func(other catalog.SourceTable) bool { return other.SourceID == p.run.SourceID || p.run.SourceID == 0 })
	for _, name := range p.spec.Only {
		if !slices.ContainsFunc(p.members, func(m *Member) bool { return m.State == Chosen && m.Name == name }) {
			return nil, fault.New(fault.NotFound, "%q is not among the tables that this source reads now", name)
		}
	}
	var children []*child
	for _, m := range p.members {
		if m.State != Chosen || len(p.spec.Only) > 0 && !slices.Contains(p.spec.Only, m.Name) {
			continue
		}
		c := p.newChild(m)
		if c.refusal == nil {
			c.refusal = p.checkTable(ctx, c, others)
		}
		if p.run.Attempt > 1 {
			if c.job, err = p.earlierSuccess(ctx, c); err != nil {
				return nil, err
			}
		}
		children = append(children, c)
	}
	return children, nil
}

func (p *parent) newChild(m *Member) *child {
	id := runner.Sum(m.Name)
	c := &child{Member: m, loadID: p.run.LoadID + "-" + id}
	c.spec = runner.Spec{Source: p.rows[m].Key, InferTime: p.spec.InferTime, Task: p.spec.Task, Member: &runner.Member{
		Name: m.Name, OverrideKey: m.OverrideKey, Whole: m.Method == connectors.Whole, FromStart: p.spec.FromStart, Spool: p.run.LoadID + "/" + id,
	}}
	c.spec.Config, c.refusal = m.Config(p.checked.Config, p.checked.Connector)
	return c
}

// checkTable refuses a table that is not this source's to keep in step.
func (p *parent) checkTable(ctx context.Context, c *child, others []catalog.SourceTable) error {
	elsewhere := fault.Choose("Load it into another table", "in.overrides."+c.Name+".table")
	i := slices.IndexFunc(others, func(other catalog.SourceTable) bool { return other.Table == c.Into && !other.LastSuccessAt.IsZero() })
	if i >= 0 {
		other, err := p.Catalog.Source(ctx, others[i].SourceID)
		if err != nil {
			return err
		}
		return fault.New(fault.Conflict, "the source '%s' already keeps %s.%s in step", other.Name, p.run.Database, c.Into).WithRemedy(elsewhere)
	}
	if c.spec.Config.Out.Force {
		return nil
	}
	return p.Runner.CheckTableIsFree(ctx, p.run.Database, c.Into, c.spec.Source, elsewhere)
}

// earlierSuccess returns the job by which an earlier attempt at this run loaded a table, or a zero one.
func (p *parent) earlierSuccess(ctx context.Context, c *child) (catalog.Job, error) {
	if c.Known.LastJobID == 0 {
		return catalog.Job{}, nil
	}
	job, err := p.Catalog.Job(ctx, c.Known.LastJobID)
	if err != nil || job.LoadID != c.loadID || job.Status != catalog.Success {
		return catalog.Job{}, err
	}
	return job, nil
}

// Recover keeps the queued jobs of a run that a crash cut short from starting without it.
func (s *Service) Recover(ctx context.Context, job *catalog.Job) (bool, error) {
	queued, err := s.Catalog.Jobs(ctx, catalog.JobFilter{ParentID: job.ID, Statuses: []catalog.Status{catalog.Queued}})
	for _, child := range queued {
		if _, err := s.Queue.Kill(ctx, child.ID); err != nil {
			return false, err
		}
	}
	return false, err
}
