// Package trino keeps rows in Iceberg tables, through a Trino cluster. It knows
// the statements and how to tell whether one took effect; db/storage keeps the ledger.
package trino

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
)

// Cluster is the address and credentials of a warehouse.
type Cluster struct {
	// Name is what people call the warehouse.
	Name                string
	URL, User, Password string
	// Catalog is an Iceberg catalog, and StagingCatalog a Hive one.
	Catalog, StagingCatalog string
	// StagingLocation is a file:// or s3:// address that both sides can reach.
	StagingLocation string
	S3              S3
	// HTTP makes every request, to Trino and to S3.
	HTTP *http.Client
	// TempDir holds a file while it is on its way to S3.
	TempDir string
}

// NewTag returns a random name that suits a table and a folder.
func NewTag() string { return "s" + strings.ToLower(rand.Text()[:16]) }

// Test takes one row the whole way of a load, in a schema of its own.
func (c *Cluster) Test(ctx context.Context) (err error) {
	tag := NewTag()
	s := Schema{Cluster: c, Name: "sluice_test_" + tag, Tag: tag}
	if err := c.checkConnector(ctx, "catalog", c.Catalog, "iceberg"); err != nil {
		return err
	}
	if err := c.checkConnector(ctx, "staging_catalog", c.StagingCatalog, "hive"); err != nil {
		return err
	}
	if err := s.Create(ctx); err != nil {
		return err
	}
	defer func() {
		ctx, cancel := Afterwards(ctx)
		defer cancel()
		dropErr := s.Drop(ctx, []string{"test"})
		if err == nil {
			err = dropErr
		}
	}()
	columns := []record.Column{{Name: record.TimeColumn, Type: record.Long}}
	stage := s.NewStage()
	if err := stage.Write(ctx, columns, &record.Batch{Vectors: []record.Vector{{Cells: []record.Cell{record.IntCell(0)}}}, Lines: []int64{1}}); err != nil {
		return err
	}
	step, _, err := s.Plan(ctx, Write{Table: "test", After: columns, Stage: stage})
	if err != nil {
		return err
	}
	return s.Publish(ctx, &step, func() error { return nil })
}

func (c *Cluster) checkConnector(ctx context.Context, option, catalog, connector string) error {
	found, err := c.texts(ctx, "SELECT connector_name FROM system.metadata.catalogs WHERE catalog_name = "+Literal(catalog))
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return fault.Field(option, "Trino has no catalog %q that user %s may use", catalog, c.User)
	case found[0] != connector:
		return fault.Field(option, "%q uses the %s connector, and must use %s", catalog, found[0], connector)
	}
	return nil
}

// Unsupported says that something needs a database's rows to be in its file.
func Unsupported(what, database string) error {
	return fault.New(fault.Invalid, "%s is not supported on Trino, where database '%s' lives", what, database)
}
