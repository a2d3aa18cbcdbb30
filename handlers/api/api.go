// Package api serves what Sluice adds to Treasure Data's API.
package api

import (
	_ "embed"
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
	"sluice/jobs/source/spool"
	"sluice/jobs/team/access"
)

// Prefix starts every route.
const Prefix = "/api"

// description has every route under Prefix; a test holds the two together.
//
//go:embed openapi.yaml
var description []byte

type Handlers struct {
	History *history.Service
	Queries *query.Service
	Sources *source.Service
	Runner  *runner.Service
	Uploads *spool.Uploads
}

// Mount returns the group for the routes, all of which need a key.
func Mount(e *echo.Echo, accounts *access.Accounts) *echo.Group {
	return e.Group(Prefix, httpio.RequireKey(accounts))
}

// Register adds the routes.
func (h *Handlers) Register(api *echo.Group) {
	api.GET("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", description) })

	api.POST("/uploads", httpio.ReceiveUpload(h.Uploads))
	api.POST("/loads", httpio.WithParams(h.issueLoad))
	api.POST("/previews", h.issuePreview(false))
	api.GET("/previews/:job", h.showPreview)
	api.POST("/dry-runs", h.issuePreview(true))
	api.GET("/dry-runs/:job", h.showDryRun)
	api.POST("/queries", httpio.WithParams(h.issueQuery))

	api.GET("/jobs/:job", httpio.WithParams(h.followJob))
	api.GET("/jobs/:job/rejects", h.jobRejects)
	api.POST("/jobs/:job/rerun", httpio.WithParams(h.rerunJob))

	api.POST("/sources/:name/pause", h.pauseSource(true))
	api.POST("/sources/:name/resume", h.pauseSource(false))
	api.POST("/sources/:name/backfill", httpio.WithParams(h.backfillSource))
}

// done answers a call that has nothing to say.
func done(c echo.Context, err error) error { return httpio.Reply(c, struct{}{}, err) }
