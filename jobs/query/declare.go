package query

import (
	"context"
	"slices"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/storage"
	"sluice/db/storage/sandbox"
	"sluice/jobs/query/inputs"
	"sluice/jobs/team/access"
)

// Tables describes tables that storage does not have yet, and returns nil for the others.
type Tables func(database, name string) (*plan.Table, error)

// KeptSQL returns a query as a view or a derived table keeps it.
func KeptSQL(sql string) (string, error) {
	parsed, err := syntax.Parse(sql, syntax.Trino)
	if err != nil {
		return "", err
	}
	query, isQuery := parsed.Body.(*syntax.Query)
	if !isQuery || parsed.Parameters > 0 {
		return "", syntax.Errorf(parsed.Source, parsed.Span, "Only a query without parameters can be kept as a table or a view")
	}
	return parsed.Text(query), nil
}

// CheckDefinition finds what would stop Define, without a job. The view's database need not exist.
// After a mistake, the inputs are those found so far.
func (s *Service) CheckDefinition(ctx context.Context, actor access.Actor, d Definition, coming Tables) ([]storage.Input, *plan.Plan, error) {
	definition := storage.Definition{SQL: d.SQL, Materialized: d.Materialized}
	checked, err := s.checkDefinition(ctx, d.Place, &definition, sandbox.Query{
		Database: d.Database, DatabaseToCome: true, SQL: d.SQL, Tables: coming,
		MayRead: func(database string) error { return actor.May(access.Read, access.Database(database)) },
	})
	if err == nil && !d.Materialized {
		err = checkViewColumns(checked)
	}
	return definition.Inputs, checked, err
}

// Unloaded returns the table for want of which a query failed its check, or the zero Place.
// That is one which is missing, or which has no columns until its first load.
func (s *Service) Unloaded(ctx context.Context, home string, read []storage.Input) storage.Place {
	for _, place := range slices.Backward(inputs.Places(home, read)) {
		table, err := s.Storage.Table(ctx, place)
		loaded := slices.ContainsFunc(record.ColumnNames(table.Columns), func(name string) bool { return name != "time" })
		if fault.KindOf(err) == fault.NotFound || err == nil && !loaded && table.Rows == 0 {
			return place
		}
	}
	return storage.Place{}
}
