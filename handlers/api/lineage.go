package api

import (
	"github.com/labstack/echo/v4"

	"sluice/db/storage"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/query/lineage"
)

// Lineages serves what feeds a table and what it feeds.
type Lineages struct{ Lineage *lineage.Service }

// Register adds the routes.
func (h *Lineages) Register(api *route.Group) {
	api.GET("/tables/:database/:table/lineage", h.show, route.Viewer)
	api.GET("/tables/:database/:table/breaks", h.breaks, route.Viewer)
}

// Lineage has the table itself as its first node.
type Lineage struct {
	SQL   string        `json:"sql,omitempty"`
	Nodes []LineageNode `json:"nodes"`
}

// LineageNode is a source, a table, a view, a derived table, a saved query or a workflow's task.
type LineageNode struct {
	Name   string         `json:"name"`
	Kind   lineage.Kind   `json:"kind"`
	Depth  int            `json:"depth"`
	Health lineage.Health `json:"health"`
	// FedBy has the indexes of other nodes.
	FedBy []int `json:"fed_by"`
}

func placeOf(c echo.Context) storage.Place {
	return storage.Place{Database: c.Param("database"), Table: c.Param("table")}
}

func (h *Lineages) show(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	graph, err := h.Lineage.Of(ctx, actor, placeOf(c))
	reply := Lineage{SQL: graph.SQL}
	for _, node := range graph.Nodes {
		reply.Nodes = append(reply.Nodes, LineageNode{Name: node.Name, Kind: node.Kind, Depth: node.Depth, Health: node.Health, FedBy: []int{}})
	}
	for _, edge := range graph.Edges {
		to := &reply.Nodes[graph.Index(edge.To)]
		to.FedBy = append(to.FedBy, graph.Index(edge.From))
	}
	return httpio.Reply(c, reply, err)
}

func (h *Lineages) breaks(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	names, err := h.Lineage.Breaks(ctx, actor, placeOf(c), c.QueryParam("column"))
	return httpio.Reply(c, names, err)
}
