package workflow

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/google/uuid"

	"sluice/db/catalog"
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
	// unset, during a push, gathers the secrets that are still to be set.
	unset map[string]bool

	scope     dig.Scope
	revealing sync.Mutex
	secrets   map[string]catalog.ProjectSecret
}

// action is a task's operator with its parameters read and checked.
type action struct {
	// leaves is what the task will leave for later ones.
	leaves dig.Results
	do     func(ctx context.Context, task *running) error
}

// prepare changes nothing, so a check and a run share it.
func (s *session) prepare(ctx context.Context, step *dig.Step) (a action, err error) {
	switch step.Operator {
	case dig.Load:
		a = s.prepareLoad(ctx, step)
	case dig.Query:
		a = s.prepareQuery(step)
	case dig.DDL:
		a = s.prepareDDL(step)
	case dig.Echo:
		text := step.Value(step.Command).String()
		a.do = func(_ context.Context, task *running) error {
			task.job.Logf("%s", text)
			return nil
		}
	}
	return a, step.Done()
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
	s.scope = dig.NewScope(variables, s.folder.Params)
	if s.unset != nil && s.workflow.Schedule == nil {
		s.scope = s.scope.Lenient() // whoever starts it can give the rest
	}

	const mostShown = 20
	var problems []error
	s.checkTask(ctx, s.workflow.Root, s.scope, &problems)
	return errors.Join(problems[:min(len(problems), mostShown)]...)
}

func (s *session) checkTask(ctx context.Context, task *dig.Task, outer dig.Scope, problems *[]error) (left dig.Results) {
	step, err := task.Enter(outer)
	if err == nil && task.Operator != "" {
		var a action
		a, err = s.prepare(ctx, step)
		left = a.leaves
	}
	if err != nil {
		*problems = append(*problems, err)
	}
	for _, child := range task.Children {
		scope := step.Scope
		if step.Parallel == 0 {
			scope = scope.After(left)
		}
		left = left.Then(s.checkTask(ctx, child, scope, problems))
	}
	if task.OnError != nil {
		s.checkTask(ctx, task.OnError, step.Scope.AfterError(nil), problems)
	}
	return left
}
