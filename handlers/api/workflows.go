package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/workflow"
)

// Workflows serves projects, their secrets and their runs.
type Workflows struct {
	Workflows *workflow.Service
}

// Register adds the routes.
func (h *Workflows) Register(api *route.Group) {
	api.GET("/projects", h.listProjects, route.Viewer)
	api.PUT("/projects/:project", h.push, route.Editor.Change("push the project {project}").ReceivesFile())
	api.POST("/projects/:project/check", h.check, route.Editor.Unlogged().ReceivesFile())
	api.DELETE("/projects/:project", h.deleteProject, route.Editor.Change("delete the project {project}"))

	api.GET("/projects/:project/secrets", h.listSecrets, route.Editor)
	api.PUT("/projects/:project/secrets/:key", httpio.WithParams(h.setSecret),
		route.Editor.Change("set the secret {key} of the project {project}"))
	api.DELETE("/projects/:project/secrets/:key", h.deleteSecret, route.Editor.Change("delete the secret {key} of the project {project}"))

	api.POST("/projects/:project/workflows/:workflow/start", h.start,
		route.Editor.Run("start the workflow {workflow} of the project {project}"))
	api.POST("/projects/:project/workflows/:workflow/pause", h.pause(true),
		route.Editor.Change("pause the workflow {workflow} of the project {project}"))
	api.POST("/projects/:project/workflows/:workflow/resume", h.pause(false),
		route.Editor.Change("resume the workflow {workflow} of the project {project}"))

	api.GET("/workflow_runs/:run", h.showRun, route.Viewer)
	api.POST("/workflow_runs/:run/rerun", h.rerun, route.Editor.Run("rerun workflow run {run}"))
}

// Project is a project with its pushed workflows.
type Project struct {
	Name      string     `json:"name"`
	PushedAt  time.Time  `json:"pushed_at,omitzero"`
	Workflows []Workflow `json:"workflows"`
}

type Workflow struct {
	Name string `json:"name"`
	// Schedule is in words.
	Schedule   string         `json:"schedule"`
	Paused     bool           `json:"paused"`
	NextRunAt  time.Time      `json:"next_run_at,omitzero"`
	LastRunID  int64          `json:"last_run_id,omitempty"`
	LastStatus catalog.Status `json:"last_status,omitempty"`
}

// Pushed is a project after a push, with what it still needs.
type Pushed struct {
	Project
	workflow.Needs
}

// CheckedProject names the workflows that a check found sound, with what they still need.
type CheckedProject struct {
	Workflows []string `json:"workflows"`
	workflow.Needs
}

type ProjectSecret struct {
	Key   string    `json:"key"`
	SetAt time.Time `json:"set_at"`
}

// WorkflowRun is a run's tasks, in the order of the file. Its id is its job's.
type WorkflowRun struct {
	ID          int64          `json:"id"`
	Project     string         `json:"project"`
	Workflow    string         `json:"workflow"`
	Status      catalog.Status `json:"status"`
	SessionTime time.Time      `json:"session_time"`
	RerunID     int64          `json:"rerun_id,omitempty"`
	Tasks       []WorkflowTask `json:"tasks"`
}

type WorkflowTask struct {
	Name         string         `json:"name"`
	Operator     string         `json:"operator,omitempty"`
	Status       catalog.Status `json:"status,omitempty"`
	JobID        int64          `json:"job_id,omitempty"`
	Error        string         `json:"error,omitempty"`
	DownloadFile string         `json:"download_file,omitempty"`
}

func projectOf(project workflow.Project) Project {
	shown := Project{Name: project.Name, PushedAt: project.PushedAt, Workflows: make([]Workflow, len(project.Workflows))}
	for i, w := range project.Workflows {
		shown.Workflows[i] = Workflow{
			Name: w.Name, Schedule: w.ScheduleWords(), Paused: w.Paused, NextRunAt: w.DueAt, LastRunID: w.LastRun.ID, LastStatus: w.LastRun.Status,
		}
	}
	return shown
}

