package workbench

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/labstack/echo/v4"

	"sluice/db/storage"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/query/derived"
	"sluice/jobs/query/lineage"
	"sluice/views/kit"
	"sluice/views/pages"
	"sluice/views/pages/queries"
	"sluice/views/pages/workbench"
	"sluice/views/pages/workflows"
)

var healthTones = map[string]kit.Tone{
	string(lineage.Healthy): kit.Success, string(derived.Fresh): kit.Success,
	string(derived.Behind): kit.Info, string(derived.Rebuilding): kit.Info,
	string(lineage.Stale): kit.Warning, string(lineage.FailsCheck): kit.Warning,
	string(lineage.Failing): kit.Error, string(lineage.Missing): kit.Error, string(lineage.Broken): kit.Error,
}

func toneOf(health string) kit.Tone { return cmp.Or(healthTones[health], kit.Neutral) }

func storedPlace(at workbench.Place) storage.Place {
	return storage.Place{Database: at.Database, Table: at.Name}
}

// addStates says how the views and derived tables among some tables stand.
func (h *Handlers) addStates(c echo.Context, tables []workbench.Table) error {
	if !slices.ContainsFunc(tables, workbench.Table.Defined) {
		return nil
	}
	ctx, actor := httpio.Caller(c)
	stateOf, err := h.Derived.StatesFor(ctx, actor)
	if err != nil {
		return err
	}
	for i := range tables {
		table := &tables[i]
		if !table.Defined() {
			continue
		}
		state := stateOf(storedPlace(table.Place))
		table.Health, table.Tone, table.Problem = string(state.Freshness), toneOf(string(state.Freshness)), state.Problem()
		table.ProblemJobID = state.Job.ID
	}
	return nil
}

// breaks names what reads the request's table or database, or one column.
func (h *Handlers) breaks(c echo.Context, column string) ([]string, error) {
	ctx, actor := httpio.Caller(c)
	return h.Lineage.Breaks(ctx, actor, storedPlace(placeOf(c)), column)
}

func (h *Handlers) showLineage(c echo.Context) error {
	shown, err := h.table(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	graph, err := h.Lineage.Of(ctx, actor, storedPlace(shown.Place))
	if err != nil {
		return err
	}
	page := workbench.Lineage{Table: shown, SQL: graph.SQL, Settling: shown.Tone == kit.Info}
	for _, node := range graph.Nodes {
		box := boxOf(node, shown.Database)
		page.Nodes = append(page.Nodes, box)
		page.Settling = page.Settling || box.Tone == kit.Info
	}
	for _, edge := range graph.Edges {
		page.Edges = append(page.Edges, workbench.LineageEdge{From: graph.Index(edge.From), To: graph.Index(edge.To)})
	}
	return respond.Page(c, workbench.LineagePage(page))
}

func boxOf(node lineage.Node, home string) workbench.LineageNode {
	box := workbench.LineageNode{Name: node.Name, Kind: string(node.Kind), Health: string(node.Health), Tone: toneOf(string(node.Health)), Depth: node.Depth}
	place := node.Key.Place
	if place.Database == home {
		box.Name = place.Table
	}
	switch {
	case node.Kind == lineage.Source:
		box.Href = pages.SourcePath(node.Key.ID)
	case node.Kind == lineage.SavedQuery:
		box.Href = queries.Path(node.Key.ID)
	case node.Kind == lineage.Task:
		box.Href = workflows.ProjectPath(node.Project)
	case node.Health != lineage.Missing:
		box.Href = pages.TablePath(place.Database, place.Table) + "/lineage"
	}
	return box
}

func (h *Handlers) rebuild(c echo.Context) error {
	ctx, actor := httpio.Caller(c)
	at := placeOf(c)
	job, err := h.Derived.Rebuild(ctx, actor, storedPlace(at))
	return respond.Done(c, at.Path("/lineage"), fmt.Sprintf("The rebuild is job %d.", job.ID), err)
}
