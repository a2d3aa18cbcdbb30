package workbench

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/views/pages"
	"sluice/views/pages/workbench"
)

func (h *Handlers) tableSettings(c echo.Context) error { return h.settingsPage(c, refusal{}, 0) }

func (h *Handlers) settingsPage(c echo.Context, refused refusal, expiring int64) error {
	shown, tableErr := h.table(c)
	undoDays, daysErr := h.Undo.Days(c.Request().Context())
	breaks, breaksErr := h.breaks(c, "")
	if err := cmp.Or(tableErr, daysErr, breaksErr); err != nil {
		return err
	}
	return refused.show(c, workbench.SettingsPage(workbench.Settings{Table: shown, Breaks: breaks, UndoDays: undoDays, Expiring: expiring, Form: refused.Form}))
}

func (h *Handlers) configureTable(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	stored, err := h.Tables.Table(ctx, actor, at.Database, at.Name)
	if err != nil {
		return err
	}
	settings := stored.Settings
	settings.ExpireDays, settings.FixedSchema = days(c, "expire_days"), c.FormValue("fixed_schema") == "true"
	var expiring int64
	if settings.ExpireDays != stored.Settings.ExpireDays && c.FormValue("confirmed") == "" {
		expiring, err = h.Tables.Expiring(ctx, actor, at.Database, at.Name, settings)
	}
	if err == nil && expiring == 0 {
		err = h.Tables.Configure(ctx, actor, at.Database, at.Name, settings)
	}
	if err != nil || expiring > 0 {
		return h.settingsPage(c, refuse(c, "expire_days", err), expiring)
	}
	return respond.Done(c, at.Path("/settings"), "Saved.", nil)
}

func (h *Handlers) renameTable(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at, name := placeOf(c), c.FormValue("name")
	if err := h.Tables.RenameWithSources(ctx, actor, at.Database, at.Name, name); err != nil {
		return h.settingsPage(c, refuse(c, "name", err), 0)
	}
	at.Name = name
	return respond.Done(c, at.Rows(nil), "Table renamed.", nil)
}

func (h *Handlers) deleteTable(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	return respond.Done(c, pages.DatabasePath(at.Database), "Table deleted.", h.Tables.DeleteTable(ctx, actor, at.Database, at.Name))
}
