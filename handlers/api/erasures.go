package api

import (
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/person"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/table/erase"
)

// Erasures erases people. Even a search is a POST, which keeps its values out of addresses and their logs.
type Erasures struct {
	Erase *erase.Service
}

// Register adds the routes.
func (h *Erasures) Register(api *route.Group) {
	api.POST("/erasures", httpio.WithParams(h.eraseEverywhere), route.Editor.Change("erase a person"))
	api.POST("/tables/:database/:table/erase", httpio.WithParams(h.eraseInTable), route.Editor.Change("erase rows of {database}.{table} by {column}"))
	api.POST("/erasures/search", httpio.WithParams(h.list), route.Admin.Query("list the requests to erase a person"))
	api.POST("/erasures/:id/lift", h.lift, route.Admin.Change("lift the erasure request {id}"))
}

func (h *Erasures) eraseEverywhere(c echo.Context, p *httpio.Params) error {
	var texts []string
	p.Decode("identifiers", &texts, "a list of texts")
	identifiers := make([]person.Identifier, len(texts))
	for i, text := range texts {
		identifiers[i] = person.Parse(text)
	}
	return h.erase(c, p, identifiers, "search for a person to erase")
}

func (h *Erasures) eraseInTable(c echo.Context, p *httpio.Params) error {
	scope := person.Scope{Database: c.Param("database"), Table: c.Param("table"), Column: strings.ToLower(p.String("column"))}
	identifier := person.Identifier{Scope: scope, Value: p.String("value")}
	return h.erase(c, p, []person.Identifier{identifier}, "count the rows of {database}.{table} that match by {column}")
}

// erase only searches, unless it is confirmed. searching is what the audit log then says.
func (h *Erasures) erase(c echo.Context, p *httpio.Params, identifiers []person.Identifier, searching string) error {
	act := h.Erase.Erase
	if !p.Bool("confirm") {
		act = h.Erase.Find
		route.LogAs(c, catalog.AuditQuery, searching)
	}
	order := erase.Order{Identifiers: identifiers, Redact: p.Bool("redact")}
	p.Decode("blank", &order.Blank, "a list of columns")
	if err := p.Err(); err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	report, err := act(ctx, actor, order)
	return httpio.Reply(c, report, err)
}

func (h *Erasures) list(c echo.Context, p *httpio.Params) error {
	ctx, actor := httpio.Caller(c)
	requests, err := h.Erase.Requests(ctx, actor, p.String("identifier"))
	return httpio.Reply(c, requests, err)
}

func (h *Erasures) lift(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	return done(c, h.Erase.Lift(ctx, actor, httpio.PathID(c, "id")))
}
