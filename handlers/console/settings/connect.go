package settings

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) connectPage(c echo.Context, page view.Connect, refusal error) error {
	databases, err := h.Tables.Databases(httpio.Caller(c))
	if err != nil {
		return err
	}
	page.Database = "DATABASE"
	if len(databases) > 0 {
		page.Database = databases[0].Name
	}
	return respond.Form(c, refusal, view.ConnectPage(page))
}

func (h *Handlers) showConnect(c echo.Context) error { return h.connectPage(c, view.Connect{}, nil) }

func (h *Handlers) createToolKey(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	name := c.FormValue("name")
	key, err := h.Accounts.CreateKey(ctx, actor, access.KeyOrder{Name: name})
	if err != nil {
		return h.connectPage(c, view.Connect{Name: name, Errors: kit.ErrorsOf(err, "")}, err)
	}
	return h.connectPage(c, view.Connect{Created: key}, nil)
}
