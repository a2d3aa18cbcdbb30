package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

// Project is a project with its pushed workflows.
type Project struct {
	catalog.Project
	Workflows []Summary
	// Manageable says whether the actor may change it and start its runs.
	Manageable bool
}

// Summary is a workflow with its newest run, whose ID is 0 if it has had none.
type Summary struct {
	catalog.Workflow
	LastRun catalog.WorkflowRun
}

// ScheduleWords says the workflow's schedule in a sentence.
func (s Summary) ScheduleWords() string {
	return schedule.Plan{Cron: s.Cron, Timezone: s.Timezone}.Words()
}

func (s *Service) Projects(ctx context.Context, actor access.Actor) ([]Project, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	stored, err := s.Catalog.Projects(ctx)
	projects := make([]Project, len(stored))
	for i := 0; err == nil && i < len(stored); i++ {
		projects[i], err = s.describe(ctx, actor, stored[i])
	}
	return projects, err
}

func (s *Service) Project(ctx context.Context, actor access.Actor, name string) (Project, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return Project{}, err
	}
	stored, err := s.Catalog.ProjectByName(ctx, name)
	if err != nil {
		return Project{}, err
	}
	return s.describe(ctx, actor, stored)
}

func (s *Service) describe(ctx context.Context, actor access.Actor, stored catalog.Project) (Project, error) {
	project := Project{Project: stored, Manageable: mayManage(actor, stored) == nil}
	workflows, err := s.Catalog.Workflows(ctx, stored.ID)
	for _, workflow := range workflows {
		runs, err := s.Runs(ctx, actor, catalog.WorkflowRunFilter{ProjectID: stored.ID, Workflow: workflow.Name, Limit: 1})
		if err != nil {
			return project, err
		}
		project.Workflows = append(project.Workflows, Summary{Workflow: workflow, LastRun: append(runs, catalog.WorkflowRun{})[0]})
	}
	return project, err
}

// Runs lists runs, without the errors that only Run may show.
func (s *Service) Runs(ctx context.Context, actor access.Actor, filter catalog.WorkflowRunFilter) ([]catalog.WorkflowRun, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	runs, err := s.Catalog.WorkflowRuns(ctx, filter)
	for i := range runs {
		runs[i].Error = ""
	}
	return runs, err
}

// Run is a run with its tasks, in the order of the file.
type Run struct {
	catalog.WorkflowRun
	Project    catalog.Project
	Tasks      []Task
	Manageable bool
}

// Task is a task with what its job is doing at this moment.
type Task struct {
	catalog.WorkflowTask
	// Kept marks a task that succeeded in an earlier run, and was not repeated.
	Kept       bool
	Progress   jobs.Progress
	WaitReason string
}

// Rerunnable reports whether a rerun can go on from the run.
func (r Run) Rerunnable() bool {
	return r.Status.Finished() && r.Status != catalog.Success && r.RerunID == 0
}

// Run returns a run to someone who may read every database that it has touched.
func (s *Service) Run(ctx context.Context, actor access.Actor, id int64) (Run, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return Run{}, err
	}
	stored, err := s.Catalog.WorkflowRun(ctx, id)
	if err != nil {
		return Run{}, err
	}
	project, projectErr := s.Catalog.Project(ctx, stored.ProjectID)
	tasks, tasksErr := s.Catalog.WorkflowTasks(ctx, id)
	tasks = inTreeOrder(tasks)
	run := Run{WorkflowRun: stored, Project: project, Tasks: make([]Task, len(tasks)), Manageable: mayManage(actor, project) == nil}
	err = cmp.Or(projectErr, tasksErr)
	for i := 0; err == nil && i < len(tasks); i++ {
		run.Tasks[i], err = s.watch(ctx, stored, tasks[i])
		for _, database := range append(tasks[i].Read, tasks[i].Database) {
			err = cmp.Or(err, access.Hide(actor.May(access.Read, access.Database(database)), fmt.Sprint("Workflow run ", id)))
		}
	}
	if err != nil {
		return Run{}, err
	}
	return run, nil
}

func (s *Service) watch(ctx context.Context, run catalog.WorkflowRun, stored catalog.WorkflowTask) (Task, error) {
	task := Task{WorkflowTask: stored, Kept: stored.Status == catalog.Success && stored.StartedAt.Before(run.CreatedAt)}
	switch underWay := slices.Contains(catalog.Unfinished, task.Status); {
	case run.Status == catalog.Interrupted && (underWay || task.Status == catalog.Killed):
		task.Status, task.EndedAt = catalog.Interrupted, cmp.Or(task.EndedAt, task.StartedAt)
	case task.Status == catalog.Running && task.JobID != 0:
		job, err := s.Catalog.Job(ctx, task.JobID)
		if !job.Status.Finished() {
			task.Status, task.WaitReason, task.Progress = job.Status, job.WaitReason, s.Queue.Progress(job.ID)
		}
		return task, err
	}
	return task, nil
}
