// Package api serves what Sluice adds to Treasure Data's API.
package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/db/record"
	"sluice/handlers/wire"
	"sluice/jobs/access"
	"sluice/jobs/history"
	"sluice/jobs/source"
	"sluice/jobs/spool"
	"sluice/jobs/table"
	"sluice/jobs/transfer"
)

// Prefix starts every route.
const Prefix = "/api"

type Handlers struct {
	Accounts  *access.Accounts
	History   *history.Service
	Sources   *source.Service
	Tables    *table.Service
	Transfers *transfer.Service
	Uploads   *spool.Uploads
}

// Register adds the routes.
func (h *Handlers) Register(e *echo.Echo) {
	api := e.Group(Prefix, wire.RequireKey(h.Accounts))
	api.POST("/keys", h.createKey)
	api.POST("/uploads", wire.ReceiveUpload(h.Uploads))
	api.POST("/loads", h.issueLoad)
	api.POST("/previews", h.issuePreview)
	api.GET("/previews/:job", h.showPreview)

	api.GET("/jobs/:job", h.followJob)
	api.GET("/jobs/:job/rejects", h.jobRejects)

	api.POST("/sources/:name/pause", h.pauseSource(true))
	api.POST("/sources/:name/resume", h.pauseSource(false))
	api.POST("/sources/:name/backfill", h.backfillSource)

	api.POST("/tables/:database/:table/retype", h.retypeColumn)
}

// Key is a new API key. It is never sent again.
type Key struct {
	Key string `json:"key"`
}

func (h *Handlers) createKey(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	key, err := h.Accounts.CreateKey(ctx, actor, p.String("name"))
	return reply(c, Key{Key: key}, err)
}

func (h *Handlers) retypeColumn(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	return done(c, h.Tables.Retype(ctx, actor, c.Param("database"), c.Param("table"), p.String("column"), record.Type(p.String("type"))))
}

func reply(c echo.Context, body any, err error) error {
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, body)
}

// done answers a call that has nothing to say.
func done(c echo.Context, err error) error { return reply(c, struct{}{}, err) }
