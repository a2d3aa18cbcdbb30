package settings

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/console"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) showPassword(c echo.Context) error {
	has, err := h.Accounts.HasPassword(httpio.Caller(c))
	if err != nil {
		return err
	}
	return respond.Page(c, view.Password(has, nil))
}

func (h *Handlers) changePassword(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	session, err := h.Accounts.ChangePassword(ctx, actor, c.FormValue("current"), c.FormValue("password"), c.RealIP())
	if err != nil {
		return respond.Form(c, err, view.Password(true, kit.ErrorsOf(err, "")))
	}
	console.KeepSession(c, session)
	return respond.Done(c, view.PasswordPath, "Your password is changed, and you are signed out everywhere else.", nil)
}
