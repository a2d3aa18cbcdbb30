package catalog

import (
	"context"
	"slices"
)

// ChartKind is how a result is drawn.
type ChartKind string

const (
	LineChart   ChartKind = "line"
	BarChart    ChartKind = "bars"
	NumberChart ChartKind = "number"
)

// Chart is what a saved query keeps of one. The zero Chart is none.
type Chart struct {
	Kind ChartKind `json:"kind" yaml:"kind"`
	// Pinned shows it on the page of the query's database.
	Pinned bool `json:"pinned,omitempty" yaml:"pinned,omitempty"`
}

func (c *Chart) columns() columns { return columns{{"kind", &c.Kind}, {"pinned", &c.Pinned}} }

// PinnedChart is a chart with its query.
type PinnedChart struct {
	QueryID int64
	Name    string
	Chart
}

func (p *PinnedChart) columns() columns {
	return slices.Concat(columns{{"query_id", &p.QueryID}, {"name", &p.Name}}, p.Chart.columns())
}

func (c *Catalog) Chart(ctx context.Context, queryID int64) (Chart, error) {
	found, err := list[Chart](ctx, c.reads, "charts WHERE query_id = ?", queryID)
	if len(found) == 0 {
		return Chart{}, err
	}
	return found[0], err
}

func (c *Catalog) SetChart(ctx context.Context, queryID int64, chart Chart) error {
	if chart.Kind == "" {
		return c.exec(ctx, "DELETE FROM charts WHERE query_id = ?", queryID)
	}
	return c.replace(ctx, "charts", append(chart.columns(), column{"query_id", queryID}))
}

// PinnedCharts returns those of a database, in the order in which their queries were made.
func (c *Catalog) PinnedCharts(ctx context.Context, database string) ([]PinnedChart, error) {
	return list[PinnedChart](ctx, c.reads, "charts JOIN saved_queries ON id = query_id WHERE pinned AND database = ? ORDER BY id", database)
}
