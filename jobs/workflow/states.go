package workflow

import (
	"context"
	"slices"
	"strings"
	"sync"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/workflow/dig"
)

var errTooManyTasks = fault.New(fault.Invalid, "with its loops and calls, a run may have at most %d tasks", dig.MaxRunTasks)

// states holds how each task of a run stands. Only the goroutine that runs a task touches its state.
type states struct {
	catalog *catalog.Catalog
	runID   int64

	mutex  sync.Mutex
	byName map[string]*catalog.WorkflowTask
}

// of returns a task's state. That of a task which an operator has made is stored when it is first asked for.
func (s *states) of(ctx context.Context, task *dig.Task) (*catalog.WorkflowTask, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fresh := catalog.WorkflowTask{RunID: s.runID, Name: task.Name, Operator: string(task.Operator)}
	if state := s.byName[task.Name]; state != nil {
		if state.Operator != fresh.Operator {
			fresh.ID = state.ID
			*state = fresh // The file has been changed since the run that this one goes on from.
		}
		return state, nil
	}
	if len(s.byName) >= dig.MaxRunTasks {
		return nil, errTooManyTasks
	}
	if err := s.catalog.AddWorkflowTask(ctx, &fresh); err != nil {
		return nil, err
	}
	s.byName[task.Name] = &fresh
	return &fresh, nil
}

// reset forgets what some tasks did. None of those whose names it selects may be running.
func (s *states) reset(ctx context.Context, named func(name string) bool, applies func(*catalog.WorkflowTask) bool) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, state := range s.byName {
		if !named(name) || state.Status == "" || !applies(state) {
			continue
		}
		*state = catalog.WorkflowTask{ID: state.ID, RunID: state.RunID, Name: state.Name, Operator: state.Operator}
		if err := s.catalog.SaveWorkflowTask(ctx, state); err != nil {
			return err
		}
	}
	return nil
}

// parentOf returns the name of the task above one, or "" for the root.
func parentOf(name string) string { return name[:max(strings.LastIndexAny(name, "+^"), 0)] }

// carryOver lists a workflow's tasks, each with what it did in an earlier run, and
// then those that its operators made in that run.
func carryOver(workflow *dig.Workflow, earlier []catalog.WorkflowTask) []catalog.WorkflowTask {
	byName := map[string]catalog.WorkflowTask{}
	for _, task := range earlier {
		byName[task.Name] = task
	}
	var tasks []catalog.WorkflowTask
	makesTasks := map[string]bool{}
	for _, task := range workflow.Root.All() {
		tasks = append(tasks, goOn(task.Name, task.Operator, byName[task.Name]))
		makesTasks[task.Name] = task.Operator != "" && task.Operator.RunsTasks()
	}
	for _, task := range earlier {
		if _, listed := makesTasks[task.Name]; !listed && makesTasks[parentOf(task.Name)] {
			tasks = append(tasks, goOn(task.Name, dig.Operator(task.Operator), task))
			makesTasks[task.Name] = true
		}
	}
	return tasks
}

func goOn(name string, operator dig.Operator, before catalog.WorkflowTask) catalog.WorkflowTask {
	next := catalog.WorkflowTask{Name: name, Operator: string(operator)}
	switch {
	case before.Operator != next.Operator || strings.Contains(name, "^"):
		// A new failure is handled anew.
	case before.Status == catalog.Success && !operator.RunsTasks():
		next = before
	case before.Changes || before.Rows != nil:
		next.TaskOutcome = before.TaskOutcome
	}
	return next
}

// inTreeOrder puts each task before those below it. Tasks are stored in the order in which they were made.
func inTreeOrder(tasks []catalog.WorkflowTask) []catalog.WorkflowTask {
	paths := map[string][]int64{}
	for _, task := range tasks {
		paths[task.Name] = append(slices.Clip(paths[parentOf(task.Name)]), task.ID)
	}
	slices.SortFunc(tasks, func(a, b catalog.WorkflowTask) int { return slices.Compare(paths[a.Name], paths[b.Name]) })
	return tasks
}
