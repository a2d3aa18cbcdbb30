package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs"
	"sluice/jobs/workflow/dig"
)

// execution is a session while its job runs.
type execution struct {
	*session
	job    *jobs.Run
	states *states
}

// running is one task of an execution.
type running struct {
	*execution
	state *catalog.WorkflowTask
}

func (s *Service) execute(ctx context.Context, job *jobs.Run) error {
	var spec Spec
	if err := json.Unmarshal(job.Spec, &spec); err != nil {
		return err
	}
	for _, note := range spec.Notes {
		job.Logf("%s", note)
	}
	e, err := s.begin(ctx, job)
	if err != nil {
		return err
	}
	job.Logf("Session time: %s", e.run.SessionTime.In(e.workflow.Zone).Format(time.RFC3339))
	var failure error
	// The tasks' outcome stands even if the run is cancelled as the last one ends.
	_ = job.Block(ctx, "Running its tasks", func() error {
		finishSLA := e.watchSLA(ctx)
		_, failure = e.task(ctx, e.workflow.Root, e.scope)
		failure = errors.Join(failure, finishSLA())
		return nil
	})
	var loaded int64
	for _, state := range e.states.byName {
		if state.Changes {
			loaded += state.Records
		}
	}
	job.Report(record.Counts{Read: loaded, Loaded: loaded}, nil)
	return failure
}

// begin checks the run afresh: permissions, secrets and sources may have changed since it was queued.
func (s *Service) begin(ctx context.Context, job *jobs.Run) (*execution, error) {
	run, runErr := s.Catalog.WorkflowRun(ctx, job.ID)
	bundle, bundleErr := s.Catalog.WorkflowRunBundle(ctx, job.ID)
	tasks, tasksErr := s.Catalog.WorkflowTasks(ctx, job.ID)
	project, projectErr := s.Catalog.Project(ctx, run.ProjectID)
	if err := errors.Join(runErr, bundleErr, tasksErr, projectErr); err != nil {
		return nil, err
	}
	session, err := s.unseal(project, run.Workflow, bundle, job.Owner)
	if err != nil {
		return nil, err
	}
	session.run = run
	e := &execution{session: session, job: job, states: &states{catalog: s.Catalog, runID: job.ID, byName: map[string]*catalog.WorkflowTask{}}}
	for _, task := range tasks {
		e.states.byName[task.Name] = &task
	}
	return e, session.check(ctx)
}

// task runs a task with its retries, and returns what it leaves for later ones.
func (e *execution) task(ctx context.Context, task *dig.Task, outer dig.Scope) (dig.Results, error) {
	if err := ctx.Err(); err != nil {
		return dig.Results{}, err
	}
	state, err := e.states.of(ctx, task)
	if err != nil {
		return dig.Results{}, err
	}
	r := &running{execution: e, state: state}
	if r.state.Status == catalog.Success && !task.Operator.RunsTasks() {
		r.logf("has already succeeded, and is not repeated")
		return r.results(), nil
	}
	r.state.StartedAt, r.state.EndedAt = e.job.Now(), time.Time{}
	step, err := task.Enter(outer)
	var left dig.Results
	if err == nil {
		left, err = r.retrying(ctx, step)
	}
	r.state.EndedAt = e.job.Now()
	switch {
	case err == nil:
		r.state.Status, r.state.Error = catalog.Success, ""
		return left, r.save(ctx)
	case ctx.Err() != nil:
		r.state.Status = catalog.Killed
		return left, errors.Join(err, r.save(ctx))
	}
	r.state.Status = catalog.Failed
	failure := err
	if _, below := errors.AsType[*taskFailure](err); !below {
		r.state.Error = err.Error()
		// The run fails for good, whatever the kind of the task's error.
		failure = fault.New(fault.Invalid, "%w", &taskFailure{task: task.Name, cause: err}).WithRemedy(fault.RemediesOf(err)...)
	}
	failure = errors.Join(failure, r.save(ctx))
	if task.OnError != nil {
		failure = errors.Join(failure, e.handle(ctx, task.OnError, step.Scope, err))
	}
	return left, failure
}

// taskFailure names the task that an error came from.
type taskFailure struct {
	task  string
	cause error
}

func (f *taskFailure) Error() string { return fmt.Sprintf("task %s failed: %v", f.task, f.cause) }

