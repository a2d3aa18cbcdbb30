package warehouse

import (
	"context"
	"time"

	"sluice/db/fault"
	"sluice/db/sqlite"
	"sluice/db/trino"
)

// sweepEvery is how often a commit also clears what crashes and expired undo left in Trino.
const sweepEvery = time.Hour

// trinoStore keeps the rows in Iceberg tables, in a schema of the database's name.
type trinoStore struct {
	*Database
	home
	// nextSweep is guarded by Database.writing.
	nextSweep time.Time
}

// home is the warehouse that a file names.
type home struct{ clusterName, tag string }

// findStore reads from a file where its rows are.
func (d *Database) findStore(conn *sqlite.Conn) (store, error) {
	tx := &transaction{conn: conn}
	if tx.number("SELECT 1 FROM sqlite_schema WHERE name = '_sluice_cluster'") == 0 {
		return fileStore{d}, tx.err
	}
	s := &trinoStore{Database: d}
	collect(tx, func(*struct{}) []any { return []any{&s.clusterName, &s.tag} }, "SELECT name, tag FROM _sluice_cluster")
	d.unsettled.Store(tx.number("SELECT 1 FROM _sluice_pending") != 0)
	return s, tx.err
}

// schema looks the warehouse up afresh, so that new credentials apply at once.
func (w *Warehouse) schema(ctx context.Context, database string, h home) (trino.Schema, error) {
	cluster, err := w.Cluster(ctx, h.clusterName)
	return trino.Schema{Cluster: cluster, Name: database, Tag: h.tag}, err
}

func (s *trinoStore) schema(ctx context.Context) (trino.Schema, error) {
	return s.warehouse.schema(ctx, s.name, s.home)
}

func (s *trinoStore) cluster() string { return s.clusterName }

func (s *trinoStore) refuse(what string) error {
	return fault.New(fault.Invalid, "%s is not supported on Trino, where database '%s' lives", what, s.name)
}

func (s *trinoStore) drop(ctx context.Context) error {
	schema, err := s.schema(ctx)
	if err != nil {
		return err
	}
	tables, err := s.tableNames(ctx)
	if err != nil {
		return err
	}
	return schema.Drop(ctx, tables)
}

func (d *Database) tableNames(ctx context.Context) (names []string, err error) {
	tables, err := d.Tables(ctx)
	for _, table := range tables {
		names = append(names, table.Name)
	}
	return names, err
}

// sweep needs the writer, since it removes all that is staged. A failure loses
// nothing, and the next commit tries again.
func (s *trinoStore) sweep(ctx context.Context, schema trino.Schema) {
	now, tx := s.warehouse.now(), &transaction{conn: s.conn}
	if now.Before(s.nextSweep) {
		return
	}
	kept := tx.texts("SELECT name FROM sqlite_schema WHERE name GLOB ?", trino.KeptPrefix+"*")
	if tx.err == nil && schema.Sweep(ctx, kept) == nil {
		s.nextSweep = now.Add(sweepEvery)
	}
}
