package api

import (
	"github.com/labstack/echo/v4"

	"sluice/db/record"
	"sluice/handlers/wire"
	"sluice/jobs/table"
)

// Tables serves changes to tables.
type Tables struct {
	Tables *table.Service
}

// Register adds the routes.
func (h *Tables) Register(api *echo.Group) {
	api.POST("/tables/:database/:table/retype", h.retypeColumn)
}

func (h *Tables) retypeColumn(c echo.Context) error {
	p, err := wire.ReadParams(c)
	if err != nil {
		return err
	}
	ctx, actor := wire.Caller(c)
	return done(c, h.Tables.Retype(ctx, actor, c.Param("database"), c.Param("table"), p.String("column"), record.Type(p.String("type"))))
}