// handle runs an _error task from its start, as for each new failure.
func (e *execution) handle(ctx context.Context, handler *dig.Task, scope dig.Scope, cause error) error {
	if failure, ok := errors.AsType[*taskFailure](cause); ok {
		cause = failure.cause
	}
	inHandler := func(name string) bool { return strings.HasPrefix(name, handler.Name) }
	if err := e.states.reset(ctx, inHandler, func(*catalog.WorkflowTask) bool { return true }); err != nil {
		return err
	}
	_, err := e.task(ctx, handler, scope.AfterError(cause))
	return err
}

func (r *running) retrying(ctx context.Context, step *dig.Step) (dig.Results, error) {
	for try := 1; ; try++ {
		r.state.Status, r.state.Tries, r.state.Error = catalog.Running, try, ""
		if err := r.save(ctx); err != nil {
			return dig.Results{}, err
		}
		left, err := r.once(ctx, step)
		if err == nil || ctx.Err() != nil || try > step.Retry.Limit {
			return left, err
		}
		pause := step.Retry.Pause(try)
		r.logf("will be tried again in %s (retry %d of %d): %v", pause, try, step.Retry.Limit, err)
		r.state.Status, r.state.Error = catalog.Waiting, err.Error()
		// A group starts over, but for the changes that it has already made to data.
		changedNothing := func(state *catalog.WorkflowTask) bool { return !state.Changes }
		below := func(name string) bool { return strings.HasPrefix(name, step.Name+"+") }
		if err := errors.Join(r.save(ctx), r.states.reset(ctx, below, changedNothing)); err != nil {
			return left, err
		}
		if err := r.sleepUntil(ctx, r.job.Now().Round(0).Add(pause)); err != nil {
			return left, err
		}
	}
}

func (r *running) once(ctx context.Context, step *dig.Step) (left dig.Results, err error) {
	a := r.prepare(ctx, step)
	if a.do != nil {
		if err := step.Done(); err != nil {
			return left, err
		}
		if err := a.do(ctx, r); err != nil {
			return left, err
		}
	}
	rows := make([]dig.Row, len(r.state.Rows))
	for i, row := range r.state.Rows {
		rows[i] = rowOf(row)
	}
	branches := step.Branches(r.folder.Files, rows, false)
	if err := step.Done(); err != nil {
		return left, err
	}
	if step.Parallel > 0 && len(branches) > 0 {
		return r.together(ctx, branches, step.Parallel)
	}
	left = r.results()
	for _, branch := range branches {
		later, err := r.task(ctx, branch.Task, branch.Scope.After(left))
		if err != nil {
			return left, err
		}
		left = left.Then(later)
	}
	return left, nil
}

// together runs some tasks side by side. One's failure does not stop the others.
func (e *execution) together(ctx context.Context, branches []dig.Branch, most int) (left dig.Results, err error) {
	results, failures := make([]dig.Results, len(branches)), make([]error, len(branches))
	slots := make(chan struct{}, most)
	var children sync.WaitGroup
	for i, branch := range branches {
		slots <- struct{}{}
		children.Go(func() {
			defer func() { <-slots }()
			results[i], failures[i] = e.task(ctx, branch.Task, branch.Scope)
		})
	}
	children.Wait()
	for _, later := range results {
		left = left.Then(later)
	}
	return left, errors.Join(failures...)
}

// results is what the task itself leaves for later ones.
func (r *running) results() (left dig.Results) {
	if operator := dig.Operator(r.state.Operator); operator == dig.Load || operator == dig.Query || operator == dig.RunSaved {
		left = dig.JobResults(r.state.JobID, r.state.Records)
	}
	if r.state.Row != nil {
		left = left.Then(dig.RowResults(rowOf(r.state.TaskRow)))
	}
	if r.state.Content != nil {
		left = left.Then(dig.ContentResults(r.state.Content))
	}
	return left
}

// save stores the task's state, also once the run is cancelled.
func (r *running) save(ctx context.Context) error {
	return r.Catalog.SaveWorkflowTask(context.WithoutCancel(ctx), r.state)
}

func (r *running) logf(format string, args ...any) {
	r.job.Logf("%s %s", r.state.Name, fmt.Sprintf(format, args...))
}

func (s *Service) trim(job catalog.Job) {
	if err := s.Catalog.TrimWorkflowRun(context.Background(), job); err != nil {
		slog.Warn("drop a workflow run's files", "job", job.ID, "error", err)
	}
}
