package storage

import (
	"context"
	"time"

	"sluice/db/sqlite"
	"sluice/db/storage/browse"
	"sluice/db/trino"
)

// sweepEvery is how often a commit also clears what crashes and expired undo left in Trino.
const sweepEvery = time.Hour

// trinoStore keeps the rows in Iceberg tables, in a schema of the database's name.
type trinoStore struct {
	*Database
	// nextSweep is guarded by Database.writing.
	nextSweep time.Time
}

// findStore reads from a file where its rows are.
func (d *Database) findStore(conn *sqlite.Conn) (store, error) {
	tx := &transaction{conn: conn}
	if tx.number("SELECT 1 FROM sqlite_schema WHERE name = '_sluice_cluster'") == 0 {
		return fileStore{d}, tx.err
	}
	collect(tx, func(*struct{}) []any { return []any{&d.cluster, &d.tag} }, "SELECT name, tag FROM _sluice_cluster")
	d.unsettled.Store(tx.number("SELECT 1 FROM _sluice_pending") != 0)
	return &trinoStore{Database: d}, tx.err
}

// schema looks the warehouse up afresh, so that new credentials apply at once.
func (d *Database) schema(ctx context.Context) (trino.Schema, error) {
	cluster, err := d.storage.Cluster(ctx, d.cluster)
	return trino.Schema{Cluster: cluster, Name: d.name, Tag: d.tag}, err
}

func (s *trinoStore) read(ctx context.Context, table string, f func(browse.Reader) error) error {
	schema, err := s.schema(ctx)
	if err != nil {
		return err
	}
	t, err := s.describe(ctx, table)
	if err != nil {
		return err
	}
	return f(browse.Trino{Schema: schema, Table: t.browsed()})
}

func (s *trinoStore) drop(ctx context.Context) error {
	schema, err := s.schema(ctx)
	if err != nil {
		return err
	}
	tables, err := s.describeStored(ctx)
	if err != nil {
		return err
	}
	return schema.Drop(ctx, tableNames(tables))
}

// sweep needs the writer, since it removes all that is staged. A failure loses
// nothing, and the next commit tries again.
func (s *trinoStore) sweep(ctx context.Context, schema trino.Schema) {
	now, tx := s.storage.now(), &transaction{conn: s.conn}
	if now.Before(s.nextSweep) {
		return
	}
	kept := tx.texts("SELECT name FROM sqlite_schema WHERE name GLOB ?", trino.KeptPrefix+"*")
	if tx.err == nil && schema.Sweep(ctx, kept) == nil {
		s.nextSweep = now.Add(sweepEvery)
	}
}
