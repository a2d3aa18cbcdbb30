package web

import (
	"net/http"
	"path"
	"runtime"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"

	"sluice/handlers/api"
	"sluice/handlers/auditlog"
	"sluice/handlers/console"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/handlers/tdapi"
	"sluice/handlers/trinoapi"
	"sluice/web/assets"
)

const contentSecurityPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"

// router has the middleware of every request, outermost first, and the ways in.
func (f *features) router() *route.Router {
	e := echo.New()
	router := route.NewRouter(e)
	pages := &console.Handlers{Router: router, Accounts: f.Accounts, Clock: f.Clock, AssetVersion: assets.Version, Demo: f.Demo}
	e.Pre(cleanPath)
	trustProxies(e, f.BaseURL, f.TrustedProxies)
	// Before the routing, so that it sees panics and unknown addresses too.
	e.Pre(observe(f.monitor))
	e.Use(middleware.RecoverWithConfig(middleware.RecoverConfig{LogErrorFunc: logPanic}), middleware.SecureWithConfig(middleware.SecureConfig{
		ContentSecurityPolicy: contentSecurityPolicy, ContentTypeNosniff: "nosniff", XFrameOptions: "DENY", ReferrerPolicy: "same-origin",
	}), takeTurns(2*runtime.GOMAXPROCS(0)))
	e.Use(dropStalledClients)
	e.Use(auditlog.Record(f.audit))
	e.HTTPErrorHandler = func(err error, c echo.Context) {
		if c.Response().Committed {
			// Dropping the connection is the only way left to say that the body is not whole.
			httpio.Explain(c, err)
			panic(http.ErrAbortHandler)
		}
		c.Response().Header().Del(echo.HeaderContentType)
		c.Response().Header().Del(echo.HeaderContentDisposition)
		if isAPI(c.Request().URL.Path) {
			_ = c.JSON(httpio.FailureOf(c, err)) // the client may have gone
		} else {
			pages.ShowError(c, err)
		}
	}
	router.Group(route.Console, "").GET("/assets/*", echo.WrapHandler(assets.Handler()), route.Anyone.NotAPage())
	f.addConsole(pages)
	f.addV3(router)
	f.addAPI(router)
	(&trinoapi.Handlers{Accounts: f.Accounts, Statements: f.interactive}).Register(router)
	return router
}

func isAPI(urlPath string) bool {
	under := func(prefix string) bool { return strings.HasPrefix(urlPath, prefix+"/") }
	return under(tdapi.Prefix) || under(api.Prefix) || under(trinoapi.Prefix) || urlPath == api.MetricsPath
}

// cleanPath drops doubled and final slashes. Treasure Data's clients send both,
// and follow no redirect.
func cleanPath(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		address := c.Request().URL
		address.Path = path.Clean(address.Path)
		if address.RawPath != "" {
			address.RawPath = path.Clean(address.RawPath)
		}
		return next(c)
	}
}
