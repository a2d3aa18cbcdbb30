// Package download serves files at the same addresses in the console and under /api.
package download

import (
	"cmp"
	"io"
	"strconv"

	"github.com/labstack/echo/v4"

	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/export/download"
	"sluice/jobs/export/encode"
	"sluice/jobs/table"
)

type Handlers struct {
	Downloads *download.Service
	// ForSpreadsheets is set where people, not programs, will open the files.
	ForSpreadsheets bool
}

// Register adds the routes.
func (h *Handlers) Register(group *route.Group) {
	// No table can be named "-".
	group.GET("/databases/:database/-/export", h.sendDatabase, route.Viewer.Export("download the database {database}"))
	group.GET("/databases/:database/:table/export", h.sendTable, route.Viewer.Export("download the table {database}.{table}"))
	group.GET("/jobs/:job/export", h.sendResult, route.Viewer.Export("download the result of job {job}"))
}

func (h *Handlers) sendDatabase(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return h.Downloads.Database(ctx, actor, c.Param("database"), receiver(c))
}

func (h *Handlers) sendTable(c echo.Context) error {
	view, err := table.ParseView(c.QueryParams())
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	return h.Downloads.Table(ctx, actor, c.Param("database"), c.Param("table"), view, h.request(c), receiver(c))
}

func (h *Handlers) sendResult(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return h.Downloads.Result(ctx, actor, httpio.PathID(c, "job"), h.request(c), receiver(c))
}

func (h *Handlers) request(c echo.Context) download.Request {
	return download.Request{Format: cmp.Or(encode.Format(c.QueryParam("format")), encode.CSV), ForSpreadsheets: h.ForSpreadsheets}
}

// receiver relies on the router, which drops the connection if an error follows the first byte.
func receiver(c echo.Context) download.Receiver {
	return func(name, contentType string, size int64) (io.Writer, func()) {
		respond.Download(c, name, contentType)
		if size > 0 {
			c.Response().Header().Set(echo.HeaderContentLength, strconv.FormatInt(size, 10))
		}
		return httpio.Body(c)
	}
}
