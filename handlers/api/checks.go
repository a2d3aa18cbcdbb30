package api

import (
	"encoding/json"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/health/check"
)

// Checks serves what must hold for tables.
type Checks struct{ Checks *check.Service }

// Register adds the routes.
func (h *Checks) Register(api *route.Group) {
	api.GET("/checks", httpio.WithParams(h.list), route.Viewer)
	api.POST("/checks/run", httpio.WithParams(h.run), route.Editor.Run("run checks").With("database", "table"))
	api.DELETE("/checks/:id", h.delete, route.Editor.Change("delete the check {name}").NamedBy(h.Checks.NameOf))
	api.POST("/tables/:database/:table/checks", httpio.WithParams(h.add),
		route.Editor.Change("add a check to {database}.{table}").With("kind", "columns", "warn"))
}

// Check is a check and its last result.
type Check struct {
	ID       int64  `json:"id"`
	Database string `json:"database"`
	Table    string `json:"table"`
	catalog.CheckDefinition
	Description string              `json:"description"`
	Status      catalog.CheckStatus `json:"status"`
	// Outdated says that the table has changed since, in a way that the check has yet to look at.
	Outdated     bool      `json:"outdated,omitempty"`
	Problem      string    `json:"problem,omitempty"`
	CheckedAt    time.Time `json:"checked_at,omitzero"`
	StoppedJobID int64     `json:"stopped_job_id,omitempty"`
	// RowColumns and Rows are the first rows that fail it, in the reply to a run.
	RowColumns []string            `json:"row_columns,omitempty"`
	Rows       [][]json.RawMessage `json:"rows,omitempty"`
}

// CheckList is the reply to a listing or a run.
type CheckList struct {
	Checks []Check `json:"checks"`
}

func checkOf(o check.Outcome) Check {
	shown := Check{
		ID: o.ID, Database: o.Database, Table: o.Table, CheckDefinition: o.CheckDefinition, Description: check.Describe(o.CheckDefinition),
		Status: o.Status, Problem: o.Problem, CheckedAt: o.CheckedAt, StoppedJobID: o.StoppedJobID, RowColumns: record.ColumnNames(o.Rows.Columns),
	}
	for _, row := range o.Rows.Rows {
		values := make([]json.RawMessage, len(row))
		for i, value := range row {
			values[i] = value.JSON()
		}
		shown.Rows = append(shown.Rows, values)
	}
	return shown
}

func (h *Checks) list(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	checks, err := h.Checks.List(ctx, actor, p.String("database"), p.String("table"))
	if err != nil {
		return err
	}
	reply := CheckList{Checks: make([]Check, len(checks))}
	for i, stored := range checks {
		reply.Checks[i] = checkOf(check.Outcome{Check: stored})
		reply.Checks[i].Outdated, err = h.Checks.Outdated(ctx, stored)
		if err != nil {
			return err
		}
	}
	return httpio.Reply(c, reply, nil)
}

func (h *Checks) run(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	outcomes, err := h.Checks.Run(ctx, actor, p.String("database"), p.String("table"))
	reply := CheckList{Checks: make([]Check, len(outcomes))}
	for i, outcome := range outcomes {
		reply.Checks[i] = checkOf(outcome)
	}
	return httpio.Reply(c, reply, err)
}

func (h *Checks) add(c echo.Context, p *httpio.Params) error {
	d := check.Definition{
		Kind: catalog.CheckKind(p.String("kind")), References: p.String("references"), Within: p.String("within"), SQL: p.String("sql"), Warn: p.Bool("warn"),
	}
	p.Decode("columns", &d.Columns, "a list of names")
	p.Decode("values", &d.Values, "a list of texts")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	outcome, err := h.Checks.Add(ctx, actor, c.Param("database"), c.Param("table"), d)
	return httpio.Reply(c, checkOf(outcome), err)
}

func (h *Checks) delete(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Checks.Delete(ctx, actor, httpio.PathID(c, "id")))
}
