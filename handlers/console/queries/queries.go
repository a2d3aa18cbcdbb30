// Package queries serves the SQL editor and the saved queries.
package queries

import (
	"context"
	"errors"
	"net/http"

	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/query/chart"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
	view "sluice/views/pages/queries"
)

const listedRuns = 15

type Handlers struct {
	Queries *query.Service
	Charts  *chart.Service
	History *history.Service
	Tables  *table.Service
	Clock   clockwork.Clock
}

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.GET("/queries", h.list, route.Viewer)
	signedIn.GET("/queries/tables", h.listTables, route.Viewer.NotAPage())
	signedIn.GET("/queries/functions", h.listFunctions, route.Viewer.NotAPage())
	signedIn.POST("/queries/check", h.findMistake, route.Viewer.Unlogged())
	signedIn.GET("/queries/:id", h.showEditor, route.Viewer)
	signedIn.POST("/queries/:id", h.submit, route.Viewer.Change("save the query {name}").With(view.DatabaseField, view.SQLField))
	signedIn.GET("/queries/keep/:id", h.askToKeep, route.Editor)
	signedIn.POST("/queries/keep/:id", h.keep, route.Editor.Change("keep the query of job {id} as {name}").With(view.KindField))
	signedIn.GET("/queries/:id/chart", h.drawChart, route.Viewer.NotAPage())
	signedIn.POST("/queries/:id/unpin", h.unpin, route.Editor.Change("unpin the chart of the query {name}").NamedBy(h.queryName))
	signedIn.POST("/queries/:id/run", h.runSaved, route.Viewer.Query("run the saved query {name}").NamedBy(h.queryName))
	signedIn.POST("/queries/:id/delete", h.deleteSaved, route.Editor.Change("delete the saved query {name}").NamedBy(h.queryName))
}

func (h *Handlers) list(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Queries.List(ctx, actor)
	if err != nil {
		return err
	}
	lastIDs := []int64{}
	for _, q := range saved {
		lastIDs = append(lastIDs, q.LastJobID)
	}
	last, lastErr := h.runs(c, catalog.JobFilter{IDs: lastIDs})
	recent, recentErr := h.runs(c, catalog.JobFilter{Limit: listedRuns})
	if err := errors.Join(lastErr, recentErr); err != nil {
		return err
	}
	byID := map[int64]view.Run{}
	for _, run := range last {
		byID[run.ID] = run
	}
	rows := make([]view.Saved, len(saved))
	for i, q := range saved {
		rows[i] = view.Saved{ID: q.ID, Name: q.Name, Database: q.Database, Schedule: q.Schedule.Words(), Paused: q.Paused, Next: q.DueAt, Last: byID[q.LastJobID]}
		rows[i].MayRun = h.Queries.MayRun(ctx, actor, q.Order)
		if q.OnChange {
			rows[i].Schedule = view.WhenTablesChange
		}
		if q.Into != nil {
			rows[i].Into = q.Into.String()
		}
		if q.Export != nil {
			rows[i].Export = q.Export.URL
		}
	}
	return respond.Page(c, view.List(rows, recent))
}

func (h *Handlers) runs(c echo.Context, filter catalog.JobFilter) ([]view.Run, error) {
	ctx, actor := httpio.Caller(c)
	filter.Kind = catalog.QueryJob
	jobs, err := h.History.List(ctx, actor, filter)
	runs := make([]view.Run, len(jobs))
	for i, job := range jobs {
		runs[i] = h.runOf(job)
	}
	return runs, err
}

func (h *Handlers) runOf(job history.Job) view.Run {
	return view.Run{
		ID: job.ID, Title: job.Title, Database: job.Database, Status: string(job.Status), Finished: job.Status.Finished(),
		Rows: job.Counts.Read, HasRows: job.HasRows(), Created: job.CreatedAt, Took: job.Duration(h.Clock.Now()),
	}
}

// listTables gives the editor the names to suggest.
func (h *Handlers) listTables(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	tables, err := h.Tables.Tables(ctx, actor, c.QueryParam("database"))
	if err != nil {
		return err
	}
	type outline struct {
		Name    string          `json:"name"`
		Columns []record.Column `json:"columns"`
	}
	outlines := make([]outline, len(tables))
	for i, t := range tables {
		outlines[i] = outline{t.Name, t.Columns}
	}
	return c.JSON(http.StatusOK, outlines)
}

func (h *Handlers) runSaved(c echo.Context) error { return h.run(c, httpio.PathID(c, "id")) }

func (h *Handlers) run(c echo.Context, id int64) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.Queries.Run(ctx, actor, id)
	if busy, ok := errors.AsType[*catalog.BusyError](err); ok {
		return respond.Done(c, view.RunPath(id, busy.Job.ID), "This query is already running, so nothing new was started.", nil)
	} else if err != nil {
		return respond.Done(c, view.Path(id), "", err)
	}
	h.settle(c, job.ID)
	return respond.Redirect(c, view.RunPath(id, job.ID))
}

func (h *Handlers) deleteSaved(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, view.ListPath, "The query is deleted.", h.Queries.Delete(ctx, actor, httpio.PathID(c, "id")))
}

func (h *Handlers) queryName(ctx context.Context, actor access.Actor, id int64) string {
	saved, err := h.Queries.Find(ctx, actor, id)
	if err != nil {
		return ""
	}
	return saved.Name
}
