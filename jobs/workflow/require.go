package workflow

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/workflow/dig"
)

// required returns the session that a require> task names, or nil if it is pending or wrong.
func (s *session) required(step *dig.Step) *session {
	name, asked := step.Value(step.Command), step.Value(step.Param("session_time"))
	if name.Pending {
		return nil
	}
	workflowName := strings.TrimSuffix(name.String(), dig.Extension)
	err := dig.CheckName("workflow", workflowName)
	if _, exists := s.folder.Files[workflowName+dig.Extension]; err == nil && !exists {
		err = fault.New(fault.Invalid, "the project has no workflow %s", workflowName)
	}
	if err != nil {
		step.FailAt(step.Command, err)
		return nil
	}
	workflow, err := dig.Parse(s.folder.Files, workflowName+dig.Extension)
	if err != nil {
		step.Fail(err)
		return nil
	}
	other := &session{Service: s.Service, actor: s.actor, project: s.project, folder: s.folder, workflow: workflow, lacks: s.lacks}
	other.run.Pushed, other.run.SessionTime = s.run.Pushed, s.run.SessionTime
	if text := asked.String(); text != "" && !asked.Pending {
		other.run.SessionTime, err = workflow.SessionTime(text, s.Clock.Now())
		step.FailAt(step.Param("session_time"), err)
	}
	return other
}

// checkRequired checks the workflow that a task requires, once, and refuses a circle, in which each would wait for ever.
func (c *checker) checkRequired(ctx context.Context, step *dig.Step) {
	other := c.required(step)
	if other == nil {
		return
	}
	name := other.workflow.Name
	other.requiredBy, other.checked = append(slices.Clip(c.requiredBy), c.workflow.Name), c.checked
	switch {
	case slices.Contains(other.requiredBy, name):
		step.Fail(step.Command.Errorf("%s requires itself, through %s", name, strings.Join(other.requiredBy, " and ")))
	case !c.checked[name]:
		c.checked[name] = true
		step.Fail(other.check(ctx))
	}
}

func (s *session) prepareRequire(step *dig.Step) action {
	other, ignoreFailure := s.required(step), step.Bool(step.Param("ignore_failure"))
	return action{do: func(ctx context.Context, task *running) error {
		job, err := task.awaitSession(ctx, other)
		if err != nil || job.Status == catalog.Success {
			return err
		}
		// Its error stays with the run, which not every reader of this one may see.
		failure := fault.New(fault.Invalid, "workflow '%s' did not succeed (run %d)", other.workflow.Name, job.ID)
		if !ignoreFailure {
			return failure
		}
		task.logf("goes on, though %v", failure)
		return nil
	}}
}

// awaitSession returns the run of another workflow's session once it has ended.
func (r *running) awaitSession(ctx context.Context, other *session) (catalog.Job, error) {
	for ctx.Err() == nil {
		job, started, err := other.ensureRun(ctx)
		if busy, isBusy := errors.AsType[*catalog.BusyError](err); isBusy {
			job, err = busy.Job, nil
		}
		switch {
		case err != nil:
			return job, err
		case started:
			r.logf("starts workflow '%s' (run %d)", other.workflow.Name, job.ID)
			job, err = r.await(ctx, job)
			return job, errors.Join(err, ctx.Err())
		case job.Status == catalog.Success:
			r.logf("finds that run %d has done this session of '%s'", job.ID, other.workflow.Name)
			return job, nil
		}
		r.logf("waits for run %d of '%s'", job.ID, other.workflow.Name)
		if _, err := r.Queue.Await(ctx, job.ID); err != nil {
			return job, err
		}
	}
	return catalog.Job{}, ctx.Err()
}

// ensureRun starts the session unless it is done or under way. It goes on from a run that failed.
func (s *session) ensureRun(ctx context.Context) (job catalog.Job, started bool, err error) {
	s.requiring.Lock()
	defer s.requiring.Unlock()
	filter := catalog.WorkflowRunFilter{ProjectID: s.project.ID, Workflow: s.workflow.Name, SessionTime: s.run.SessionTime, Limit: 1}
	earlier, err := s.Catalog.WorkflowRuns(ctx, filter)
	if err != nil {
		return job, false, err
	}
	var run catalog.NewWorkflowRun
	if len(earlier) > 0 {
		last := earlier[0]
		if last.Status == catalog.Success || !last.Status.Finished() {
			return last.Job, false, nil
		}
		run.RerunOf, s.run.SessionID = last.ID, last.SessionID
		if run.Tasks, err = s.Catalog.WorkflowTasks(ctx, last.ID); err != nil {
			return job, false, err
		}
	}
	job, err = s.submit(ctx, run, nil)
	return job, err == nil, err
}
