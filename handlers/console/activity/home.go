package activity

import (
	"errors"
	"fmt"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/health"
	"sluice/views/kit"
	view "sluice/views/pages/activity"
)

// glanceLength is how many of each thing the home page lists.
const glanceLength = 6

func (h *Handlers) showHome(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	sources, sourcesErr := h.Sources.Count(ctx, actor, catalog.SourceFilter{})
	troubles, troublesErr := h.Health.Troubles(ctx, actor)
	upcoming, upcomingErr := h.Health.Upcoming(ctx, actor, glanceLength)
	active, activeErr := h.History.List(ctx, actor, catalog.JobFilter{Statuses: catalog.Unfinished})
	// Asking for the newest and dropping the unfinished is quicker than asking by four statuses.
	newest, newestErr := h.History.List(ctx, actor, catalog.JobFilter{Limit: glanceLength + len(active)})
	halted, haltedErr := h.Health.Halted(ctx, actor)
	tour, tourErr := h.Tour.show(c)
	if err := errors.Join(tourErr, sourcesErr, troublesErr, upcomingErr, activeErr, newestErr, haltedErr); err != nil {
		return err
	}

	now := h.Clock.Now()
	glance := view.Glance{
		Tour: tour, SourceCount: sources, HaltedCount: len(halted), Active: Rows(ctx, active, now),
		ShowAll: c.QueryParam("show") == "all", UploadType: file.UploadType,
	}
	lists := map[health.State]*[]view.News{health.Failing: &glance.Failing, health.Stale: &glance.Stale, health.Flagged: &glance.Flagged}
	for _, item := range troubles {
		*lists[item.State] = append(*lists[item.State], newsOf(item))
	}
	for _, item := range upcoming {
		news := newsOf(item)
		news.At = item.DueAt
		glance.Upcoming = append(glance.Upcoming, news)
	}
	for _, job := range Rows(ctx, newest, now) {
		if job.Finished && len(glance.Recent) < glanceLength {
			glance.Recent = append(glance.Recent, job)
		}
	}
	return respond.Page(c, view.Home(glance))
}

func (h *Handlers) resumeHalted(c echo.Context) error {
	resumed, err := h.Health.ResumeHalted(httpio.Caller(c))
	return respond.Done(c, "/", "Resumed "+kit.Plural(int64(len(resumed)), "schedule")+".", err)
}

func newsOf(item health.Item) view.News {
	return view.News{
		Key:  fmt.Sprint(strings.ReplaceAll(string(item.Kind), " ", "-"), "-", item.ID),
		Kind: string(item.Kind), Name: item.Name, Path: item.Path, Note: item.Note, At: item.LastSuccessAt,
	}
}
