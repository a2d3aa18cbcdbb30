package activity

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/export/encode"
	"sluice/jobs/kind"
	"sluice/jobs/team/audit"
	"sluice/views/pages"
)

func (h *Handlers) cancel(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	id := httpio.PathID(c, "id")
	was, err := h.History.Kill(ctx, actor, id)
	var message string
	if was.Finished() {
		message = "The job had already ended."
	}
	return respond.Done(c, pages.JobPath(id), message, err)
}

func (h *Handlers) runAgain(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	id := httpio.PathID(c, "id")
	if _, err := h.History.Get(ctx, actor, id); err != nil {
		return err
	}
	choice, _ := strconv.Atoi(c.FormValue("remedy")) // Without a number, no remedy is applied.
	job, err := h.History.RunAgain(ctx, actor, id, kind.Again{Remedy: choice})
	return Follow(c, job, err, pages.JobPath(id))
}

// Follow leads to the job that was started, or to the one that its source is
// busy with. Any other error is shown at back.
func Follow(c echo.Context, job catalog.Job, err error, back string) error {
	if busy, ok := errors.AsType[*catalog.BusyError](err); ok {
		return respond.Done(c, pages.JobPath(busy.Job.ID), "This source is already running, so nothing new was started.", nil)
	}
	if err != nil {
		return respond.Done(c, back, "", err)
	}
	audit.Note(c.Request().Context(), "job", job.ID)
	return respond.Redirect(c, pages.JobPath(job.ID))
}

func (h *Handlers) downloadRejects(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	id := httpio.PathID(c, "id")
	respond.Download(c, fmt.Sprintf("job-%d-rejects.csv", id), "text/csv; charset=utf-8")
	return h.History.ExportRejects(ctx, actor, id, encode.ForSpreadsheets(encode.Delimited(c.Response(), ',')))
}
