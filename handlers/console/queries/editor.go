package queries

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	"sluice/views/pages"
	view "sluice/views/pages/queries"
)

const (
	// patience is how long a request waits for a job, so that a quick one needs no progress bar.
	patience  = 500 * time.Millisecond
	shownRows = 500
)

// open starts the editor of the saved query in the path, or of a new one.
func (h *Handlers) open(c echo.Context) (editor view.Editor, saved query.Saved, err error) {
	ctx, actor := httpio.Caller(c)
	if c.Param("id") != "new" {
		if saved, err = h.Queries.Find(ctx, actor, httpio.PathID(c, "id")); err != nil {
			return editor, saved, err
		}
	}
	editor = view.Editor{ID: saved.ID, Name: saved.Name, Schedule: describe(saved), Saves: actor.Can(access.Write, access.Database(saved.Database))}
	databases, err := h.Tables.Databases(ctx, actor)
	for _, database := range databases {
		editor.Databases = append(editor.Databases, database.Name)
	}
	return editor, saved, err
}

func describe(saved query.Saved) string {
	switch {
	case saved.OnChange && saved.Paused:
		return view.WhenTablesChange + ". Paused."
	case saved.OnChange:
		return view.WhenTablesChange + "."
	case saved.Schedule.Cron == "":
		return ""
	case saved.Paused:
		return saved.Schedule.Words() + ". Paused."
	}
	return saved.Schedule.Words() + ". The next run is at " + kit.ExactTime(saved.DueAt) + "."
}

func (h *Handlers) showEditor(c echo.Context) error {
	editor, saved, err := h.open(c)
	if err != nil {
		return err
	}
	seen := saved.Version()
	if saved.ID == 0 {
		saved.Database = cmp.Or(c.QueryParam("database"), cmp.Or(editor.Databases...))
		if table := c.QueryParam("table"); table != "" {
			saved.SQL = fmt.Sprintf("SELECT *\nFROM %q\nLIMIT 100", table)
		}
		if name := c.QueryParam("definition"); name != "" {
			saved.SQL, err = h.definition(c, saved.Database, name)
		}
		if err != nil {
			return err
		}
	}
	if jobID := jobOf(c); jobID != 0 {
		job, err := h.show(c, &editor, jobID)
		if err != nil {
			return err
		}
		ctx, actor := httpio.Caller(c)
		if id := h.Queries.Behind(ctx, actor, job.Job); saved.ID == 0 && id != 0 {
			return respond.Redirect(c, view.RunPath(id, jobID))
		}
		order := query.OrderOf(job.Work)
		if saved.ID == 0 {
			saved.Order = order
		} else if order.SQL != saved.SQL {
			editor.Result.Notes = append(editor.Result.Notes, "This run's SQL differs from the saved query's. Save keeps what the editor has.")
			saved.SQL, saved.Database = order.SQL, order.Database
		}
	}
	editor.Values = valuesOf(saved)
	editor.Values[view.SeenField] = seen
	if err := h.addChart(c, &editor); err != nil {
		return err
	}
	if err := h.offerExports(c, &editor, saved.Export); err != nil {
		return err
	}
	return h.render(c, editor, nil)
}

func jobOf(c echo.Context) int64 {
	id, _ := strconv.ParseInt(c.FormValue(view.JobField), 10, 64) // no number, no job
	return id
}

func (h *Handlers) submit(c echo.Context) error {
	editor, before, err := h.open(c)
	if err != nil {
		return err
	}
	editor.Values = typed(c.Request().Form)
	if err := h.offerExports(c, &editor, before.Export); err != nil {
		return err
	}
	saved, mistake := savedOf(editor.ID, editor.Values)
	var badExport error
	saved.Export, badExport = h.readExport(c, &editor, before.Export)
	ctx, actor := httpio.Caller(c)
	job := catalog.Job{ID: jobOf(c)}
	switch pressed := c.FormValue(view.ButtonField); {
	case pressed == view.Cancel:
		route.LogAs(c, catalog.AuditChange, "cancel job {job}")
		_, err = h.History.Kill(ctx, actor, job.ID)
	case pressed == view.Try:
		route.LogAs(c, catalog.AuditQuery, "run a query in {database}", view.SQLField)
		job, err = h.try(c, saved)
	case pressed == view.Apply:
		route.LogAs(c, catalog.AuditChange, "run SQL that writes in {database}", view.SQLField)
		job, err = h.apply(c, saved.Order)
	case badExport != nil:
		err = badExport
	// One that was given a name is saved first, since its name and schedule would otherwise be lost.
	case pressed == view.Write && saved.ID == 0 && saved.Name == "":
		route.LogAs(c, catalog.AuditQuery, "run a query in {database}", view.IntoDatabaseField, view.IntoTableField, view.SQLField)
		job, err = h.Queries.Issue(ctx, actor, saved.Order)
	case mistake != nil:
		err = mistake
	default:
		saved.ID, err = h.Queries.Save(ctx, actor, saved)
		if err == nil {
			err = h.keepChart(ctx, actor, saved.ID, editor.Values)
		}
		if err == nil && pressed == view.Write {
			route.LogAs(c, catalog.AuditQuery, "save and run the query {name}", view.DatabaseField, view.SQLField)
			return h.run(c, saved.ID)
		} else if err == nil {
			return respond.Done(c, view.Path(saved.ID), "Saved "+saved.Name+".", nil)
		}
	}
	if err != nil {
		return h.render(c, editor, err)
	}
	return h.follow(c, editor, job.ID)
}

