package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/health/monitor"
	"sluice/jobs/maintenance/backup"
	"sluice/jobs/team/access"
)

// MetricsPath is outside Prefix, since that is where Prometheus looks.
const MetricsPath = "/metrics"

// Operations serves those who run Sluice: backups, health and metrics.
type Operations struct {
	Accounts *access.Accounts
	Backups  *backup.Service
	Monitor  *monitor.Service
}

// Register adds the routes.
func (h *Operations) Register(router *route.Router, api *route.Group) {
	router.Group(route.API, "").GET("/healthz", h.showHealth, route.Anyone)
	router.Group(route.API, "", httpio.RequireKey(h.Accounts)).GET(MetricsPath, h.showMetrics, route.Viewer)
	api.GET("/backup", httpio.WithParams(h.sendBackup), route.Admin.Export("download a new backup").With("with_key"))
}

func (h *Operations) showHealth(c echo.Context) error {
	if err := h.Monitor.Check(c.Request().Context()); err != nil {
		_, message := httpio.Explain(c, err)
		return c.String(http.StatusServiceUnavailable, message+"\n")
	}
	return c.String(http.StatusOK, "ok\n")
}

func (h *Operations) showMetrics(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	c.Response().Header().Set(echo.HeaderContentType, "text/plain; version=0.0.4; charset=utf-8")
	return h.Monitor.WriteMetrics(ctx, actor, c.Response())
}

func (h *Operations) sendBackup(c echo.Context, p *httpio.Params) error {
	withKey := p.Bool("with_key")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	c.Response().Header().Set(echo.HeaderContentType, "application/gzip")
	c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
	return h.Backups.Stream(ctx, actor, withKey, c.Response())
}
