package workbench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/person"
	"sluice/db/record"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/table/erase"
	"sluice/views/pages/workbench"
)

// registerErasing makes even a search a POST, which keeps its values out of addresses and their logs.
func (h *Handlers) registerErasing(signedIn *route.Group) {
	signedIn.GET(workbench.ErasePath, h.startErasing, route.Editor)
	signedIn.POST(workbench.ErasePath, h.erase, route.Editor.Change("erase a person"))
	signedIn.GET("/databases/:db/:table/erase", h.startErasing, route.Editor)
	signedIn.POST("/databases/:db/:table/erase", h.erase, route.Editor.Change("erase rows of {db}.{table} by {column}"))
	signedIn.GET(workbench.ErasuresPath, h.listErasures, route.Admin)
	signedIn.POST(workbench.ErasuresPath, h.listErasures, route.Admin.Query("search the requests to erase a person"))
	signedIn.POST(workbench.ErasuresPath+"/:id/lift", h.liftErasure, route.Admin.Change("lift the erasure request {id}"))
}

// erasing describes where the request's erasure looks: everywhere, or in one table, which may be deleted.
func (h *Handlers) erasing(c echo.Context) (workbench.Erasing, error) {
	page := workbench.Erasing{Place: placeOf(c)}
	if page.Name == "" {
		return page, nil
	}
	ctx, actor := httpio.Caller(c)
	table, err := h.Tables.Table(ctx, actor, page.Database, page.Name)
	if fault.KindOf(err) != fault.NotFound {
		page.Columns = record.ColumnNames(table.Columns)
		return page, err
	}
	deleted, lookup := h.Undo.Deleted(ctx, actor, page.Database)
	for _, table := range deleted {
		if table.Table == page.Name {
			return page, lookup
		}
	}
	return page, err
}

func (h *Handlers) startErasing(c echo.Context) error {
	page, err := h.erasing(c)
	if err != nil {
		return err
	}
	return respond.Page(c, workbench.Erase(page))
}

// erase searches, and once confirmed removes.
func (h *Handlers) erase(c echo.Context) error {
	page, err := h.erasing(c)
	if err != nil {
		return err
	}
	order := erase.Order{Redact: c.FormValue("redact") != "", Blank: c.Request().Form["blank"]}
	searching := "search for a person to erase"
	if page.Name == "" {
		for line := range strings.Lines(c.FormValue("value")) {
			if strings.TrimSpace(line) != "" {
				order.Identifiers = append(order.Identifiers, person.Parse(line))
			}
		}
	} else {
		scope := person.Scope{Database: page.Database, Table: page.Name, Column: c.FormValue("column")}
		order.Identifiers = []person.Identifier{{Scope: scope, Value: c.FormValue("value")}}
		searching = "count the rows of {db}.{table} that match by {column}"
	}
	act := h.Erase.Erase
	if c.FormValue("confirmed") == "" {
		act = h.Erase.Find
		route.LogAs(c, catalog.AuditQuery, searching)
	}
	ctx, actor := httpio.Caller(c)
	report, err := act(ctx, actor, order)
	sent := refuse(c, "value", err)
	page.Form = sent.Form
	if err == nil {
		page.Found = erasureOf(report)
	}
	return sent.show(c, workbench.Erase(page))
}

func erasureOf(r erase.Report) *workbench.Erasure {
	shown := &workbench.Erasure{
		Done: r.Request != 0, Redact: r.Redact, Who: r.Who(), Summary: r.Summary(), Question: r.Question(), Consequence: r.Consequence(),
		Rows: r.Rows, EndsUndo: r.EndsUndo, Elsewhere: r.Elsewhere,
	}
	for _, table := range r.Tables {
		shown.Tables = append(shown.Tables, workbench.Sighting{
			Place:   workbench.Place{Database: table.Database, Name: table.Table},
			Deleted: table.Deleted, Columns: table.Columns, RowCount: table.Rows, KeptRows: table.KeptRows,
		})
		for _, column := range table.AllColumns {
			if column != record.TimeColumn && !slices.Contains(shown.Blankable, column) {
				shown.Blankable = append(shown.Blankable, column)
			}
		}
	}
	return shown
}

func (h *Handlers) listErasures(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	page := workbench.ErasureList{Sought: strings.TrimSpace(c.Request().PostFormValue("value"))}
	requests, err := h.Erase.Requests(ctx, actor, page.Sought)
	if err != nil {
		return err
	}
	page.Total = len(requests)
	for _, r := range requests[:min(len(requests), workbench.MostErasures)] {
		page.Requests = append(page.Requests, workbench.ErasureRequest{
			ID: r.ID, AskedBy: r.AskedBy, AskedAt: r.AskedAt, Scopes: r.Scopes, Redact: r.Redact, Tables: r.Tables, Rows: r.Rows,
			Lifted: r.State == erase.Lifted, Unfinished: r.State == erase.Unfinished,
		})
	}
	return respond.Page(c, workbench.Erasures(page))
}

func (h *Handlers) liftErasure(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	id := httpio.PathID(c, "id")
	return respond.Done(c, workbench.ErasuresPath, fmt.Sprintf("Request %d is lifted. Later loads can bring the person again.", id), h.Erase.Lift(ctx, actor, id))
}
