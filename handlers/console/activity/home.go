package activity

import (
	"errors"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/schedule"
	"sluice/jobs/source"
	view "sluice/views/pages/activity"
)

// glanceLength is how many of each thing the home page lists.
const glanceLength = 6

func (h *Handlers) showHome(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	now := h.Clock.Now()
	var problems []error
	count := func(filter catalog.SourceFilter) int {
		n, err := h.Sources.Count(ctx, actor, filter)
		problems = append(problems, err)
		return n
	}
	news := func(filter catalog.SourceFilter, about func(source.Summary) (string, time.Time)) (lines []view.SourceNews) {
		filter.Limit = glanceLength
		found, err := h.Sources.List(ctx, actor, filter)
		problems = append(problems, err)
		for _, summary := range found {
			note, at := about(summary)
			lines = append(lines, view.SourceNews{ID: summary.ID, Name: summary.Name, Note: note, At: at})
		}
		return lines
	}
	jobs := func(filter catalog.JobFilter) []view.JobRow {
		found, err := h.History.List(ctx, actor, filter)
		problems = append(problems, err)
		return Rows(found, now)
	}

	failing, stale := catalog.SourceFilter{Failing: true}, catalog.SourceFilter{StaleAt: now}
	glance := view.Glance{
		SourceCount: count(catalog.SourceFilter{}), FailingCount: count(failing), StaleCount: count(stale),
		Failing:  news(failing, func(s source.Summary) (string, time.Time) { return s.LastJob.Error, s.LastSuccessAt }),
		Stale:    news(stale, func(s source.Summary) (string, time.Time) { return schedule.PlanOf(s.Timing).Words(), s.LastSuccessAt }),
		Upcoming: news(catalog.SourceFilter{Upcoming: true}, func(s source.Summary) (string, time.Time) { return schedule.PlanOf(s.Timing).Words(), s.DueAt }),
		Active:   jobs(catalog.JobFilter{Statuses: catalog.Unfinished}),

		UploadType: file.UploadType,
	}
	// Asking for the newest and dropping the unfinished is quicker than asking by four statuses.
	for _, job := range jobs(catalog.JobFilter{Limit: glanceLength + len(glance.Active)}) {
		if job.Finished && len(glance.Recent) < glanceLength {
			glance.Recent = append(glance.Recent, job)
		}
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	return respond.Page(c, view.Home(glance))
}
