// Package metadata describes a person's databases in the tables and listings that Trino's drivers ask for.
package metadata

import (
	"context"
	"maps"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/db/storage"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

const (
	// DefaultCatalog is the catalog's name for a client that gives it none.
	DefaultCatalog    = "sluice"
	InformationSchema = "information_schema"
)

// Catalog is what one person may see.
type Catalog struct {
	Tables *table.Service
	Actor  access.Actor
	// Name is what their client calls it.
	Name string

	// schemaPattern and tablePattern, if set, match each name that the query at hand can want.
	schemaPattern, tablePattern string
}

// Listing returns a table without rows. Its columns are written as "name, size bigint, known boolean", and are varchar by default.
func Listing(columns string) *plan.Table {
	listing := &plan.Table{Rows: [][]types.Value{}}
	for name := range strings.SplitSeq(columns, ", ") {
		column := plan.TableColumn{Name: name, Type: types.Of(types.Varchar)}
		for _, kind := range []types.Kind{types.Bigint, types.Boolean} {
			if bare, isKind := strings.CutSuffix(name, " "+kind.String()); isKind {
				column = plan.TableColumn{Name: bare, Type: types.Of(kind)}
			}
		}
		listing.Columns = append(listing.Columns, column)
	}
	return listing
}

// Table returns a table of information_schema or of the catalog system. For any other name it returns nil.
func (c Catalog) Table(ctx context.Context, database, name string) (*plan.Table, error) {
	defined, isDefined := systemTables()[database][name]
	if !isDefined {
		return nil, nil //nolint:nilnil // storage may have it
	}
	if _, err := c.Tables.Table(ctx, c.Actor, database, name); err == nil {
		return nil, nil //nolint:nilnil // a person's own table comes first
	}
	listing := Listing(defined.columns)
	listing.Database, listing.Name = database, name
	if defined.rows == nil {
		return listing, nil
	}
	err := defined.rows(ctx, c, func(values ...types.Value) {
		// The columns that a row leaves out at its end are null.
		row := make([]types.Value, len(listing.Columns))
		copy(row, values)
		listing.Rows = append(listing.Rows, row)
	})
	return listing, err
}

// CheckDatabase refuses a name that is not one of the person's schemas.
func (c Catalog) CheckDatabase(ctx context.Context, name string) error {
	if name == InformationSchema {
		return nil
	}
	_, err := c.Tables.Open(ctx, c.Actor, access.Read, name)
	return err
}

// schemas leaves out a database that cannot be opened, so that it does not hide the others.
func (c Catalog) schemas(ctx context.Context) ([]string, error) {
	databases, err := c.Tables.Databases(ctx, c.Actor)
	names := []string{InformationSchema}
	for _, database := range databases {
		if database.Problem == "" {
			names = append(names, database.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// relation is a table or a view of a schema.
type relation struct {
	storage.Table
	schema string
}

func (c Catalog) relationsOf(ctx context.Context, schema string) ([]relation, error) {
	var all []relation
	if schema == InformationSchema {
		for _, name := range slices.Sorted(maps.Keys(systemTables()[schema])) {
			all = append(all, relation{storage.Table{Name: name}, schema})
		}
		return all, nil
	}
	tables, err := c.Tables.Tables(ctx, c.Actor, schema)
	for _, t := range tables {
		all = append(all, relation{t, schema})
	}
	return all, err
}

// eachRelation visits those that the query at hand can want.
func (c Catalog) eachRelation(ctx context.Context, visit func(relation) error) error {
	schemas, err := c.schemas(ctx)
	if err != nil {
		return err
	}
	for _, schema := range schemas {
		if !matches(c.schemaPattern, schema) {
			continue
		}
		relations, err := c.relationsOf(ctx, schema)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
		for _, r := range relations {
			if !matches(c.tablePattern, r.Name) {
				continue
			}
			if err := visit(r); err != nil {
				return err
			}
		}
	}
	return nil
}
