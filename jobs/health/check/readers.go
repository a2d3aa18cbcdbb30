package check

import (
	"context"
	"fmt"
	"slices"

	"sluice/db/catalog"
	"sluice/db/sql/plan"
	"sluice/db/trino"
)

// planned returns what a check reads besides its own columns. Only a plan knows what lies behind a view.
func (s *Service) planned(ctx context.Context, c catalog.Check) []plan.Read {
	sql := c.SQL
	if parent, key := Referenced(c.CheckDefinition); parent != "" {
		sql = fmt.Sprintf("SELECT %s FROM %s", trino.Quote(key), trino.Quote(parent))
	}
	if sql == "" {
		return nil
	}
	p, err := s.Storage.CheckQuery(ctx, queryIn(c.Database, sql))
	if err != nil {
		// Such a check fails when it runs.
		return nil
	}
	return p.Reads
}

// Reads returns the tables and views that a check reads, its own table first.
func (s *Service) Reads(ctx context.Context, c catalog.Check) []string {
	names := []string{c.Table}
	for _, read := range s.planned(ctx, c) {
		names = append(names, read.Name)
	}
	return names
}

// Needing names the checks that could not run without a table, or without a column of it. It checks no permission.
func (s *Service) Needing(ctx context.Context, database, table, column string) (names []string, _ error) {
	checks, err := s.Catalog.Checks(ctx, database, "")
	for _, c := range checks {
		needs := func(read plan.Read) bool {
			return read.Name == table && (column == "" || slices.Contains(read.Used, column))
		}
		if c.Table == table && slices.Contains(c.Columns, column) || slices.ContainsFunc(s.planned(ctx, c), needs) {
			names = append(names, fmt.Sprintf("the check '%s' of %s", Describe(c.CheckDefinition), c.Table))
		}
	}
	return names, err
}
