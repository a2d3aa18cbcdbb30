package source

import (
	"cmp"
	"context"
	"slices"

	"sluice/connectors"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/source/tableset"
	"sluice/jobs/team/access"
)

// Table is how one table of a source of many stands.
type Table struct {
	catalog.SourceTable
	// LastJob has no ID if the table has had none.
	LastJob catalog.Job
	// Exists says that Sluice has the table, with so many Rows.
	Exists bool
	Rows   int64
}

// TableHealth sums up a table in a word.
type TableHealth string

// A table that is not chosen has its catalog.TableState as its health.
const (
	TableOK      TableHealth = "ok"
	TableFailing TableHealth = "failing"
	// TablePending is chosen, and has yet to be loaded.
	TablePending TableHealth = "pending"
)

func (t Table) Health() TableHealth {
	switch {
	case t.State != catalog.TableChosen:
		return TableHealth(t.State)
	case !t.FailingSince.IsZero():
		return TableFailing
	case t.LastSuccessAt.IsZero():
		return TablePending
	}
	return TableOK
}

// Tables returns the tables that a source's runs have found, by name.
func (s *Service) Tables(ctx context.Context, actor access.Actor, id int64) ([]Table, error) {
	saved, err := s.get(ctx, actor, access.Read, id)
	if err != nil {
		return nil, err
	}
	known, err := s.Catalog.SourceTables(ctx, id)
	if err != nil {
		return nil, err
	}
	known = slices.DeleteFunc(known, func(row catalog.SourceTable) bool { return row.Database != saved.Database })
	ids := make([]int64, len(known))
	for i, row := range known {
		ids[i] = row.LastJobID
	}
	lastJobs, err := s.Catalog.Jobs(ctx, catalog.JobFilter{IDs: ids})
	byID := map[int64]catalog.Job{}
	for _, job := range lastJobs {
		// The source may have moved here from a restricted database.
		if job.Database == saved.Database {
			byID[job.ID] = job
		}
	}
	rows := s.rowCounts(ctx, saved.Database)
	tables := make([]Table, len(known))
	for i, row := range known {
		tables[i] = Table{SourceTable: row, LastJob: byID[row.LastJobID]}
		tables[i].Rows, tables[i].Exists = rows[row.Table]
	}
	return tables, err
}

// rowCounts is empty for a database that is missing or cannot be read, which its own page explains.
func (s *Service) rowCounts(ctx context.Context, database string) map[string]int64 {
	rows := map[string]int64{}
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return rows
	}
	tables, _ := db.Tables(ctx)
	for _, table := range tables {
		rows[table.Name] = table.Rows
	}
	return rows
}

// ListTables asks the connector of a change for its tables. It saves nothing.
func (s *Service) ListTables(ctx context.Context, actor access.Actor, change Edit) (connectors.Listing, error) {
	previous, err := s.previous(ctx, actor, change)
	if err != nil {
		return connectors.Listing{}, err
	}
	return s.TableSets.List(ctx, actor, change.Config, previous.secrets())
}

// ChooseTables says what a change would do with each table of a listing.
func (s *Service) ChooseTables(ctx context.Context, actor access.Actor, change Edit, listing connectors.Listing) ([]*tableset.Member, error) {
	if _, err := s.previous(ctx, actor, change); err != nil {
		return nil, err
	}
	known, err := s.Catalog.SourceTables(ctx, max(change.ID, change.CloneOf))
	if err != nil {
		return nil, err
	}
	given, _ := change.Config.Into(config.AllTables) // Any config fits that table.
	return tableset.Choose(listing, given.In.Selection, known)
}

// WithKey returns the source that keeps a cursor under a key in a database, or a zero one.
func (s *Service) WithKey(ctx context.Context, database, key string) (catalog.Source, error) {
	sources, err := s.Catalog.Sources(ctx, catalog.SourceFilter{Database: database})
	if err != nil {
		return catalog.Source{}, err
	}
	tables, err := s.Catalog.SourceTablesIn(ctx, database)
	for _, saved := range sources {
		hasTable := slices.ContainsFunc(tables, func(t catalog.SourceTable) bool { return t.SourceID == saved.ID && t.Key == key })
		if saved.Key == key || hasTable {
			return saved, err
		}
	}
	return catalog.Source{}, err
}

// updateTables resets the cursors of a source of many tables, if an edit asks for that.
// A table that appends keeps its own, since it would get its rows again.
func (s *Service) updateTables(ctx context.Context, saved catalog.Source, change Edit) error {
	if change.NewCursor != nil && len(*change.NewCursor) > 0 {
		return fault.Field("config_diff", "was not set, since each table of this source has a cursor of its own")
	}
	if change.Cursor != ResetCursor {
		return nil
	}
	if err := s.cancelRuns(ctx, saved.ID, catalog.Unfinished...); err != nil {
		return err
	}
	known, err := s.Catalog.SourceTables(ctx, saved.ID)
	for _, row := range known {
		position, err := s.Runner.Position(ctx, saved.Database, row.Table, row.Key)
		if err == nil && position.Cursor != nil {
			err = s.setCursor(ctx, catalog.Source{ID: saved.ID, Key: row.Key, Database: saved.Database, Table: row.Table}, nil)
		}
		if err != nil {
			return err
		}
	}
	return err
}

// runTableAgain repeats the job of one table of many, as a run of that table alone.
// A lasting remedy goes into the table's override.
func (s *Service) runTableAgain(ctx context.Context, actor access.Actor, job catalog.Job, member runner.Member, remedy fault.Remedy) (catalog.Job, error) {
	parent, err := s.Catalog.Job(ctx, job.ParentID)
	if err != nil {
		return catalog.Job{}, err
	}
	withRemedy := func(c config.Config) (config.Config, error) {
		return c.WithTableSettings(cmp.Or(member.OverrideKey, member.Name), remedy.Settings)
	}
	onlyThis := func(_ *catalog.Work, spec *runner.Spec) (err error) {
		spec.Only = []string{member.Name}
		spec.Config, err = withRemedy(spec.Config)
		return err
	}
	if parent.SourceID == 0 {
		return s.repeatOneOff(ctx, actor, parent, onlyThis)
	}
	saved, err := s.get(ctx, actor, access.Write, parent.SourceID)
	if err != nil {
		return catalog.Job{}, err
	}
	if len(remedy.Settings) > 0 && !remedy.Once {
		if err := s.edit(ctx, actor, saved, withRemedy); err != nil {
			return catalog.Job{}, err
		}
	}
	return s.submit(ctx, saved, nil, onlyThis)
}
