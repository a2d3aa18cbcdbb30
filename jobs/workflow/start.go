package workflow

import (
	"context"
	"encoding/json"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// Order asks for a run.
type Order struct {
	Project, Workflow string
	// Folder's Files, if it has any, run in place of the pushed ones.
	Folder
	// Session is the session time as a person typed it, or empty for the default.
	Session string
}

// Spec is what a workflow's job is for.
type Spec struct {
	Project  string `json:"project"`
	Workflow string `json:"workflow"`
	// Backfill is set if the scheduler had already started a later session.
	Backfill bool `json:"backfill,omitempty"`
	// Notes open the job's log.
	Notes []string `json:"notes,omitempty"`
}

// Start checks every task of a workflow, and then queues its run.
func (s *Service) Start(ctx context.Context, actor access.Actor, order Order) (catalog.Job, error) {
	find := s.claim
	if len(order.Files) == 0 {
		find = s.managed
	}
	project, err := find(ctx, actor, order.Project)
	if err != nil {
		return catalog.Job{}, err
	}
	session, err := s.ordered(ctx, actor, project, order)
	if err != nil {
		return catalog.Job{}, err
	}
	if session.run.SessionTime, err = session.workflow.SessionTime(order.Session, s.Clock.Now()); err != nil {
		return catalog.Job{}, err
	}
	if err := session.check(ctx); err != nil {
		return catalog.Job{}, err
	}
	if session.project, err = s.store(ctx, actor, project); err != nil {
		return catalog.Job{}, err
	}
	return session.submit(ctx, catalog.NewWorkflowRun{}, nil)
}

// ordered returns the session that an order asks for. It acts as whoever had the
// last word on what it does: the one who pushed it, unless the order brings files
// or variables.
func (s *Service) ordered(ctx context.Context, actor access.Actor, project catalog.Project, order Order) (*session, error) {
	if err := order.check(); err != nil {
		return nil, err
	}
	if len(order.Files) > 0 {
		workflow, err := dig.Parse(order.Files, order.Workflow+dig.Extension)
		return &session{Service: s, actor: actor, project: project, folder: order.Folder, workflow: workflow}, err
	}
	session, err := s.pushed(ctx, project, order.Workflow)
	if err == nil && len(order.Params) > 0 {
		session.actor, session.folder = actor, session.folder.with(order.Params)
	}
	return session, err
}

// pushed returns the session of a pushed workflow.
func (s *Service) pushed(ctx context.Context, project catalog.Project, name string) (*session, error) {
	if _, err := s.Catalog.WorkflowByName(ctx, project, name); err != nil {
		return nil, err
	}
	session, err := s.unseal(project, name, project.Bundle, project.PushedBy)
	if err == nil {
		session.run.Pushed = true
	}
	return session, err
}

func (s *Service) unseal(project catalog.Project, name string, bundle catalog.Bundle, as catalog.Principal) (*session, error) {
	folder, err := s.open(bundle)
	if err != nil {
		return nil, err
	}
	workflow, err := dig.Parse(folder.Files, name+dig.Extension)
	return &session{Service: s, actor: access.Actor{Principal: as}, project: project, folder: folder, workflow: workflow}, err
}

// Rerun goes on with a run that did not succeed, in the same session and with the
// same variables. It runs the files in mended if there are any, else the project's
// newest, else those that were sent with the run.
func (s *Service) Rerun(ctx context.Context, actor access.Actor, id int64, mended Order) (catalog.Job, error) {
	earlier, err := s.Run(ctx, actor, id)
	switch {
	case err != nil:
	case !earlier.Manageable:
		err = mayManage(actor, earlier.Project)
	case earlier.RerunID != 0:
		err = fault.New(fault.Conflict, "run %d has been rerun already, as run %d; go on from that one", id, earlier.RerunID)
	case !earlier.Rerunnable():
		err = fault.New(fault.Conflict, "run %d has the status %s; only one that failed, was cancelled or was interrupted can be rerun", id, earlier.Status)
	case len(mended.Files) > 0 && mended.Workflow != earlier.Workflow:
		err = fault.New(fault.Invalid, "run %d is of workflow '%s', not '%s'", id, earlier.Workflow, mended.Workflow)
	}
	if err != nil {
		return catalog.Job{}, err
	}
	session, err := s.resumed(ctx, actor, earlier, mended)
	if err != nil {
		return catalog.Job{}, err
	}
	session.run.SessionTime, session.run.SessionID, session.run.ScheduledAt = earlier.SessionTime, earlier.SessionID, earlier.ScheduledAt
	if err := session.check(ctx); err != nil {
		return catalog.Job{}, err
	}
	run := catalog.NewWorkflowRun{RerunOf: id}
	if run.Tasks, err = s.Catalog.WorkflowTasks(ctx, id); err != nil {
		return catalog.Job{}, err
	}
	return session.submit(ctx, run, nil)
}

func (s *Service) resumed(ctx context.Context, actor access.Actor, earlier Run, mended Order) (*session, error) {
	bundle, err := s.Catalog.WorkflowRunBundle(ctx, earlier.ID)
	if err != nil {
		return nil, err
	}
	before, err := s.open(bundle)
	if err != nil {
		return nil, err
	}
	if len(mended.Files) > 0 {
		mended.Params = before.with(mended.Params).Params
		return s.ordered(ctx, actor, earlier.Project, mended)
	}
	if !earlier.Pushed {
		return s.unseal(earlier.Project, earlier.Workflow, bundle, earlier.Owner)
	}
	session, err := s.pushed(ctx, earlier.Project, earlier.Workflow)
	if err != nil {
		return nil, err
	}
	// Files and variables from two people get no more rights than the one who asks.
	session.folder = session.folder.with(before.Params)
	if len(before.Params) > 0 && session.actor.Principal != earlier.Owner {
		session.actor = actor
	}
	return session, nil
}

// Cancel stops a run, and the jobs that its tasks are waiting for.
func (s *Service) Cancel(ctx context.Context, actor access.Actor, id int64) error {
	run, err := s.Run(ctx, actor, id)
	if err == nil {
		err = mayManage(actor, run.Project)
	}
	if err == nil {
		_, err = s.Queue.Kill(ctx, id)
	}
	return err
}

// submit queues the session's run. Any tasks in run are an earlier one's, to go on from.
func (s *session) submit(ctx context.Context, run catalog.NewWorkflowRun, notes []string) (catalog.Job, error) {
	newest, err := s.Catalog.LastScheduledSession(ctx, s.project.ID, s.workflow.Name, s.Clock.Now())
	if err != nil {
		return catalog.Job{}, err
	}
	backfill := s.run.SessionTime.Before(newest)
	spec, err := json.Marshal(Spec{Project: s.project.Name, Workflow: s.workflow.Name, Backfill: backfill, Notes: notes})
	if err != nil {
		return catalog.Job{}, err
	}
	run.WorkflowRun, run.Bundle, run.Tasks = s.run, s.seal(s.folder), carryOver(s.workflow, run.Tasks)
	run.ProjectID, run.Workflow = s.project.ID, s.workflow.Name
	work := catalog.Work{
		Kind: catalog.WorkflowJob, Title: s.project.Name + "/" + s.workflow.Name, Owner: s.actor.Principal, Spec: spec, ScheduledAt: s.run.ScheduledAt,
	}
	return s.Queue.SubmitWith(work, func(job *catalog.Job) error {
		run.Job = *job
		err := s.Catalog.CreateWorkflowRun(ctx, &run)
		*job = run.Job
		return err
	})
}
