package activity

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/history"
	"sluice/jobs/kind"
	"sluice/views/kit"
	view "sluice/views/pages/activity"
)

// How much of each thing a job's page shows.
const (
	shownLogLines = 1000
	shownFlags    = 5
	shownRejects  = 20
	shownRows     = 100
)

func (h *Handlers) showJob(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	job, err := h.History.Get(ctx, actor, httpio.PathID(c, "id"))
	if err != nil {
		return err
	}
	description, err := job.Describe()
	if err != nil {
		return err
	}
	if description.Page != "" {
		return respond.Redirect(c, description.Page)
	}
	offers := h.History.Offers(ctx, actor, job)
	now := h.Clock.Now()
	page := view.Job{
		JobRow: rowOf(ctx, job, now), Owner: job.OwnerName, SourceID: job.SourceID, RetryID: job.RetryID, Attempt: job.Attempt,
		Scheduled: job.ScheduledAt, Started: job.StartedAt, Ended: job.EndedAt, WaitUntil: job.WaitUntil,
		Done: job.Progress.Done, Total: job.Progress.Total, Phases: phasesOf(job, now),
		Cancellable: offers.Cancel, Repeatable: offers.RunAgain, Undoable: offers.Undo, Result: description.Result,
	}
	if description.Load != nil && job.Target() != nil {
		page.Load, err = h.loadOf(c, *description.Load)
	}
	if target := job.Target(); target != nil {
		page.Writes = target.Database + "." + target.Table
	}
	if description.Query != nil {
		page.Query = h.queryOf(c, job.Job, description.Query.SQL)
	}
	if err := h.addFamily(c, &page, &job, description); err != nil {
		return err
	}
	words := h.termsOf(ctx, actor, job.Job, page.Repeatable)
	page.Failure = words.failure(job.Job)
	if err := errors.Join(err, h.addLog(c, &page, words), h.addRejects(c, &page)); err != nil {
		return err
	}
	return respond.Page(c, view.JobPage(page))
}

// addFamily links a run of many tables to its tables' jobs, and each of those to its run and source.
func (h *Handlers) addFamily(c echo.Context, page *view.Job, job *history.Job, description kind.Description) error {
	ctx, actor := httpio.Caller(c)
	if job.ParentID != 0 {
		parent, err := h.History.Get(ctx, actor, job.ParentID)
		page.ParentID, page.SourceID, job.SourceID = parent.ID, parent.SourceID, parent.SourceID
		return err
	}
	if !description.HasParts {
		return nil
	}
	parts, err := h.History.List(ctx, actor, catalog.JobFilter{ParentID: job.ID})
	wentWell := func(part history.Job) int {
		if part.Status == catalog.Success && !part.Flagged {
			return 1
		}
		return 0
	}
	slices.SortFunc(parts, func(a, b history.Job) int { return cmp.Or(wentWell(a)-wentWell(b), cmp.Compare(a.Table, b.Table)) })
	shown := parts[:min(len(parts), shownRows)]
	page.Parts = &view.Parts{Jobs: Rows(ctx, shown, h.Clock.Now()), Omitted: len(parts) - len(shown)}
	for i := range page.Parts.Jobs {
		page.Parts.Jobs[i].Title = shown[i].Table
	}
	return err
}

func phasesOf(job history.Job, now time.Time) []kit.Phase {
	phases := make([]kit.Phase, len(job.Phases))
	end, state := cmp.Or(job.EndedAt, now), job.Status
	for i := len(phases) - 1; i >= 0; i-- {
		phase := job.Phases[i]
		phases[i] = kit.Phase{Name: phase.Name, State: string(state), Took: end.Sub(phase.StartedAt)}
		end, state = phase.StartedAt, catalog.Success
	}
	return phases
}

func (h *Handlers) loadOf(c echo.Context, load kind.Load) (*view.Load, error) {
	ctx, actor := httpio.Caller(c)
	text, err := h.Sources.Runner.Show(ctx, actor, load.Config)
	entry := load.Entry
	return &view.Load{
		Config: text, Mode: load.Mode, Window: load.Window, Cursor: entry.Cursor,
		RowsBefore: entry.RowsBefore, RowsAfter: entry.RowsAfter, Added: entry.Added, Widened: entry.Widened,
	}, err
}

func (h *Handlers) queryOf(c echo.Context, job catalog.Job, sql string) *view.Query {
	ctx, actor := httpio.Caller(c)
	shown := &view.Query{SQL: sql, SavedID: h.Queries.Behind(ctx, actor, job)}
	if job.Status != catalog.Success {
		return shown
	}
	result, err := h.Queries.Result(ctx, actor, job.ID)
	if err == nil {
		defer result.Close()
		shown.Rows, err = result.Head(kit.GridRows(shownRows, len(result.Columns)))
	}
	if err != nil {
		_, shown.Failure = httpio.Explain(c, err)
	}
	return shown
}

func (h *Handlers) addLog(c echo.Context, page *view.Job, words jobTerms) error {
	ctx, actor := httpio.Caller(c)
	lines, err := h.History.Log(ctx, actor, page.ID, 0)
	page.LogOmitted = max(len(lines)-shownLogLines, 0)
	for i, line := range lines {
		shown := kit.LogLine{Time: line.At, Text: line.Note().Word(words)}
		if line.Level == catalog.Warning {
			shown.Tone = kit.Warning
			page.Flags = append(page.Flags, view.Flag{Text: shown.Text, Actions: words.links(line.Remedies)})
		}
		if i >= page.LogOmitted {
			page.Log = append(page.Log, shown)
		}
	}
	page.Flags = page.Flags[:min(len(page.Flags), shownFlags)]
	return err
}

func (h *Handlers) addRejects(c echo.Context, page *view.Job) error {
	if !page.Finished {
		return nil
	}
	ctx, actor := httpio.Caller(c)
	rejects, err := h.History.Rejects(ctx, actor, page.ID, shownRejects)
	for _, reject := range rejects {
		page.Rejects = append(page.Rejects, reject.Reject)
	}
	return err
}
