package people

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/console/credentials"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/sso"
	"sluice/views/kit"
	view "sluice/views/pages/people"
)

func (h *Handlers) ssoForm(c echo.Context) (view.SSO, error) {
	saved, err := h.SSO.Settings(httpio.Caller(c))
	return view.SSO{On: saved != nil, RedirectURL: h.SSO.RedirectURL, Form: credentials.Form(sso.Options, "", saved)}, err
}

func (h *Handlers) showSSO(c echo.Context) error {
	page, err := h.ssoForm(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.SSOPage(page))
}

func (h *Handlers) saveSSO(c echo.Context) error {
	page, err := h.ssoForm(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	credentials.Read(&page.Form, c.Request().PostForm)
	if err := h.SSO.Save(ctx, actor, page.Form.Values); err != nil {
		page.Form.Errors = kit.ErrorsOf(err, "")
		return respond.Form(c, err, view.SSOPage(page))
	}
	return respond.Done(c, view.SSOPath, "Single sign-on is on. Try it in a private window.", nil)
}

func (h *Handlers) turnOffSSO(c echo.Context) error {
	return respond.Done(c, view.SSOPath, "Single sign-on is off.", h.SSO.TurnOff(httpio.Caller(c)))
}
