package trino

import (
	"context"
	"slices"
	"strings"

	"sluice/db/fault"
)

// KeptPrefix starts the name of a table that is deleted, but kept for undo.
const KeptPrefix = "_sluice_kept_"

// stagingSchema holds the Hive tables through which Trino reads staged files.
const stagingSchema = "sluice_staging"

// Schema is one database in a cluster. It has one writer at a time.
type Schema struct {
	*Cluster
	Name string
	// Tag sets its staged files and tables apart from those of other databases.
	Tag string
}

func (s Schema) sql() string { return Quote(s.Catalog) + "." + Quote(s.Name) }

// Table returns a table's whole name as SQL.
func (s Schema) Table(name string) string { return s.sql() + "." + Quote(name) }

func (s Schema) staging() Schema {
	cluster := *s.Cluster
	cluster.Catalog = s.StagingCatalog
	return Schema{Cluster: &cluster, Name: stagingSchema}
}

// Create makes the schema. It never takes over one that exists.
func (s Schema) Create(ctx context.Context) error {
	err := s.exec(ctx, "CREATE SCHEMA IF NOT EXISTS "+s.staging().sql(), "CREATE SCHEMA "+s.sql())
	if refusedAs(err, "SCHEMA_ALREADY_EXISTS") {
		return fault.New(fault.Conflict, "Warehouse '%s' already has a schema %s.%s. Drop it there, or choose another name", s.Cluster.Name, s.Catalog, s.Name)
	}
	return err
}

// Drop removes some tables and all that is staged or kept. The schema goes too,
// unless someone else has put a table in it.
func (s Schema) Drop(ctx context.Context, tables []string) error {
	if err := s.Sweep(ctx, nil); err != nil {
		return err
	}
	if err := s.dropTables(ctx, func(name string) bool { return slices.Contains(tables, name) }); err != nil {
		return err
	}
	if err := s.exec(ctx, "DROP SCHEMA IF EXISTS "+s.sql()); !refusedAs(err, "SCHEMA_NOT_EMPTY") {
		return err
	}
	return nil
}

// Sweep removes all that is staged, and the kept tables other than these.
func (s Schema) Sweep(ctx context.Context, kept []string) error {
	if err := s.staging().dropTables(ctx, func(name string) bool { return strings.HasPrefix(name, s.Tag+"_") }); err != nil {
		return err
	}
	if err := s.files().remove(ctx, s.Tag); err != nil {
		return err
	}
	return s.dropTables(ctx, func(name string) bool { return strings.HasPrefix(name, KeptPrefix) && !slices.Contains(kept, name) })
}

func (s Schema) tables(ctx context.Context) ([]string, error) {
	return s.texts(ctx, "SELECT table_name FROM "+Quote(s.Catalog)+".information_schema.tables WHERE table_schema = "+Literal(s.Name))
}

func (s Schema) dropTables(ctx context.Context, goes func(name string) bool) error {
	names, err := s.tables(ctx)
	for _, name := range names {
		if err == nil && goes(name) {
			err = s.exec(ctx, "DROP TABLE IF EXISTS "+s.Table(name))
		}
	}
	return err
}
