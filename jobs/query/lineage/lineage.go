// Package lineage says what feeds a table and what it feeds: sources, views,
// derived tables, saved queries and the tasks of workflows, as far as the actor may see them.
package lineage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs/health/check"
	"sluice/jobs/query"
	"sluice/jobs/query/derived"
	"sluice/jobs/query/inputs"
	"sluice/jobs/source"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow"
)

type Service struct {
	Catalog   *catalog.Catalog
	Storage   *storage.Storage
	Sources   *source.Service
	Queries   *query.Service
	Derived   *derived.Service
	Checks    *check.Service
	Workflows *workflow.Service
	Clock     clockwork.Clock
}

// Kind is what a node is.
type Kind string

const (
	Source       Kind = "source"
	Table        Kind = "table"
	View         Kind = "view"
	DerivedTable Kind = "derived table"
	SavedQuery   Kind = "saved query"
	Task         Kind = "workflow task"
)

// Key tells nodes apart. A source or a saved query has a Kind and an ID,
// a task has its workflow's ID and its own name too, and all else has only a Place.
type Key struct {
	Kind  Kind
	ID    int64
	Task  string
	Place storage.Place
}

// Node is one thing through which rows flow.
type Node struct {
	Key  Key
	Kind Kind
	Name string
	// Project is set for a task.
	Project string
	// Depth is negative for what feeds the table, and positive for what it feeds.
	Depth  int
	Health Health
}

func (n Node) String() string {
	if n.Key.Kind != "" {
		return fmt.Sprintf("the %s '%s'", n.Kind, n.Name)
	}
	return fmt.Sprintf("the %s %s", n.Kind, n.Name)
}

// Edge says that rows flow from one node to another.
type Edge struct {
	From, To Key
	// Columns are those of From that a query reads.
	Columns []string
}

// Graph is a table with all that feeds it and all that it feeds. The table is its first node.
type Graph struct {
	Nodes []Node
	Edges []Edge
	// SQL is the table's query, as query.VisibleSQL gives it.
	SQL string
}

// flows are all the edges that queries make.
type flows struct {
	edges   []Edge
	defined map[storage.Place]storage.Table
	saved   map[int64]query.Saved
	tasks   map[Key]workflow.Use
}

func tableKey(place storage.Place) Key { return Key{Place: place} }

func (s *Service) flows(ctx context.Context, actor access.Actor) (*flows, error) {
	all := &flows{defined: map[storage.Place]storage.Table{}, saved: map[int64]query.Saved{}, tasks: map[Key]workflow.Use{}}
	names, err := s.Storage.DatabaseNames()
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !actor.Can(access.Read, access.Database(name)) {
			continue
		}
		for _, table := range s.definitions(ctx, name) {
			place := storage.Place{Database: name, Table: table.Name}
			all.defined[place] = table
			all.addReads(actor, name, table.Definition.Inputs, tableKey(place))
		}
	}
	saved, savedErr := s.Queries.List(ctx, actor)
	for _, q := range saved {
		all.saved[q.ID] = q
		s.addQuery(ctx, actor, all, Key{Kind: SavedQuery, ID: q.ID}, q.Order)
	}
	uses, usesErr := s.Workflows.Uses(ctx, actor)
	for _, use := range uses {
		key := Key{Kind: Task, ID: use.Workflow.ID, Task: use.Task}
		all.tasks[key] = use
		if use.Loads.Table != "" {
			all.addWrite(actor, key, use.Loads)
		} else {
			s.addQuery(ctx, actor, all, key, use.Order)
		}
	}
	return all, errors.Join(savedErr, usesErr)
}

func (s *Service) addQuery(ctx context.Context, actor access.Actor, all *flows, key Key, order query.Order) {
	flow, _ := s.Queries.Flow(ctx, actor, order) // one with a mistake still shows as far as it is understood
	all.addReads(actor, order.Database, flow.Inputs, key)
	for _, output := range inputs.Places(order.Database, flow.Outputs) {
		all.addWrite(actor, key, output)
	}
}

func (f *flows) addWrite(actor access.Actor, writer Key, output storage.Place) {
	if actor.Can(access.Read, access.Database(output.Database)) {
		f.add(Edge{From: writer, To: tableKey(output)})
	}
}

// definitions is empty for a database that cannot be opened, whose own page says why.
func (s *Service) definitions(ctx context.Context, database string) []storage.Table {
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return nil
	}
	defined, _ := db.Definitions(ctx)
	return defined
}

