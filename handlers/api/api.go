// Package api serves what Sluice adds to Treasure Data's API.
package api

import (
	_ "embed"
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/handlers/route"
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
func Mount(router *route.Router, accounts *access.Accounts) *route.Group {
	api := router.Group(route.API, Prefix, httpio.RequireKey(accounts))
	api.NotFound(echo.NotFoundHandler)
	return api
}

// Register adds the routes.
func (h *Handlers) Register(api *route.Group) {
	api.GET("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", description) }, route.Viewer)

	api.POST("/uploads", httpio.ReceiveUpload(h.Uploads), route.Editor.Run("upload the file {name}").ReceivesFile())
	api.POST("/loads", httpio.WithParams(h.issueLoad), route.Editor.Run("start a load into {database}.{table}"))
	api.POST("/previews", h.issuePreview(false), route.Editor.Run("preview a load"))
	api.GET("/previews/:job", h.showPreview, route.Editor)
	api.POST("/dry-runs", h.issuePreview(true), route.Editor.Run("start a dry run"))
	api.GET("/dry-runs/:job", h.showDryRun, route.Editor)
	api.POST("/queries", httpio.WithParams(h.issueQuery),
		route.Viewer.Query("run a query in {database}").With("into_database", "into_table", "query"))

	api.GET("/jobs/:job", httpio.WithParams(h.followJob), route.Viewer.OrImportKey())
	api.GET("/jobs/:job/rejects", h.jobRejects, route.Viewer.Export("download the rejects of job {job}"))
	api.POST("/jobs/:job/rerun", httpio.WithParams(h.rerunJob), route.Editor.Run("rerun job {job}").With("remedy"))

	api.POST("/listings", httpio.WithParams(h.listTablesOfConfig), route.Editor.Run("list the tables of a load"))
	api.GET("/sources/:name/tables", h.listSourceTables, route.Viewer)
	api.POST("/sources/:name/tables/run", httpio.WithParams(h.runSourceTables), route.Editor.Run("run tables of the source {name}").With("tables", "from_start"))
	api.POST("/sources/:name/pause", h.pauseSource(true), route.Editor.Change("pause the source {name}"))
	api.POST("/sources/:name/resume", h.pauseSource(false), route.Editor.Change("resume the source {name}"))
	api.POST("/sources/:name/backfill", httpio.WithParams(h.backfillSource),
		route.Editor.Run("backfill the source {name} from {from} to {to}"))
}

// done answers a call that has nothing to say.
func done(c echo.Context, err error) error { return httpio.Reply(c, struct{}{}, err) }
