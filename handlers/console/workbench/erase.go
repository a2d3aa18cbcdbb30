package workbench

import (
	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/table/erase"
	"sluice/views/pages/workbench"
)

func (h *Handlers) startErasing(c echo.Context) error {
	shown, err := h.table(c)
	if err != nil {
		return err
	}
	return respond.Page(c, workbench.Erase(workbench.Erasing{Table: shown}))
}

// erase counts, and once confirmed removes. Even the count is a POST, which
// keeps the value out of addresses and their logs.
func (h *Handlers) erase(c echo.Context) error {
	act := h.Erase.Erase
	confirmed := c.FormValue("confirmed") != ""
	if !confirmed {
		act = h.Erase.Find
		route.LogAs(c, catalog.AuditQuery, "count the rows of {db}.{table} that match by {column}")
	}
	shown, err := h.table(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	subject := storage.Subject{Table: shown.Name, Column: c.FormValue("column"), Value: c.FormValue("value")}
	report, err := act(ctx, actor, erase.Order{Database: shown.Database, Subject: subject})
	sent := refuse(c, "value", err)
	page := workbench.Erasing{Table: shown, Form: sent.Form}
	if err == nil {
		found := workbench.Erasure(report)
		page.Found, page.Done = &found, confirmed
	}
	return sent.show(c, workbench.Erase(page))
}