func (f *flows) addReads(actor access.Actor, home string, read []storage.Input, reader Key) {
	for _, input := range inputs.Direct(read) {
		place := input.Place(home)
		if actor.Can(access.Read, access.Database(place.Database)) {
			f.add(Edge{From: tableKey(place), To: reader, Columns: input.Columns})
		}
	}
}

func (f *flows) add(edge Edge) {
	i := slices.IndexFunc(f.edges, func(e Edge) bool { return e.From == edge.From && e.To == edge.To })
	if i < 0 {
		f.edges = append(f.edges, edge)
		return
	}
	f.edges[i].Columns = slices.Concat(f.edges[i].Columns, edge.Columns)
}

func (f *flows) node(key Key) Node {
	if key.Kind == SavedQuery {
		return Node{Key: key, Kind: SavedQuery, Name: f.saved[key.ID].Name}
	}
	if use, isTask := f.tasks[key]; isTask {
		return Node{Key: key, Kind: Task, Name: use.Project + "/" + strings.TrimPrefix(use.Task, "+"), Project: use.Project}
	}
	node := Node{Key: key, Kind: Table, Name: key.Place.String()}
	if table := f.defined[key.Place]; table.IsView() {
		node.Kind = View
	} else if table.IsDerived() {
		node.Kind = DerivedTable
	}
	return node
}

// Of returns a table's lineage, with each node's health.
func (s *Service) Of(ctx context.Context, actor access.Actor, place storage.Place) (Graph, error) {
	if err := actor.May(access.Read, access.Database(place.Database)); err != nil {
		return Graph{}, err
	}
	table, err := s.Storage.Table(ctx, place)
	if err != nil {
		return Graph{}, err
	}
	all, err := s.flows(ctx, actor)
	if err != nil {
		return Graph{}, err
	}
	graph := Graph{Nodes: []Node{all.node(tableKey(place))}, SQL: query.VisibleSQL(actor, place.Database, table)}
	graph.spread(all, tableKey(place), -1, nil)
	graph.spread(all, tableKey(place), +1, nil)
	if err := s.addSources(ctx, actor, &graph); err != nil {
		return Graph{}, err
	}
	for _, edge := range all.edges {
		if graph.Index(edge.From) >= 0 && graph.Index(edge.To) >= 0 {
			graph.Edges = append(graph.Edges, edge)
		}
	}
	return graph, s.addHealth(ctx, actor, &graph, all)
}

// Index returns where a node is among the Nodes, or -1.
func (g *Graph) Index(key Key) int {
	return slices.IndexFunc(g.Nodes, func(node Node) bool { return node.Key == key })
}

// spread adds what lies beyond a node, against the flow or with it. Each stands
// at the end of its longest path from the table, so that all edges point one way.
func (g *Graph) spread(all *flows, from Key, direction int, path []Key) {
	path = append(slices.Clip(path), from)
	depth := direction * len(path)
	for _, edge := range all.edges {
		near, far := edge.From, edge.To
		if direction < 0 {
			near, far = far, near
		}
		if near != from || slices.Contains(path, far) {
			continue
		}
		i := g.Index(far)
		if i < 0 {
			i, g.Nodes = len(g.Nodes), append(g.Nodes, all.node(far))
		}
		if known := g.Nodes[i].Depth * direction; known >= 0 && known < len(path) {
			g.Nodes[i].Depth = depth
			g.spread(all, far, direction, path)
		}
	}
}

func (s *Service) addSources(ctx context.Context, actor access.Actor, graph *Graph) error {
	for _, node := range slices.Clone(graph.Nodes) {
		if node.Kind != Table || node.Depth > 0 {
			continue
		}
		labels, err := s.Sources.Labels(ctx, actor, catalog.SourceFilter{Database: node.Key.Place.Database, Table: node.Key.Place.Table})
		if err != nil {
			return err
		}
		for _, label := range labels {
			key := Key{Kind: Source, ID: label.ID}
			i := graph.Index(key)
			if i < 0 {
				i, graph.Nodes = len(graph.Nodes), append(graph.Nodes, Node{Key: key, Kind: Source, Name: label.Name})
			}
			graph.Nodes[i].Depth = min(graph.Nodes[i].Depth, node.Depth-1)
			graph.Edges = append(graph.Edges, Edge{From: key, To: node.Key})
		}
	}
	return nil
}
