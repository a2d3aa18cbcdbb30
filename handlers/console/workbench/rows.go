package workbench

import (
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/db/storage/browse"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/table"
	"sluice/views/kit"
	"sluice/views/pages/workbench"
)

const pageRows = 100

// address returns that of a view, after a change to it.
func address(at workbench.Place, view browse.View, change func(*browse.View)) string {
	change(&view)
	return at.Rows(table.ViewQuery(view))
}

func (h *Handlers) browse(c echo.Context) error {
	shown, err := h.table(c)
	if err != nil {
		return err
	}
	at := shown.Place
	view, err := table.ParseView(c.QueryParams())
	// The form sends its empty fields too, which would clutter an address that is shared.
	if err == nil && c.QueryParams().Has("apply") {
		return respond.Redirect(c, at.Rows(table.ViewQuery(view)))
	}
	var page browse.Page
	if err == nil {
		ctx, actor := httpio.Caller(c)
		view.Limit = kit.GridRows(pageRows, len(shown.Columns))
		page, err = h.Tables.Browse(ctx, actor, at.Database, at.Name, view)
	}
	view.After, view.Before = "", ""
	b := workbench.Browsing{Table: shown, View: table.ViewQuery(view), Narrowed: view.Narrowed(), Grid: page.Grid}
	b.Sort = kit.Sort{Column: view.Sort, Descending: view.Descending, Href: func(column string, descending bool) string {
		return address(at, view, func(v *browse.View) { v.Sort, v.Descending = column, descending })
	}}
	if page.Next != "" {
		b.Next = address(at, view, func(v *browse.View) { v.After = page.Next })
	}
	if page.Previous != "" {
		b.Previous = address(at, view, func(v *browse.View) { v.Before = page.Previous })
	}
	for i, filter := range view.Filters {
		without := address(at, view, func(v *browse.View) { v.Filters = slices.Delete(slices.Clone(v.Filters), i, i+1) })
		b.Filters = append(b.Filters, workbench.Filter{Column: filter.Column, Operator: string(filter.Operator), Value: filter.Value, Without: without})
	}
	status := respond.Outcome(c, err, &b.Failure)
	return respond.Status(c, status, workbench.Rows(b))
}

// timeline is asked for apart from the rows, since it has to count them all.
func (h *Handlers) timeline(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	view, err := table.ParseView(c.QueryParams())
	if err != nil {
		return err
	}
	timeline, err := h.Tables.Timeline(ctx, actor, at.Database, at.Name, view)
	periods := make([]workbench.Period, len(timeline))
	for i, period := range timeline {
		periods[i] = workbench.Period{Range: period.Range, Rows: period.Rows, Href: address(at, view, func(v *browse.View) { v.Range = period.Range })}
	}
	if fault.KindOf(err) == fault.TooLarge {
		return respond.Page(c, workbench.Timeline(nil, err.Error()))
	} else if err != nil {
		return err
	}
	c.Response().Header().Set(echo.HeaderCacheControl, "private, max-age=600")
	return respond.Page(c, workbench.Timeline(periods, ""))
}
