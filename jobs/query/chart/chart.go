// Package chart keeps the charts of saved queries, and reads the rows that they draw.
package chart

import (
	"context"
	"errors"
	"slices"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/db/storage/value"
	"sluice/jobs/query"
	"sluice/jobs/team/access"
)

const (
	// MostRows is how many rows a chart draws.
	MostRows = 500
	// longest bounds a query that merely opening a page starts.
	longest = 30 * time.Second
)

// Kinds lists the ways to draw a result.
var Kinds = []catalog.ChartKind{catalog.LineChart, catalog.BarChart, catalog.NumberChart}

type Service struct {
	Catalog *catalog.Catalog
	Storage *storage.Storage
	Queries *query.Service
}

// Of returns a saved query's chart, which may be the zero Chart.
func (s *Service) Of(ctx context.Context, actor access.Actor, queryID int64) (catalog.Chart, error) {
	if _, err := s.Queries.Find(ctx, actor, queryID); err != nil {
		return catalog.Chart{}, err
	}
	return s.Catalog.Chart(ctx, queryID)
}

// Set gives a saved query a chart, or with the zero Chart none.
func (s *Service) Set(ctx context.Context, actor access.Actor, queryID int64, chart catalog.Chart) error {
	saved, err := s.Queries.Find(ctx, actor, queryID)
	if err != nil {
		return err
	}
	if err := actor.May(access.Write, access.Database(saved.Database)); err != nil {
		return err
	}
	if chart != (catalog.Chart{}) && !slices.Contains(Kinds, chart.Kind) {
		return fault.Field("chart", "%q is not one of %v", chart.Kind, Kinds)
	}
	return s.Catalog.SetChart(ctx, queryID, chart)
}

// Pinned returns the charts on a database's page that the actor may see.
func (s *Service) Pinned(ctx context.Context, actor access.Actor, database string) ([]catalog.PinnedChart, error) {
	if err := actor.May(access.Read, access.Database(database)); err != nil {
		return nil, err
	}
	pinned, err := s.Catalog.PinnedCharts(ctx, database)
	return slices.DeleteFunc(pinned, func(p catalog.PinnedChart) bool {
		_, hidden := s.Queries.Find(ctx, actor, p.QueryID)
		return hidden != nil
	}), err
}

var errEnough = errors.New("enough rows are read")

// Rows runs a saved query as the actor, without a job, and writes nothing. cut says that it has more than MostRows.
func (s *Service) Rows(ctx context.Context, actor access.Actor, queryID int64) (grid record.Grid, cut bool, err error) {
	saved, err := s.Queries.Find(ctx, actor, queryID)
	if err != nil {
		return grid, false, err
	}
	q := sandbox.Query{
		Database: saved.Database, SQL: saved.SQL, Dialect: syntax.DialectOf(saved.Engine), Timeout: longest,
		MayRead: func(database string) error { return actor.May(access.Read, access.Database(database)) },
	}
	columns, err := s.Storage.Query(ctx, q, func(batch *record.Batch) error {
		grid.Columns = batch.Columns()
		value.RestoreKinds(batch, grid.Columns)
		for row := range batch.Len() {
			if len(grid.Rows) == MostRows {
				return errEnough
			}
			grid.Rows = append(grid.Rows, batch.Row(row))
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return grid, true, nil
	}
	grid.Columns = columns
	return grid, false, err
}
