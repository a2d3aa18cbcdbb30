package api

import (
	"time"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/handlers/httpio"
	"sluice/jobs/source"
	"sluice/jobs/source/tableset"
)

// ListedTable is what a load config would do with one of its connector's tables.
type ListedTable struct {
	Name  string             `json:"name"`
	State catalog.TableState `json:"state"`
	// Table is its name in Sluice, if it is chosen.
	Table   string            `json:"table,omitempty"`
	Method  connectors.Method `json:"method,omitempty"`
	Why     string            `json:"why,omitempty"`
	Key     []string          `json:"key,omitempty"`
	Columns []string          `json:"columns,omitempty"`
	Rows    int64             `json:"estimated_rows,omitempty"`
	// Problem says why it cannot be read.
	Problem string `json:"problem,omitempty"`
}

// Listing is the tables behind a load config.
type Listing struct {
	Tables   []ListedTable `json:"tables"`
	Timezone string        `json:"timezone,omitempty"`
}

func (h *Handlers) listTablesOfConfig(c echo.Context, p *httpio.Params) error {
	change := source.Edit{Definition: source.Definition{Config: p.Config()}}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	listing, err := h.Sources.ListTables(ctx, actor, change)
	if err != nil {
		return err
	}
	members, err := h.Sources.ChooseTables(ctx, actor, change, listing)
	reply := Listing{Tables: []ListedTable{}, Timezone: listing.Timezone}
	for _, m := range members {
		way := m.Way()
		table := ListedTable{
			Name: m.Name, State: m.State, Method: way.Method, Why: way.Why, Key: way.Key, Columns: m.Columns, Rows: m.Rows, Problem: m.Unavailable,
		}
		if m.State == tableset.Chosen {
			table.Table = m.Into
		}
		if table.Problem == "" && m.Problem != nil {
			table.Problem = m.Problem.Error()
		}
		reply.Tables = append(reply.Tables, table)
	}
	return httpio.Reply(c, reply, err)
}

// SourceTable is how one table of a saved source stands.
type SourceTable struct {
	Name          string             `json:"name"`
	Table         string             `json:"table,omitempty"`
	Health        source.TableHealth `json:"health"`
	Method        string             `json:"method,omitempty"`
	Why           string             `json:"why,omitempty"`
	Rows          int64              `json:"rows"`
	LastJobID     int64              `json:"last_job_id,omitempty"`
	LastSuccessAt time.Time          `json:"last_success_at,omitzero"`
	Error         string             `json:"error,omitempty"`
}

func (h *Handlers) listSourceTables(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.ByName(ctx, actor, httpio.PathText(c, "name"))
	if err != nil {
		return err
	}
	tables, err := h.Sources.Tables(ctx, actor, saved.ID)
	reply := make([]SourceTable, len(tables))
	for i, t := range tables {
		reply[i] = SourceTable{
			Name: t.Name, Table: t.Table, Health: t.Health(), Method: t.Method, Why: t.Why, Rows: t.Rows,
			LastJobID: t.LastJob.ID, LastSuccessAt: t.LastSuccessAt, Error: t.LastJob.Error,
		}
	}
	return httpio.Reply(c, reply, err)
}

func (h *Handlers) runSourceTables(c echo.Context, p *httpio.Params) error {
	order := source.RunOrder{FromStart: p.Bool("from_start")}
	if p.Has("tables") {
		p.Decode("tables", &order.Tables, "a list of names")
	}
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.ByName(ctx, actor, httpio.PathText(c, "name"))
	if err != nil {
		return err
	}
	job, err := h.Sources.Run(ctx, actor, saved.ID, order)
	return httpio.Reply(c, Issued{JobID: job.ID}, err)
}
