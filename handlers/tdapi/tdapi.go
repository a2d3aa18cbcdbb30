// Package tdapi serves Treasure Data's REST API v3. Its Go client refuses keys
// that it does not know, so replies here hold exactly the documented ones;
// Sluice's own additions are in package api.
package tdapi

import (
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/export/delivery"
	"sluice/jobs/export/destination"
	"sluice/jobs/history"
	"sluice/jobs/query"
	"sluice/jobs/source"
	"sluice/jobs/source/runner"
	"sluice/jobs/table"
	"sluice/jobs/team"
	"sluice/jobs/team/access"
)

// Prefix starts every route.
const Prefix = "/v3"

type Handlers struct {
	History      *history.Service
	Destinations *destination.Service
	Deliveries   *delivery.Service
	Queries      *query.Service
	Sources      *source.Service
	Tables       *table.Service
	Runner       *runner.Service
	Team         *team.Service
	Clock        clockwork.Clock
}

// Mount adds the one public route, and returns the group for those that need a key.
func Mount(router *route.Router, accounts *access.Accounts) *route.Group {
	router.Group(route.API, Prefix).GET("/system/server_status", serverStatus, route.Anyone)
	return router.Group(route.API, Prefix, httpio.RequireKey(accounts))
}

// Register adds the routes.
func (h *Handlers) Register(v3 *route.Group) {
	v3.NotFound(unknownRoute)
	v3.GET("/account/show", h.showAccount, route.Viewer)
	v3.GET("/user/list", h.listUsers, route.Admin)

	v3.GET("/database/list", h.listDatabases, route.Viewer.OrImportKey())
	v3.GET("/database/show/:database", h.showDatabase, route.Viewer.OrImportKey())
	v3.POST("/database/create/:database", h.createDatabase, route.Editor.OrImportKey().Change("create the database {database}"))
	v3.POST("/database/delete/:database", h.deleteDatabase, route.Editor.Change("delete the database {database}"))

	v3.GET("/table/list/:database", h.listTables, route.Viewer.OrImportKey())
	v3.GET("/table/show/:database/:table", h.showTable, route.Viewer.OrImportKey())
	v3.POST("/table/create/:database/:table/:type", httpio.WithParams(h.createTable),
		route.Editor.OrImportKey().Change("create the table {database}.{table}"))
	v3.POST("/table/delete/:database/:table", h.deleteTable, route.Editor.Change("delete the table {database}.{table}"))
	v3.POST("/table/swap/:database/:table/:other", h.swapTables, route.Editor.Change("swap the table {database}.{table} with {other}"))
	v3.POST("/table/rename/:database/:table/:other", httpio.WithParams(h.renameTable),
		route.Editor.Change("rename the table {database}.{table} to {other}").With("overwrite"))
	v3.POST("/table/change_database/:database/:table", httpio.WithParams(h.moveTable),
		route.Editor.Change("move the table {database}.{table} to the database {dest_database_name}"))
	v3.POST("/table/update/:database/:table", httpio.WithParams(h.updateTable),
		route.Editor.Change("change the settings of the table {database}.{table}"))
	v3.POST("/table/update-schema/:database/:table", h.updateSchema, route.Editor.Change("change the columns of {database}.{table}"))
	v3.POST("/table/append-schema/:database/:table", h.appendSchema, route.Editor.OrImportKey().Change("add columns to {database}.{table}"))
	tail := route.Viewer.Export("read the last rows of {database}.{table}")
	v3.GET("/table/tail/:database/:table", httpio.WithParams(h.tailTable), tail)
	v3.POST("/table/tail/:database/:table", httpio.WithParams(h.tailTable), tail)

	v3.POST("/job/issue/bulkload/:database", httpio.WithParams(h.issueLoad), route.Editor.Run("start a load into {database}.{table}"))
	v3.POST("/job/issue/:engine/:database", httpio.WithParams(h.issueQuery), route.Viewer.Query("run a query in {database}").With("query"))
	v3.GET("/job/list", httpio.WithParams(h.listJobs), route.Viewer)
	v3.GET("/job/show/:job", h.showJob, route.Viewer.OrImportKey())
	v3.GET("/job/status/:job", h.jobStatus, route.Viewer.OrImportKey())
	v3.GET("/job/status_by_domain_key/:key", h.jobStatusByDomainKey, route.Viewer)
	v3.POST("/job/kill/:job", h.killJob, route.Viewer.Change("cancel job {job}"))
	v3.POST("/job/result_export/:job", httpio.WithParams(h.exportResult), route.Editor.Run("start an export of the result of job {job}"))
	v3.GET("/job/result/:job", h.jobResult, route.Viewer.Export("download the result of job {job}"))

	v3.GET("/schedule/list", h.listSchedules, route.Viewer)
	v3.POST("/schedule/create/:schedule", httpio.WithParams(h.createSchedule),
		route.Editor.Change("create the saved query {schedule}").With("database", "cron", "query"))
	v3.POST("/schedule/update/:schedule", httpio.WithParams(h.updateSchedule),
		route.Editor.Change("save the query {schedule}").With("name", "database", "cron", "query"))
	v3.POST("/schedule/delete/:schedule", h.deleteSchedule, route.Editor.Change("delete the saved query {schedule}"))
	v3.GET("/schedule/history/:schedule", httpio.WithParams(h.scheduleHistory), route.Viewer)
	v3.POST("/schedule/run/:schedule/:time", httpio.WithParams(h.runSchedule),
		route.Editor.Run("run the saved query {schedule}").With("num"))

	v3.POST("/bulk_loads/guess", httpio.WithParams(h.guess), route.Editor.Run("guess the settings of a load"))
	v3.POST("/bulk_loads/preview", httpio.WithParams(h.preview), route.Editor.Run("preview a load"))
	v3.GET("/result/list", h.listResultURLs, route.Viewer)
	v3.POST("/result/create/:name", httpio.WithParams(h.createResultURL), route.Editor.Change("create the result URL {name}"))
	v3.POST("/result/delete/:name", h.deleteResultURL, route.Editor.Change("delete the result URL {name}"))

	v3.GET("/bulk_loads", h.listConnectors, route.Viewer)
	v3.POST("/bulk_loads", httpio.WithParams(h.createConnector),
		route.Editor.Change("create the source {name}").With("database", "table", "cron"))
	v3.GET("/bulk_loads/:name", h.showConnector, route.Viewer)
	v3.PUT("/bulk_loads/:name", httpio.WithParams(h.updateConnector),
		route.Editor.Change("save the source {name}").With("database", "table", "cron"))
	v3.DELETE("/bulk_loads/:name", h.deleteConnector, route.Editor.Change("delete the source {name}"))
	v3.GET("/bulk_loads/:name/jobs", h.connectorHistory, route.Viewer)
	v3.POST("/bulk_loads/:name/jobs", httpio.WithParams(h.runConnector), route.Editor.Run("run the source {name}"))
}

func unknownRoute(c echo.Context) error {
	return fault.New(fault.NotFound, "Sluice does not serve %s %s; docs/reference/routes.md lists its routes", c.Request().Method, c.Request().URL.Path)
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
