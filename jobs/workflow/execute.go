package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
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
	job *jobs.Run
	// states holds each task's state, which only the goroutine that runs it touches.
	states map[string]*catalog.WorkflowTask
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
		_, failure = e.task(ctx, e.workflow.Root, e.scope)
		return nil
	})
	var loaded int64
	for _, state := range e.states {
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
	e := &execution{session: session, job: job, states: map[string]*catalog.WorkflowTask{}}
	for _, task := range tasks {
		e.states[task.Name] = &task
	}
	return e, session.check(ctx)
}

// task runs a task with its retries, and returns what it leaves for later ones.
func (e *execution) task(ctx context.Context, task *dig.Task, outer dig.Scope) (dig.Results, error) {
	r := &running{execution: e, state: e.states[task.Name]}
	if r.state.Status == catalog.Success && task.Operator != "" {
		r.logf("has already succeeded, and is not repeated")
		return r.results(), nil
	}
	if err := ctx.Err(); err != nil {
		return dig.Results{}, err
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
	if task.Operator != "" {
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
	if err := e.reset(ctx, handler.All(), func(*catalog.WorkflowTask) bool { return true }); err != nil {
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
		if err := errors.Join(r.save(ctx), r.reset(ctx, step.All()[1:], changedNothing)); err != nil {
			return left, err
		}
		for until := r.job.Now().Round(0).Add(pause); r.job.Now().Before(until) && ctx.Err() == nil; {
			jobs.SleepUntil(ctx, r.Clock, until, nil)
		}
		if err := ctx.Err(); err != nil {
			return left, err
		}
	}
}

func (e *execution) reset(ctx context.Context, tasks []*dig.Task, applies func(*catalog.WorkflowTask) bool) error {
	for _, task := range tasks {
		if state := e.states[task.Name]; state.Status != "" && applies(state) {
			*state = catalog.WorkflowTask{ID: state.ID, RunID: state.RunID, Name: state.Name, Operator: state.Operator}
			if err := e.Catalog.SaveWorkflowTask(ctx, state); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *running) once(ctx context.Context, step *dig.Step) (left dig.Results, err error) {
	if step.Operator != "" {
		a, err := r.prepare(ctx, step)
		if err == nil {
			err = a.do(ctx, r)
		}
		return r.results(), err
	}
	if step.Parallel > 0 {
		return r.together(ctx, step)
	}
	for _, child := range step.Children {
		later, err := r.task(ctx, child, step.Scope.After(left))
		if err != nil {
			return left, err
		}
		left = left.Then(later)
	}
	return left, nil
}

// together runs a group's children side by side. One's failure does not stop the others.
func (e *execution) together(ctx context.Context, step *dig.Step) (left dig.Results, err error) {
	results, failures := make([]dig.Results, len(step.Children)), make([]error, len(step.Children))
	slots := make(chan struct{}, step.Parallel)
	var children sync.WaitGroup
	for i, child := range step.Children {
		slots <- struct{}{}
		children.Go(func() {
			defer func() { <-slots }()
			results[i], failures[i] = e.task(ctx, child, step.Scope)
		})
	}
	children.Wait()
	for _, later := range results {
		left = left.Then(later)
	}
	return left, errors.Join(failures...)
}

func (r *running) results() dig.Results {
	return dig.Results{JobID: r.state.JobID, Records: r.state.Records, Row: r.state.Row}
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
