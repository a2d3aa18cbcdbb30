package queries

import (
	"context"
	"slices"
	"strconv"

	"github.com/labstack/echo/v4"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/query/chart"
	"sluice/jobs/team/access"
	"sluice/views/pages"
	view "sluice/views/pages/queries"
)

// PinnedIn returns the charts of a database's page.
func PinnedIn(ctx context.Context, actor access.Actor, charts *chart.Service, database string) ([]view.Pinned, error) {
	pinned, err := charts.Pinned(ctx, actor, database)
	shown := make([]view.Pinned, len(pinned))
	for i, p := range pinned {
		shown[i] = view.Pinned{ID: p.QueryID, Name: p.Name, Kind: string(p.Kind)}
	}
	return shown, err
}

// drawChart answers 200 with the cause if the query fails, since that is what its place on the page should show.
func (h *Handlers) drawChart(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	id := httpio.PathID(c, "id")
	kept, err := h.Charts.Of(ctx, actor, id)
	if err != nil {
		return err
	}
	drawn := view.Drawn{Kind: string(kept.Kind)}
	if kept.Kind != "" {
		drawn.Grid, drawn.Cut, err = h.Charts.Rows(ctx, actor, id)
	}
	respond.Outcome(c, err, &drawn.Failure)
	return respond.Page(c, view.Chart(drawn))
}

func (h *Handlers) unpin(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Queries.Find(ctx, actor, httpio.PathID(c, "id"))
	if err != nil {
		return err
	}
	kept, err := h.Charts.Of(ctx, actor, saved.ID)
	if err == nil {
		err = h.Charts.Set(ctx, actor, saved.ID, catalog.Chart{Kind: kept.Kind})
	}
	return respond.Done(c, respond.Back(c, pages.DatabasePath(saved.Database)), "Unpinned. The query keeps its chart.", err)
}

// addChart fills the editor's fields with the chart that its query keeps.
func (h *Handlers) addChart(c echo.Context, editor *view.Editor) error {
	if editor.ID == 0 {
		return nil
	}
	ctx, actor := httpio.Caller(c)
	kept, err := h.Charts.Of(ctx, actor, editor.ID)
	editor.Values[view.ViewField], editor.Values[view.PinnedField] = string(kept.Kind), strconv.FormatBool(kept.Pinned)
	return err
}

// keepChart stores the chart that the editor shows. Showing the grid keeps none, except that a pinned chart stays as it is.
func (h *Handlers) keepChart(ctx context.Context, actor access.Actor, id int64, values option.Values) error {
	shown := catalog.Chart{Kind: catalog.ChartKind(values[view.ViewField]), Pinned: values[view.PinnedField] == "true"}
	switch {
	case slices.Contains(chart.Kinds, shown.Kind):
		return h.Charts.Set(ctx, actor, id, shown)
	case shown.Pinned:
		return nil
	}
	return h.Charts.Set(ctx, actor, id, catalog.Chart{})
}