// readOrder reads what a push, a start and a rerun may send.
func readOrder(c echo.Context) (workflow.Order, error) {
	p, err := httpio.ReadParams(c)
	if err != nil {
		return workflow.Order{}, err
	}
	order := workflow.Order{Project: httpio.PathText(c, "project"), Workflow: p.String("workflow"), Session: p.String("session")}
	order.Directory = p.String("directory")
	const shape = "a JSON object whose values are strings"
	p.Decode("files", &order.Files, shape)
	p.Decode("params", &order.Params, shape)
	return order, p.Err()
}

func (h *Workflows) listProjects(c echo.Context) error {
	projects, err := h.Workflows.Projects(httpio.Caller(c))
	shown := make([]Project, len(projects))
	for i, project := range projects {
		shown[i] = projectOf(project)
	}
	return httpio.Reply(c, shown, err)
}

func (h *Workflows) push(c echo.Context) error {
	order, err := readOrder(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	needs, err := h.Workflows.Push(ctx, actor, order.Project, order.Folder)
	if err != nil {
		return err
	}
	project, err := h.Workflows.Project(ctx, actor, order.Project)
	return httpio.Reply(c, Pushed{Project: projectOf(project), Needs: needs}, err)
}

func (h *Workflows) check(c echo.Context) error {
	order, err := readOrder(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	names, needs, err := h.Workflows.Check(ctx, actor, order)
	return httpio.Reply(c, CheckedProject{Workflows: names, Needs: needs}, err)
}

func (h *Workflows) deleteProject(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Workflows.Delete(ctx, actor, httpio.PathText(c, "project")))
}

func (h *Workflows) listSecrets(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	secrets, err := h.Workflows.Secrets(ctx, actor, httpio.PathText(c, "project"))
	shown := make([]ProjectSecret, len(secrets))
	for i, secret := range secrets {
		shown[i] = ProjectSecret{Key: secret.Name, SetAt: secret.SetAt}
	}
	return httpio.Reply(c, shown, err)
}

func (h *Workflows) setSecret(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Workflows.SetSecret(ctx, actor, httpio.PathText(c, "project"), httpio.PathText(c, "key"), p.String("value")))
}

func (h *Workflows) deleteSecret(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Workflows.DeleteSecret(ctx, actor, httpio.PathText(c, "project"), httpio.PathText(c, "key")))
}

func (h *Workflows) start(c echo.Context) error {
	order, err := readOrder(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	order.Workflow = httpio.PathText(c, "workflow")
	job, err := h.Workflows.Start(ctx, actor, order)
	return httpio.Reply(c, Issued{JobID: job.ID}, err)
}

func (h *Workflows) pause(paused bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		return done(c, h.Workflows.SetPaused(ctx, actor, httpio.PathText(c, "project"), httpio.PathText(c, "workflow"), paused))
	}
}

func (h *Workflows) showRun(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	run, err := h.Workflows.Run(ctx, actor, httpio.PathID(c, "run"))
	shown := WorkflowRun{
		ID: run.ID, Project: run.Project.Name, Workflow: run.Workflow, Status: run.Status, SessionTime: run.SessionTime, RerunID: run.RerunID,
	}
	for _, task := range run.Tasks {
		shown.Tasks = append(shown.Tasks, WorkflowTask{
			Name: task.Name, Operator: task.Operator, Status: task.Status, JobID: task.JobID, Error: task.Error, DownloadFile: task.Download,
		})
	}
	return httpio.Reply(c, shown, err)
}

func (h *Workflows) rerun(c echo.Context) error {
	order, err := readOrder(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	job, err := h.Workflows.Rerun(ctx, actor, httpio.PathID(c, "run"), order)
	return httpio.Reply(c, Issued{JobID: job.ID}, err)
}
