package workflow

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// session is a workflow with all that its tasks need, whether to be checked or run.
type session struct {
	*Service
	// actor may be only a principal until check has looked up its rights.
	actor    access.Actor
	project  catalog.Project
	folder   Folder
	workflow *dig.Workflow
	run      catalog.WorkflowRun
	// lacks, if no run is to follow the check, gathers what is still to be set up.
	lacks *lacking
	// used, if set, is told of the tasks that read or fill tables.
	used func(Use)
	// requiredBy is the chain of workflows whose check led to this one's, and checked holds all that it has come to.
	requiredBy []string
	checked    map[string]bool

	scope     dig.Scope
	revealing sync.Mutex
	secrets   map[string]catalog.ProjectSecret
}

// action is a task's operator with its parameters read and checked.
type action struct {
	// leaves is what the task will leave for later ones.
	leaves dig.Results
	// do is nil if the task only runs others.
	do func(ctx context.Context, task *running) error
}

// prepare changes nothing, so a check and a run share it. It notes mistakes in the step.
func (s *session) prepare(ctx context.Context, step *dig.Step) action {
	switch step.Operator {
	case dig.Load:
		return s.prepareLoad(ctx, step)
	case dig.Query:
		return s.prepareQuery(ctx, step)
	case dig.ForEachRow:
		return s.prepareEachRow(step)
	case dig.RunSaved:
		return s.prepareSaved(ctx, step)
	case dig.Require:
		return s.prepareRequire(step)
	case dig.DDL:
		return s.prepareDDL(step)
	case dig.Export:
		return s.prepareExport(ctx, step)
	case dig.Mail:
		return s.prepareMail(ctx, step)
	case dig.HTTP:
		return s.prepareHTTP(step)
	case dig.Echo:
		text := step.Value(step.Command).String()
		return action{do: func(_ context.Context, task *running) error {
			task.job.Logf("%s", text)
			return nil
		}}
	case dig.Fail:
		text := cmp.Or(step.Value(step.Command).String(), "the workflow says to stop here")
		return action{do: func(context.Context, *running) error { return fault.New(fault.Invalid, "%s", text) }}
	default:
		return action{}
	}
}

// text returns the node that holds a task's query or letter: the given one, or the
// file that the operator names. It is nil if that is pending or missing.
func (s *session) text(step *dig.Step, given *dig.Node) *dig.Node {
	if given != step.Command {
		return given
	}
	name := step.Value(given)
	if name.Pending {
		step.Unread()
		return nil
	}
	file, err := dig.ReadText(s.folder.Files, given.Place, step.Path(name.String()))
	step.Fail(err)
	return file
}

// check goes through every task without running any, and readies the session for its run.
func (s *session) check(ctx context.Context) (err error) {
	if s.actor, err = s.Accounts.ByPrincipal(ctx, s.actor.Principal); err != nil {
		return err
	}
	if err := mayManage(s.actor, s.project); err != nil {
		return err
	}
	if s.secrets, err = s.secretsOf(ctx, s.project); err != nil {
		return err
	}
	lastExecuted, err := s.Catalog.LastScheduledSession(ctx, s.project.ID, s.workflow.Name, s.run.SessionTime.Add(-time.Second))
	if err != nil {
		return err
	}
	variables := s.workflow.TimeVariables(s.run.SessionTime, lastExecuted)
	for name, id := range map[string]int64{"project_id": s.project.ID, "session_id": s.run.SessionID, "attempt_id": s.run.ID} {
		variables[name] = strconv.FormatInt(id, 10)
	}
	identity := fmt.Sprintf("%s %d %d", s.project.Name, s.run.SessionID, s.run.SessionTime.Unix())
	variables["session_uuid"] = uuid.NewSHA1(uuid.NameSpaceOID, []byte(identity)).String()
	s.scope = dig.NewScope(dig.Clock{Now: s.Clock.Now, Zone: s.workflow.Zone}, variables, s.folder.Params)
	if s.lacks != nil && s.workflow.Schedule == nil {
		s.scope = s.scope.Lenient(s.lacks.variables) // Whoever starts it can give the rest.
	}
	return s.checkTasks(ctx)
}
