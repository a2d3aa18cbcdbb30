package activity

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/history"
	"sluice/views/kit"
	view "sluice/views/pages/activity"
)

const (
	jobsPerPage = 50
	// sourceChoices bounds the source filter. Every source's own page links to its jobs.
	sourceChoices = 200
	unfinished    = "unfinished"
)

var periods = []option.Item{
	{Label: "Any time"}, {Value: "1h", Label: "Last hour"}, {Value: "24h", Label: "Last 24 hours"},
	{Value: "7d", Label: "Last 7 days"}, {Value: "30d", Label: "Last 30 days"},
}

func (h *Handlers) kinds() []option.Item {
	choices := []option.Item{{Label: "Any type"}}
	for _, kind := range h.History.Kinds.All() {
		choices = append(choices, option.Item{Value: string(kind.Name), Label: kind.Label})
	}
	return choices
}

func statuses() []option.Item {
	choices := []option.Item{{Label: "Any status"}, {Value: unfinished, Label: "In progress"}}
	for _, status := range catalog.Statuses {
		choices = append(choices, option.Item{Value: string(status), Label: kit.Capital(string(status))})
	}
	return choices
}

func (h *Handlers) listJobs(c echo.Context) error {
	list := view.JobList{Statuses: statuses(), Types: h.kinds(), Periods: periods, Filter: view.JobFilter{
		Status: c.QueryParam("status"), Type: c.QueryParam("type"), Source: c.QueryParam("source"),
		Within: c.QueryParam("within"), Day: c.QueryParam("day"),
	}}
	status := respond.Outcome(c, h.fillJobs(c, &list), &list.Failure)
	return respond.Status(c, status, view.Jobs(list))
}

func (h *Handlers) fillJobs(c echo.Context, list *view.JobList) error {
	ctx, actor := httpio.Caller(c)
	now, paging := h.Clock.Now(), kit.Paging{Address: c.Request().URL, Size: jobsPerPage}
	filter, unreadable := filterOf(list.Filter, paging.After(), now)
	var err error
	if list.Sources, err = h.sourceChoices(c, filter.SourceID); err != nil || unreadable != nil {
		return errors.Join(unreadable, err)
	}
	found, err := h.History.List(ctx, actor, filter)
	list.Jobs, list.Pager = kit.Cut(paging, Rows(ctx, found, now), 0, func(job view.JobRow) string { return strconv.FormatInt(job.ID, 10) })
	return err
}

var filterOptions = option.Set{
	{Name: "source", Kind: option.Int}, {Name: "after", Kind: option.Int},
	{Name: "within", Kind: option.Duration}, {Name: "day", Kind: option.Time},
}

func filterOf(given view.JobFilter, after string, now time.Time) (catalog.JobFilter, error) {
	values, err := filterOptions.Resolve(option.Values{"source": given.Source, "after": after, "within": given.Within, "day": given.Day})
	filter := catalog.JobFilter{Kind: catalog.JobKind(given.Type), SourceID: values.Int("source"), Before: values.Int("after"), Limit: jobsPerPage + 1}
	if given.Status == unfinished {
		filter.Statuses = catalog.Unfinished
	} else if given.Status != "" {
		filter.Statuses = []catalog.Status{catalog.Status(given.Status)}
	}
	if given.Day != "" {
		day := values.Time("day", now)
		filter.Created = record.Range{Start: day, End: day.AddDate(0, 0, 1)}
	}
	if since := now.Add(-values.Duration("within")); given.Within != "" && since.After(filter.Created.Start) {
		filter.Created.Start = since
	}
	return filter, err
}

func (h *Handlers) sourceChoices(c echo.Context, chosen int64) ([]option.Item, error) {
	choices := []option.Item{{Label: "Any source"}}
	if respond.IsPartial(c) { // the filters are not replaced
		return choices, nil
	}
	ctx, actor := httpio.Caller(c)
	sources, err := h.Sources.Labels(ctx, actor, catalog.SourceFilter{Limit: sourceChoices})
	for _, saved := range sources {
		choices = append(choices, option.Item{Value: strconv.FormatInt(saved.ID, 10), Label: saved.Name})
	}
	value := strconv.FormatInt(chosen, 10)
	if err != nil || chosen == 0 || slices.ContainsFunc(choices, func(choice option.Item) bool { return choice.Value == value }) {
		return choices, err
	}
	saved, err := h.Sources.Get(ctx, actor, chosen)
	if fault.KindOf(err) == fault.NotFound {
		saved.Name, err = "A deleted source", nil
	}
	if err != nil {
		return choices, err
	}
	return append(choices, option.Item{Value: value, Label: saved.Name}), nil
}

// Rows makes jobs ready for a list.
func Rows(ctx context.Context, jobs []history.Job, now time.Time) []view.JobRow {
	rows := make([]view.JobRow, len(jobs))
	for i, job := range jobs {
		rows[i] = rowOf(ctx, job, now)
	}
	return rows
}

func rowOf(ctx context.Context, job history.Job, now time.Time) view.JobRow {
	return view.JobRow{
		ID: job.ID, Title: job.Title, Kind: job.Label, Status: string(job.Status),
		Placement: view.Placement{Database: job.Database, Table: job.Table},
		Finished:  job.Status.Finished(), Flagged: job.Flagged, Undone: job.Undone(ctx), Note: cmp.Or(job.Error, job.WaitReason, job.Progress.Doing),
		Counts: job.Counts, HasRows: job.HasRows(), Created: job.CreatedAt, Took: job.Duration(now),
	}
}
