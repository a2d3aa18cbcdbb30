// Package wizard serves the five steps in which a source is made or edited, and
// the one page for a source of many tables.
//
// A draft keeps what was typed, valid or not. Each request lays that over what
// the draft started from, to get the change that saving would make.
package wizard

import (
	"fmt"
	"maps"
	"net/http"

	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/history"
	"sluice/jobs/source"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/runner"
	"sluice/jobs/source/spool"
	"sluice/jobs/table"
	"sluice/jobs/team/audit"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

type Handlers struct {
	Connectors      connectors.Registry
	Authentications *authentication.Service
	Sources         *source.Service
	Runner          *runner.Service
	History         *history.Service
	Tables          *table.Service
	Uploads         *spool.Uploads
	Clock           clockwork.Clock
}

// checkParam asks a step to show its mistakes.
const checkParam = "check"

// Register adds the routes.
func (h *Handlers) Register(signedIn *route.Group) {
	signedIn.POST("/wizard", h.start, route.Editor.Unlogged())
	signedIn.GET("/wizard/:draft/tables", h.serve(pick((*picker).show)), route.Editor)
	signedIn.POST("/wizard/:draft/tables", h.serve(pick((*picker).submit)), route.Editor.Unlogged())
	signedIn.GET("/wizard/:draft/tables/columns", h.serve(pick((*picker).showColumns)), route.Editor)
	signedIn.POST("/wizard/:draft/tables/columns", h.serve(pick((*picker).submitColumns)), route.Editor.Unlogged())
	signedIn.GET("/wizard/:draft/:step", h.serve((*visit).show), route.Editor)
	signedIn.POST("/wizard/:draft/:step", h.serve((*visit).submit), route.Editor.Unlogged())
	signedIn.POST("/wizard/:draft/:step/keep", h.serve((*visit).autosave), route.Editor.Unlogged())
	signedIn.POST("/wizard/:draft/:step/check", h.serve((*visit).validate), route.Editor.Unlogged())
}

func (h *Handlers) start(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	var origin source.Origin
	if err := c.Bind(&origin); err != nil {
		return fault.New(fault.Invalid, "an authentication or a source is named by its number")
	}
	draft, err := h.Sources.StartDraft(ctx, actor, origin)
	if err != nil {
		return err
	}
	return respond.Redirect(c, firstPage(draft))
}

func firstPage(draft *source.Draft) string {
	if draft.ManyTables() {
		return view.TablesPath(draft.ID)
	}
	return view.NameStep.Path(draft.ID)
}

// show renders a step, or leads to an earlier one that has a mistake.
func (v *visit) show() error {
	if err := v.prepare(v.step.Index() >= view.SettingsStep.Index()); err != nil {
		return err
	}
	if step, found := v.mistakes.before(v.step); found {
		return v.mend(step)
	}
	if v.c.QueryParams().Has(checkParam) {
		return v.render(v.mistakes.on(v.step), nil)
	}
	return v.render(nil, nil)
}

func (v *visit) submit() error {
	pressed := v.c.FormValue(view.ButtonField)
	if pressed == view.Cancel {
		return respond.Done(v.c, v.origin(), "", v.Sources.DiscardDraft(v.ctx, v.actor, v.draft))
	}
	finishing := v.step == view.PlacementStep && (pressed == view.Save || pressed == view.SaveAndRun)
	if err := v.keep(finishing); err != nil {
		return err
	}
	if pressed == view.ManyTables {
		return v.toManyTables()
	}
	at := v.step.Index()
	if pressed == view.Back {
		return v.goTo(view.Steps[max(at-1, 0)])
	}
	if err := v.prepare(at >= view.SettingsStep.Index() && pressed != view.StopTrial); err != nil {
		return err
	}
	if step, found := v.mistakes.before(v.step); found {
		return v.mend(step)
	}
	switch {
	case pressed == view.StartTrial:
		return respond.Done(v.c, v.step.Path(v.draft.ID), "", v.startTrial())
	case pressed == view.StopTrial:
		return respond.Done(v.c, v.step.Path(v.draft.ID), "", v.stopTrial())
	case respond.IsPartial(v.c):
		return v.render(v.mistakes.ofAnswered(v.step, v.typed(v.step)), nil)
	case len(v.mistakes[v.step]) > 0:
		return v.mend(v.step)
	case finishing:
		return v.finish(pressed == view.SaveAndRun)
	}
	return v.goTo(view.Steps[min(at+1, len(view.Steps)-1)])
}

func (v *visit) autosave() error {
	if err := v.keep(false); err != nil {
		return err
	}
	return v.c.NoContent(http.StatusNoContent)
}

// validate answers as a field is left. It keeps the form too, since the
// autosave as a page is left may arrive after the request for the next one.
func (v *visit) validate() error {
	if err := v.keep(false); err != nil {
		return err
	}
	if err := v.prepare(false); err != nil {
		return err
	}
	return v.c.JSON(http.StatusOK, v.mistakes.on(v.step))
}

func (v *visit) finish(run bool) error {
	route.LogAs(v.c, catalog.AuditChange, "save the source {name}")
	route.Of(v.c).Name = v.change.Name
	audit.Note(v.ctx, "database", v.change.Database)
	audit.Note(v.ctx, "table", v.change.Table)
	v.change.ModeConfirmed = v.c.FormValue(source.ConfirmMode) == "true"
	if choice := source.CursorChoice(v.c.FormValue(source.ConfirmCursor)); choice == source.KeepCursor || choice == source.ResetCursor {
		v.change.Cursor = choice
	}
	err := v.Sources.FinishDraft(v.ctx, v.actor, v.draft, v.change, run)
	switch {
	case v.draft.SourceID == 0:
		return v.render(nil, err)
	case err != nil:
		return respond.Done(v.c, v.outcome(), "", fmt.Errorf("The source is saved, but did not start: %w", err))
	case run:
		return respond.Redirect(v.c, v.outcome())
	}
	return respond.Done(v.c, v.outcome(), fmt.Sprintf("Saved %s.", v.change.Name), nil)
}

// render shows the step with some of its mistakes. refusal is why the source could not be saved.
func (v *visit) render(shown kit.Errors, refusal error) error {
	frame := v.frame()
	maps.Copy(frame.Errors, shown)
	switch v.step {
	case view.NameStep:
		return respond.Page(v.c, v.namePage(frame))
	case view.SourceStep:
		return respond.Page(v.c, v.sourcePage(frame))
	case view.SettingsStep:
		return respond.Page(v.c, v.settingsPage(frame))
	case view.PreviewStep:
		return respond.Page(v.c, v.previewPage(frame))
	}
	page := v.placementPage(frame, refusal)
	if refusal != nil {
		return respond.Form(v.c, refusal, page)
	}
	return respond.Page(v.c, page)
}

func (v *visit) goTo(step view.Step) error { return respond.Redirect(v.c, step.Path(v.draft.ID)) }

func (v *visit) mend(step view.Step) error {
	return respond.Redirect(v.c, step.Path(v.draft.ID)+"?"+checkParam)
}

// origin is where Cancel leads.
func (v *visit) origin() string {
	if id := max(v.draft.Base.ID, v.draft.Base.CloneOf); id != 0 {
		return fmt.Sprint("/sources/", id)
	}
	return "/sources"
}

// outcome is the page of what a finished draft made.
func (v *visit) outcome() string {
	if v.draft.JobID != 0 {
		return fmt.Sprint("/jobs/", v.draft.JobID)
	}
	return fmt.Sprint("/sources/", v.draft.SourceID)
}
