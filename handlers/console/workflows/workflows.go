// Package workflows serves the pages of projects, their secrets and their runs.
package workflows

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/history"
	"sluice/jobs/workflow"
	"sluice/views/kit"
	view "sluice/views/pages/workflows"
)

const runsPerPage = 20

type Handlers struct {
	Workflows *workflow.Service
	History   *history.Service
	Clock     clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(console *route.Group) {
	const project, run = view.Path + "/projects/:project", view.Path + "/runs/:run"
	console.GET(view.Path, h.list, route.Viewer)
	console.GET(project, h.showProject, route.Viewer)
	console.POST(project+"/delete", h.deleteProject, route.Editor.Change("delete the project {project}"))
	console.POST(project+"/secrets", h.setSecret, route.Editor.Change("set the secret {key} of the project {project}"))
	console.POST(project+"/secrets/delete", h.deleteSecret, route.Editor.Change("delete the secret {key} of the project {project}"))
	console.POST(project+"/workflows/:workflow/start", h.start, route.Editor.Run("start the workflow {workflow} of the project {project}"))
	console.POST(project+"/workflows/:workflow/pause", h.pause(true, "The schedule is paused."),
		route.Editor.Change("pause the workflow {workflow} of the project {project}"))
	console.POST(project+"/workflows/:workflow/resume", h.pause(false, "The schedule is running again."),
		route.Editor.Change("resume the workflow {workflow} of the project {project}"))
	console.GET(run, h.showRun, route.Viewer.LinkedIf(route.ByID("run", h.History.Get)))
	console.POST(run+"/cancel", h.cancel, route.Editor.Change("cancel workflow run {run}"))
	console.POST(run+"/rerun", h.rerun, route.Editor.Run("rerun workflow run {run}"))
}

func (h *Handlers) list(c echo.Context) error {
	projects, err := h.Workflows.Projects(httpio.Caller(c))
	if err != nil {
		return err
	}
	runs, err := h.runs(c, view.Path, 0)
	if err != nil {
		return err
	}
	shown := make([]view.Project, len(projects))
	for i, project := range projects {
		shown[i] = h.project(project)
	}
	return respond.Page(c, view.ListPage(shown, runs))
}

func (h *Handlers) project(project workflow.Project) view.Project {
	shown := view.Project{Name: project.Name, PushedAt: project.PushedAt, Manageable: project.Manageable}
	for _, w := range project.Workflows {
		shown.Workflows = append(shown.Workflows, view.Workflow{
			Name: w.Name, Schedule: w.ScheduleWords(), Scheduled: w.Cron != "", Paused: w.Paused, NextRunAt: w.DueAt, LastRun: h.row(w.LastRun),
		})
	}
	return shown
}

// runs returns the page of a project's runs, or of everyone's, that the request asks for.
func (h *Handlers) runs(c echo.Context, path string, projectID int64) (page view.Runs, err error) {
	// A refused form is at another address than the list.
	address, err := url.Parse(path + "?" + c.QueryParams().Encode())
	if err != nil {
		return page, err
	}
	paging := kit.Paging{Address: address, Size: runsPerPage}
	ctx, actor := httpio.Caller(c)
	runs, err := h.Workflows.Runs(ctx, actor, catalog.WorkflowRunFilter{ProjectID: projectID, Before: paging.AfterID(), Limit: runsPerPage + 1})
	runs, page.Pager = kit.Cut(paging, runs, 0, func(run catalog.WorkflowRun) string { return fmt.Sprint(run.ID) })
	for _, run := range runs {
		page.Rows = append(page.Rows, h.row(run))
	}
	return page, err
}

func (h *Handlers) showProject(c echo.Context) error { return h.projectPage(c, "", nil) }

func (h *Handlers) projectPage(c echo.Context, secretKey string, refusal error) error {
	ctx, actor := httpio.Caller(c)
	project, err := h.Workflows.Project(ctx, actor, httpio.PathText(c, "project"))
	if err != nil {
		return err
	}
	var secrets []view.Secret
	if project.Manageable {
		stored, err := h.Workflows.Secrets(ctx, actor, project.Name)
		if err != nil {
			return err
		}
		for _, secret := range stored {
			secrets = append(secrets, view.Secret{Key: secret.Name, Address: secret.Address, SetAt: secret.SetAt})
		}
	}
	runs, err := h.runs(c, view.ProjectPath(project.Name), project.ID)
	if err != nil {
		return err
	}
	form := view.SecretForm{Key: secretKey, Errors: kit.ErrorsOf(refusal, "")}
	return respond.Form(c, refusal, view.ProjectPage(h.project(project), runs, secrets, form))
}

func (h *Handlers) deleteProject(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name := httpio.PathText(c, "project")
	return respond.Done(c, view.Path, "Deleted project "+name+".", h.Workflows.Delete(ctx, actor, name))
}

func (h *Handlers) setSecret(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name, key := httpio.PathText(c, "project"), strings.TrimSpace(c.FormValue("key"))
	if err := h.Workflows.SetSecret(ctx, actor, name, key, c.FormValue("value")); err != nil {
		return h.projectPage(c, key, err)
	}
	return respond.Done(c, view.ProjectPath(name), "Secret "+key+" is set.", nil)
}

func (h *Handlers) deleteSecret(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name, key := httpio.PathText(c, "project"), c.FormValue("key")
	return respond.Done(c, view.ProjectPath(name), "Deleted secret "+key+".", h.Workflows.DeleteSecret(ctx, actor, name, key))
}

func (h *Handlers) pause(paused bool, message string) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		err := h.Workflows.SetPaused(ctx, actor, httpio.PathText(c, "project"), httpio.PathText(c, "workflow"), paused)
		return respond.Done(c, respond.Back(c, view.Path), message, err)
	}
}
