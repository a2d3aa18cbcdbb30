package hub

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/handlers/console/activity"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/query/starter"
	"sluice/jobs/source"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
	view "sluice/views/pages/hub"
)

const (
	chartedRuns  = 40
	upcomingRuns = 5
)

// opened is the source that an address names.
type opened struct {
	catalog.Source
	definition source.Definition
	connector  view.Connector
}

func (h *Handlers) open(c echo.Context) (opened, error) {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.Get(ctx, actor, httpio.PathID(c, "id"))
	if err != nil {
		return opened{}, err
	}
	definition, err := source.DefinitionOf(saved)
	return opened{Source: saved, definition: definition, connector: h.connectorsByType()[saved.Type]}, err
}

func (h *Handlers) showSource(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	s, err := h.open(c)
	if err != nil {
		return err
	}
	runs, err := h.History.List(ctx, actor, catalog.JobFilter{SourceID: s.ID, Limit: chartedRuns})
	if err != nil {
		return err
	}
	now, summary, out := h.Clock.Now(), source.Summary{Source: s.Source}, s.definition.Config.Out
	if len(runs) > 0 {
		summary.LastJob = runs[0].Job
	}
	page := view.Source{
		SourceRow: sourceRow(summary, s.connector, now), Mode: out.Mode, MergeKeys: strings.Join(out.MergeKeys, ", "),
		Schedule: s.definition.Schedule.Words(), Runs: activity.Rows(ctx, runs, now),
	}
	page.HasStarters = starter.Offers(s.Type) && !s.LastSuccessAt.IsZero()
	page.Locked = !h.Sources.MayChange(ctx, actor, s.Source)
	if page.Config, err = h.Sources.Runner.Show(ctx, actor, s.Config); err != nil {
		return err
	}
	if !s.DueAt.IsZero() {
		page.Upcoming = s.definition.Schedule.Upcoming(now, upcomingRuns)
	}
	// The rest of the page is worth showing without these three.
	for _, id := range s.definition.Config.In.Options.List(file.UploadsOption) {
		if upload, err := h.Uploads.Find(ctx, actor, id); err == nil {
			page.Files = append(page.Files, upload.Name)
		}
	}
	if using, err := h.Authentications.Get(ctx, actor, s.AuthenticationID); err == nil {
		page.Authentication = view.Authentication{ID: using.ID, Name: using.Name, Own: actor.Can(access.Connect, access.OwnedBy(using.OwnerID))}
	}
	standing, err := h.Sources.Standing(ctx, actor, s.ID)
	if err != nil {
		_, page.CursorFailure = httpio.Explain(c, err)
	}
	page.Incremental, page.Windowed, page.Cursor, page.ResetWarning = standing.Incremental, standing.Windowed, standing.Cursor, standing.ResetWarning
	page.ReadsFiles, page.Mode = standing.ReadsFiles, cmp.Or(page.Mode, standing.Mode)
	if s.Table == config.AllTables {
		if page.Tables, err = h.sourceTables(c, s.ID); err != nil {
			return err
		}
	}
	return respond.Page(c, view.SourcePage(page))
}
