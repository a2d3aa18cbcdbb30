package hub

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/handlers/console/activity"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/views/kit"
	activityview "sluice/views/pages/activity"
	view "sluice/views/pages/hub"
)

const (
	sourcesPath    = "/sources"
	sourcesPerPage = 50
)

func (h *Handlers) listSources(c echo.Context) error {
	list := view.SourceList{Search: c.QueryParam("q"), Show: c.QueryParam("show")}
	status := respond.Outcome(c, h.fillSources(c, &list), &list.Failure)
	return respond.Status(c, status, view.Sources(list))
}

func (h *Handlers) fillSources(c echo.Context, list *view.SourceList) error {
	ctx, actor := httpio.Caller(c)
	now := h.Clock.Now()
	filter := catalog.SourceFilter{Search: strings.TrimSpace(list.Search), Failing: list.Show == view.ShowFailing, Paused: list.Show == view.ShowPaused}
	if list.Show == view.ShowStale {
		filter.StaleAt = now
	}
	if name := c.QueryParam("authentication"); name != "" {
		using, err := h.Authentications.Find(ctx, actor, name)
		if err != nil {
			return err
		}
		filter.AuthenticationID, list.Using = using.ID, view.Authentication{ID: using.ID, Name: using.Name}
	}
	total, err := h.Sources.Count(ctx, actor, filter)
	if err != nil {
		return err
	}
	paging := kit.Paging{Address: c.Request().URL, Size: sourcesPerPage}
	filter.After, filter.Limit = paging.After(), sourcesPerPage+1
	found, err := h.Sources.List(ctx, actor, filter)
	found, list.Pager = kit.Cut(paging, found, total, func(s source.Summary) string { return s.Name })
	connectors := h.connectorsByType()
	for _, summary := range found {
		row := sourceRow(summary, connectors[summary.Type], now)
		row.Locked = !h.Sources.MayChange(ctx, actor, summary.Source)
		list.Found = append(list.Found, row)
	}
	return err
}

func sourceRow(s source.Summary, connector view.Connector, now time.Time) view.SourceRow {
	last := s.LastJob
	return view.SourceRow{
		ID: s.ID, Name: s.Name, Connector: connector, Placement: activityview.Placement{Database: s.Database, Table: s.Table},
		Status: string(last.Status), Busy: last.ID != 0 && !last.Status.Finished(), Failing: s.Failures > 0, Flagged: last.Flagged,
		Stale: s.Stale(now), Paused: s.Paused, Scheduled: s.Cron != "", TakesUploads: s.Type == file.UploadType,
		LastRun: cmp.Or(last.StartedAt, last.CreatedAt), LastSuccess: s.LastSuccessAt, NextRun: s.DueAt,
	}
}

// runSource stays on the page, which shows the run; one that is under way leads to its job.
func (h *Handlers) runSource(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	back := respond.Back(c, sourcesPath)
	job, err := h.Sources.Run(ctx, actor, httpio.PathID(c, "id"), source.RunOrder{Tables: c.Request().PostForm["table"], FromStart: c.FormValue("from_start") == "true"})
	if err != nil {
		return activity.Follow(c, job, err, back)
	}
	return respond.Done(c, back, fmt.Sprintf("Started job %d for %s.", job.ID, job.Title), nil)
}

func (h *Handlers) setPaused(paused bool, message string) echo.HandlerFunc {
	return func(c echo.Context) error {
		ctx, actor := httpio.Caller(c)
		return respond.Done(c, respond.Back(c, sourcesPath), message, h.Sources.SetPaused(ctx, actor, httpio.PathID(c, "id"), paused))
	}
}

func (h *Handlers) deleteSource(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return respond.Done(c, sourcesPath, "The source was deleted. What it loaded is as it was.", h.Sources.Delete(ctx, actor, httpio.PathID(c, "id")))
}
