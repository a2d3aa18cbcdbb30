package query

import (
	"context"
	"fmt"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/db/storage/naming"
	"sluice/jobs/query/inputs"
	"sluice/jobs/team/access"
)

// Definition is a query to keep under a name, as a view or as a derived table.
type Definition struct {
	storage.Place
	SQL                     string
	Materialized, OrReplace bool
}

// Statement is the SQL that makes it, when run in its database.
func (d Definition) Statement() string {
	sql := "CREATE "
	if d.OrReplace {
		sql += "OR REPLACE "
	}
	if d.Materialized {
		sql += "MATERIALIZED "
	}
	return sql + fmt.Sprintf("VIEW %q AS\n%s", d.Table, d.SQL)
}

// Define queues the statement that makes a view or a derived table.
func (s *Service) Define(ctx context.Context, actor access.Actor, d Definition) (catalog.Job, error) {
	if err := naming.Check("table", d.Table); err != nil {
		return catalog.Job{}, err
	}
	sql, err := KeptSQL(d.SQL)
	if err != nil {
		return catalog.Job{}, err
	}
	d.SQL = sql
	return s.Issue(ctx, actor, Order{Spec: Spec{SQL: d.Statement()}, Database: d.Database})
}

// VisibleSQL returns the query behind a table. It is "" if there is none, or if it names a database that the actor may not read.
func VisibleSQL(actor access.Actor, database string, table storage.Table) string {
	if table.Definition == nil {
		return ""
	}
	for _, place := range inputs.Places(database, inputs.Direct(table.Definition.Inputs)) {
		if !actor.Can(access.Read, access.Database(place.Database)) {
			return ""
		}
	}
	return table.Definition.SQL
}
