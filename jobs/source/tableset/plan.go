package tableset

import (
	"context"
	"slices"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/jobs"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog *catalog.Catalog
	Queue   *jobs.Queue
	Runner  *runner.Service
}

// List returns the tables behind a config, for someone who is waiting for them.
// previous is the stored config whose secrets a mask stands for.
func (s *Service) List(ctx context.Context, actor access.Actor, given config.Config, previous runner.Checked) (connectors.Listing, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return connectors.Listing{}, err
	}
	given, _ = given.Into(config.AllTables) // Any config fits that table.
	checked, err := s.Runner.Check(ctx, actor, given, previous, false)
	if err != nil {
		return connectors.Listing{}, err
	}
	var listing connectors.Listing
	err = authentication.WhileWaiting(ctx, s.Runner.Clock, func(ctx context.Context, job connectors.Job) (err error) {
		listing, err = s.Runner.ListTables(ctx, actor, checked, job)
		return err
	})
	return listing, err
}

// row is what a source records of a member, in a database.
func (m *Member) row(sourceID int64, database string, checked runner.Checked) catalog.SourceTable {
	row, way := m.Known, m.Way()
	row.SourceID, row.Name, row.FullName, row.State = sourceID, m.Name, m.FullName, m.State
	row.Database, row.Table, row.GivenName = database, m.Into, m.Override.Table
	row.Method, row.Why = string(way.Method), way.Why
	if m.State == Unavailable {
		row.Why = m.Unavailable
	}
	// The cursor belongs to what is read, so a source that is made again goes on from it.
	if row.Key == "" {
		row.Key = "table-" + runner.Sum(checked.Connector.Type, checked.Address(), m.Name)
	}
	return row
}

// record stores what has changed since the known rows. A table that the source
// has nothing to do with is not worth a row.
func (s *Service) record(ctx context.Context, sourceID int64, rows map[*Member]catalog.SourceTable, known []catalog.SourceTable) error {
	if sourceID == 0 {
		return nil
	}
	var changed []catalog.SourceTable
	kept := map[string]bool{}
	for m, row := range rows {
		kept[m.Name] = m.State != LeftOut || m.Mentioned || m.Into != ""
		if kept[m.Name] && row != m.Known {
			changed = append(changed, row)
		}
	}
	var forgotten []string
	for _, row := range slices.DeleteFunc(slices.Clone(known), func(row catalog.SourceTable) bool { return kept[row.Name] }) {
		forgotten = append(forgotten, row.Name)
	}
	return s.Catalog.SaveSourceTables(ctx, sourceID, changed, forgotten)
}
