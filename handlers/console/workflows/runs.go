package workflows

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/console/terms"
	"sluice/handlers/httpio"
	"sluice/jobs/workflow"
	"sluice/views/kit"
	view "sluice/views/pages/workflows"
)

const shownLogLines = 1000

var logTones = map[catalog.Level]kit.Tone{catalog.Warning: kit.Warning}

func (h *Handlers) row(run catalog.WorkflowRun) view.RunRow {
	row := view.RunRow{
		ID: run.ID, Title: run.Title, Trigger: "By hand", Status: string(run.Status), Finished: run.Status.Finished(), Flagged: run.Flagged,
		SessionTime: run.SessionTime, CreatedAt: run.CreatedAt, Took: run.Duration(h.Clock.Now()),
	}
	// Its job only waits for its tasks, but the run is running.
	if run.Status == catalog.Waiting {
		row.Status = string(catalog.Running)
	}
	if run.Scheduled {
		row.Trigger = "Schedule"
	} else if run.SessionID != run.ID {
		row.Trigger = "Rerun"
	}
	return row
}

func (h *Handlers) showRun(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	run, err := h.Workflows.Run(ctx, actor, httpio.PathID(c, "run"))
	if err != nil {
		return err
	}
	job, jobErr := h.History.Get(ctx, actor, run.ID)
	lines, logErr := h.History.Log(ctx, actor, run.ID, 0)
	if err := cmp.Or(jobErr, logErr); err != nil {
		return err
	}
	page := view.Run{
		RunRow: h.row(run.WorkflowRun), Project: run.Project.Name, Workflow: run.Workflow, Owner: job.OwnerName,
		FirstID: run.SessionID, RerunID: run.RerunID, Manageable: run.Manageable, Rerunnable: run.Rerunnable(),
	}
	// A project's files hold its load configs, so their keys are what people change.
	page.Error, page.Remedies = fault.WordAll(job.Problems, fault.ConfigTerms{}), terms.Links(job.Remedies())
	for _, task := range run.Tasks {
		page.Tasks = append(page.Tasks, view.Task{
			Name: task.Name, Operator: task.Operator, Status: string(task.Status), Note: cmp.Or(task.Error, task.WaitReason, task.Progress.Doing),
			Kept: task.Kept, Tries: task.Tries, JobID: task.JobID, Records: task.Records,
			Took: catalog.State{StartedAt: task.StartedAt, EndedAt: task.EndedAt}.Duration(h.Clock.Now()),
		})
	}
	for _, line := range lines[max(len(lines)-shownLogLines, 0):] {
		page.Log = append(page.Log, kit.LogLine{Time: line.At, Tone: logTones[line.Level], Text: line.Text})
	}
	return respond.Page(c, view.RunPage(page))
}

func (h *Handlers) start(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.Workflows.Start(ctx, actor, workflow.Order{Project: httpio.PathText(c, "project"), Workflow: httpio.PathText(c, "workflow")})
	return started(c, job, err)
}

func (h *Handlers) rerun(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.Workflows.Rerun(ctx, actor, httpio.PathID(c, "run"), workflow.Order{})
	return started(c, job, err)
}

func started(c echo.Context, job catalog.Job, err error) error {
	if err != nil {
		return respond.Done(c, respond.Back(c, view.Path), "", err)
	}
	return respond.Redirect(c, view.RunPath(job.ID))
}

func (h *Handlers) cancel(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	id := httpio.PathID(c, "run")
	return respond.Done(c, view.RunPath(id), "", h.Workflows.Cancel(ctx, actor, id))
}
