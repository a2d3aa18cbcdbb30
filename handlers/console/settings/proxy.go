package settings

import (
	"github.com/labstack/echo/v4"

	"sluice/handlers/console/credentials"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/maintenance/proxy"
	"sluice/views/kit"
	view "sluice/views/pages/settings"
)

func (h *Handlers) proxyForm(c echo.Context) (view.Proxy, error) {
	saved, err := h.Proxy.Settings(httpio.Caller(c))
	return view.Proxy{On: saved != nil, Form: credentials.Form(proxy.Options, "", saved)}, err
}

func (h *Handlers) showProxy(c echo.Context) error {
	page, err := h.proxyForm(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.ProxyPage(page))
}

func (h *Handlers) saveProxy(c echo.Context) error {
	page, err := h.proxyForm(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	credentials.Read(&page.Form, c.Request().PostForm)
	if err := h.Proxy.Save(ctx, actor, page.Form.Values); err != nil {
		page.Form.Errors = kit.ErrorsOf(err, "")
		return respond.Form(c, err, view.ProxyPage(page))
	}
	return respond.Done(c, view.ProxyPath, "The proxy is on. Test an authentication to check it.", nil)
}

func (h *Handlers) turnOffProxy(c echo.Context) error {
	return respond.Done(c, view.ProxyPath, "Sluice now connects directly.", h.Proxy.TurnOff(httpio.Caller(c)))
}
