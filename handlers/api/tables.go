package api

import (
	"github.com/labstack/echo/v4"

	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/table"
	"sluice/jobs/table/undo"
)

// Tables serves tables' columns, and changes to tables.
type Tables struct {
	Tables *table.Service
	Undo   *undo.Service
}

// Register adds the routes.
func (h *Tables) Register(api *route.Group) {
	api.GET("/tables/:database/:table/columns", h.listColumns, route.Viewer.OrImportKey())
	api.POST("/tables/:database/:table/retype", httpio.WithParams(h.retypeColumn),
		route.Editor.Change("change the type of the column {database}.{table}.{column} to {type}"))
	api.POST("/tables/:database/:table/restore", httpio.WithParams(h.restoreTable),
		route.Editor.Undo("restore the table {database}.{table}").With("as"))
	api.POST("/jobs/:job/undo", h.undoJob, route.Editor.Undo("undo job {job}"))
}

// Column has a column's true name and type, which /v3 cannot always show.
type Column struct {
	Name string      `json:"name"`
	Type record.Type `json:"type,omitempty"`
	// Unit is the currency or percent sign that the numbers came with.
	Unit string `json:"unit,omitempty"`
}

func (h *Tables) listColumns(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	table, err := h.Tables.Table(ctx, actor, c.Param("database"), c.Param("table"))
	columns := make([]Column, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = Column{Name: column.Name, Type: column.Type, Unit: column.Unit}
	}
	return httpio.Reply(c, columns, err)
}

func (h *Tables) retypeColumn(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Tables.Retype(ctx, actor, c.Param("database"), c.Param("table"), p.String("column"), record.Type(p.String("type"))))
}

// Undone is the reply to an undo or a restore.
type Undone struct {
	Database string `json:"database"`
	Table    string `json:"table"`
	Rows     int64  `json:"rows"`
	Paused   string `json:"paused_source,omitempty"`
	Summary  string `json:"summary"`
}

func undone(r undo.Result) Undone {
	return Undone{Database: r.Database, Table: r.Table, Rows: r.Rows, Paused: r.Pauses.Name, Summary: r.Summary()}
}

func (h *Tables) undoJob(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	change, err := h.Undo.ChangeOf(ctx, actor, httpio.PathID(c, "job"))
	if err != nil {
		return err
	}
	result, err := h.Undo.Undo(ctx, actor, change, "")
	return httpio.Reply(c, undone(result), err)
}

func (h *Tables) restoreTable(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	result, err := h.Undo.Restore(ctx, actor, c.Param("database"), c.Param("table"), p.String("as"))
	return httpio.Reply(c, undone(result), err)
}