// follow shows a job, in place if a script asked.
func (h *Handlers) follow(c echo.Context, editor view.Editor, jobID int64) error {
	h.settle(c, jobID)
	if !respond.IsPartial(c) {
		return respond.Redirect(c, view.RunPath(editor.ID, jobID))
	}
	c.Response().Header().Set("HX-Replace-Url", view.RunPath(editor.ID, jobID))
	if _, err := h.show(c, &editor, jobID); err != nil {
		return err
	}
	return h.render(c, editor, nil)
}

// settle gives a job a moment to end.
func (h *Handlers) settle(c echo.Context, jobID int64) {
	ctx, actor := httpio.Caller(c)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, _ = h.History.Await(ctx, actor, jobID) // showing the job reports any error
}

// show puts a job in the editor's result.
func (h *Handlers) show(c echo.Context, editor *view.Editor, jobID int64) (history.Job, error) {
	ctx, actor := httpio.Caller(c)
	job, err := h.History.Get(ctx, actor, jobID)
	if err == nil && job.Kind != catalog.QueryJob {
		err = fault.New(fault.NotFound, "job %d is not a query", jobID)
	}
	if err != nil {
		return job, err
	}
	report, shown := query.ReportOf(job.Job), &editor.Result
	*shown = view.Result{Run: h.runOf(job), Doing: cmp.Or(job.WaitReason, job.Progress.Doing), Failure: kit.Sentence(job.Error)}
	if into := query.OrderOf(job.Work).Into; into != nil && report.Entry != nil {
		shown.Written = fmt.Sprintf("Wrote %s to %s, which then had %s.", kit.Plural(report.Entry.Counts.Loaded, "row"), into, kit.Count(report.Entry.RowsAfter))
		if counts := report.Entry.Counts; counts.Compared() {
			shown.Written += " Of those rows: " + counts.Fates() + "."
		}
		shown.WrittenPath = pages.TablePath(into.Database, into.Table)
	}
	showEffects(shown, job.Job)
	if job.Status != catalog.Success {
		return job, nil
	}
	if export := query.OrderOf(job.Work).Export; export != nil {
		shown.Sent = fmt.Sprintf("Sent %s to %s.", kit.Plural(report.Rows, "row"), export.URL)
		if report.Rows == 0 && export.Options.Bool(connectors.OnlyWithRows.Name) {
			shown.Sent = "The result has no rows, so nothing was sent."
		}
	}
	result, err := h.Queries.Result(ctx, actor, jobID)
	if err == nil {
		defer result.Close()
		shown.Grid, err = result.Head(kit.GridRows(shownRows, len(result.Columns)))
	}
	respond.Outcome(c, err, &shown.Failure)
	return job, nil
}

// render shows the editor with its history, and with why a request was refused if it was.
func (h *Handlers) render(c echo.Context, editor view.Editor, refusal error) (err error) {
	ctx, actor := httpio.Caller(c)
	filter := catalog.JobFilter{Limit: listedRuns}
	if editor.ID != 0 {
		if filter.IDs, err = h.Queries.Runs(ctx, actor, editor.ID, listedRuns); err != nil {
			return err
		}
	}
	if editor.Runs, err = h.runs(c, filter); err != nil {
		return err
	}
	if refusal != nil && !respond.IsPartial(c) {
		editor.Errors = kit.ErrorsOf(refusal, "")
		return respond.Form(c, refusal, view.EditorPage(editor))
	}
	respond.Outcome(c, refusal, &editor.Result.Failure)
	return respond.Page(c, view.EditorPage(editor))
}
