package hub

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/views/kit"
	"sluice/views/pages"
	view "sluice/views/pages/hub"
)

func (h *Handlers) resetCursor(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	id := httpio.PathID(c, "id")
	standing, err := h.Sources.Standing(ctx, actor, id)
	if err == nil {
		err = h.Sources.ResetCursor(ctx, actor, id, c.FormValue(view.SeenField) == standing.ResetWarning)
	}
	return respond.Done(c, pages.SourcePath(id), "The cursor was reset. The next run reads from the configured start.", err)
}

// backfillForm is a backfill's page before its range is filled in.
type backfillForm struct {
	source  view.SourceRow
	warning string
}

func (h *Handlers) openBackfill(c echo.Context) (backfillForm, error) {
	ctx, actor := httpio.Caller(c)
	s, err := h.open(c)
	if err != nil {
		return backfillForm{}, err
	}
	standing, err := h.Sources.Standing(ctx, actor, s.ID)
	return backfillForm{source: h.rowOf(s), warning: standing.BackfillWarning}, err
}

func (h *Handlers) rowOf(s opened) view.SourceRow {
	return sourceRow(source.Summary{Source: s.Source}, s.connector, h.Clock.Now())
}

func (h *Handlers) showBackfill(c echo.Context) error {
	form, err := h.openBackfill(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.BackfillPage(form.source, kit.Options{Set: source.BackfillOptions}, form.warning))
}

func (h *Handlers) backfill(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	form, err := h.openBackfill(c)
	if err != nil {
		return err
	}
	span := kit.Options{Set: source.BackfillOptions, Values: kit.ReadOptions(source.BackfillOptions, "", c.Request().PostForm)}
	job, err := h.Sources.Backfill(ctx, actor, form.source.ID,
		source.BackfillOrder{From: span.Values["from"], To: span.Values["to"], Confirmed: c.FormValue(view.SeenField) == form.warning})
	if err != nil {
		span.Errors = kit.ErrorsOf(err, "")
		return respond.Form(c, err, view.BackfillPage(form.source, span, form.warning))
	}
	return respond.Redirect(c, pages.JobPath(job.ID))
}
