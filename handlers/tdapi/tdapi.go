// Package tdapi serves Treasure Data's REST API v3. Its Go client refuses keys
// that it does not know, so replies here hold exactly the documented ones;
// Sluice's own additions are in package api.
package tdapi

import (
	"net/http"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

// Prefix starts every route.
const Prefix = "/v3"

type Handlers struct {
	History *history.Service
	Queries *query.Service
	Sources *source.Service
	Tables  *table.Service
	Runner  *runner.Service
	Clock   clockwork.Clock
}

// Mount adds the one public route, and returns the group for those that need a key.
func Mount(e *echo.Echo, accounts *access.Accounts) *echo.Group {
	e.GET(Prefix+"/system/server_status", serverStatus)
	return e.Group(Prefix, httpio.RequireKey(accounts))
}

// Register adds the routes.
func (h *Handlers) Register(v3 *echo.Group) {
	v3.RouteNotFound("/*", unknownRoute)
	v3.GET("/account/show", h.showAccount)

	v3.GET("/database/list", h.listDatabases)
	v3.GET("/database/show/:database", h.showDatabase)
	v3.POST("/database/create/:database", h.createDatabase)
	v3.POST("/database/delete/:database", h.deleteDatabase)

	v3.GET("/table/list/:database", h.listTables)
	v3.GET("/table/show/:database/:table", h.showTable)
	v3.POST("/table/create/:database/:table/:type", httpio.WithParams(h.createTable))
	v3.POST("/table/delete/:database/:table", h.deleteTable)
	v3.POST("/table/swap/:database/:table/:other", h.swapTables)
	v3.POST("/table/rename/:database/:table/:other", httpio.WithParams(h.renameTable))
	v3.POST("/table/change_database/:database/:table", httpio.WithParams(h.moveTable))
	v3.POST("/table/update/:database/:table", httpio.WithParams(h.updateTable))
	v3.POST("/table/update-schema/:database/:table", h.updateSchema)
	v3.POST("/table/append-schema/:database/:table", h.appendSchema)
	v3.Match([]string{http.MethodGet, http.MethodPost}, "/table/tail/:database/:table", httpio.WithParams(h.tailTable))

	v3.POST("/job/issue/bulkload/:database", httpio.WithParams(h.issueLoad))
	v3.POST("/job/issue/:engine/:database", httpio.WithParams(h.issueQuery))
	v3.GET("/job/list", httpio.WithParams(h.listJobs))
	v3.GET("/job/show/:job", h.showJob)
	v3.GET("/job/status/:job", h.jobStatus)
	v3.GET("/job/status_by_domain_key/:key", h.jobStatusByDomainKey)
	v3.POST("/job/kill/:job", h.killJob)
	v3.GET("/job/result/:job", h.jobResult)

	v3.POST("/bulk_loads/guess", httpio.WithParams(h.guess))
	v3.POST("/bulk_loads/preview", httpio.WithParams(h.preview))
	v3.GET("/bulk_loads", h.listConnectors)
	v3.POST("/bulk_loads", httpio.WithParams(h.createConnector))
	v3.GET("/bulk_loads/:name", h.showConnector)
	v3.PUT("/bulk_loads/:name", httpio.WithParams(h.updateConnector))
	v3.DELETE("/bulk_loads/:name", h.deleteConnector)
	v3.GET("/bulk_loads/:name/jobs", h.connectorHistory)
	v3.POST("/bulk_loads/:name/jobs", httpio.WithParams(h.runConnector))
}

func unknownRoute(c echo.Context) error {
	return fault.New(fault.NotFound, "Sluice does not serve %s %s; docs/api.md lists its routes", c.Request().Method, c.Request().URL.Path)
}

// ServerStatus is the one reply that needs no key.
type ServerStatus struct {
	Status string `json:"status"`
}

func serverStatus(c echo.Context) error { return ok(c, ServerStatus{Status: "ok"}) }

func ok(c echo.Context, reply any) error { return httpio.Reply(c, reply, nil) }

// Time is written as the clients expect, and as null when it is not known.
type Time struct{ time.Time }

const timeLayout = `"2006-01-02 15:04:05 MST"`

func (t Time) MarshalJSON() ([]byte, error) {
	if t.IsZero() || t.Year() < 1 || t.Unix() > httpio.LatestUnixTime {
		return []byte("null"), nil
	}
	return t.UTC().AppendFormat(nil, timeLayout), nil
}

func (t *Time) UnmarshalJSON(data []byte) (err error) {
	if string(data) != "null" {
		t.Time, err = time.Parse(timeLayout, string(data))
	}
	return err
}
