package metadata

import (
	"context"

	"sluice/db/sql/library"
	"sluice/db/sql/plan"
	"sluice/db/sql/types"
	"sluice/jobs/query"
)

// systemTable has Trino's columns, as Listing reads them. Without rows it is always empty.
type systemTable struct {
	columns string
	rows    func(ctx context.Context, c Catalog, add addRow) error
}

type addRow func(values ...types.Value)

// systemTables are by schema and name. The schemas jdbc and metadata are those of Trino's catalog system.
func systemTables() map[string]map[string]systemTable {
	return map[string]map[string]systemTable{
		InformationSchema: {
			"schemata": {"catalog_name, schema_name", perSchema(func(c Catalog, schema string, add addRow) { add(c.Name, schema) })},
			"tables": {"table_catalog, table_schema, table_name, table_type", perRelation(func(c Catalog, r relation, add addRow) {
				add(c.Name, r.schema, r.Name, r.tableType("BASE TABLE"))
			})},
			"views": {"table_catalog, table_schema, table_name, view_definition", perRelation(func(c Catalog, r relation, add addRow) {
				if r.IsView() {
					add(c.Name, r.schema, r.Name, query.VisibleSQL(c.Actor, r.schema, r.Table))
				}
			})},
			"columns": {
				"table_catalog, table_schema, table_name, column_name, ordinal_position bigint, column_default, is_nullable, data_type, comment, extra_info",
				func(ctx context.Context, c Catalog, add addRow) error {
					return c.eachColumn(ctx, func(r relation, position int64, column plan.Column) {
						add(c.Name, r.schema, r.Name, column.Name, position, nil, "YES", TypeName(column.Type))
					})
				},
			},
			"table_privileges": {columns: "grantor, grantor_type, grantee, grantee_type, table_catalog, table_schema, table_name, privilege_type, is_grantable, with_hierarchy"},
			"roles":            {columns: "role_name"},
			"enabled_roles":    {columns: "role_name"},
			"applicable_roles": {columns: "grantee, grantee_type, role_name, is_grantable"},
		},
		"metadata": {
			"catalogs": {"catalog_name, connector_id, connector_name", func(_ context.Context, c Catalog, add addRow) error {
				add(c.Name, c.Name, DefaultCatalog)
				return nil
			}},
			"table_comments": {"catalog_name, schema_name, table_name, comment", perRelation(func(c Catalog, r relation, add addRow) {
				add(c.Name, r.schema, r.Name)
			})},
			"materialized_views": {"catalog_name, schema_name, name, definition", perRelation(func(c Catalog, r relation, add addRow) {
				if r.IsDerived() {
					add(c.Name, r.schema, r.Name, query.VisibleSQL(c.Actor, r.schema, r.Table))
				}
			})},
		},
		"runtime": {
			"nodes": {"node_id, http_uri, node_version, coordinator boolean, state", func(_ context.Context, _ Catalog, add addRow) error {
				add(DefaultCatalog, nil, library.TrinoVersion, true, "active")
				return nil
			}},
		},
		"jdbc": jdbcTables(),
	}
}

func (r relation) tableType(ofTable string) string {
	if r.IsView() {
		return "VIEW"
	}
	return ofTable
}

func perSchema(rows func(Catalog, string, addRow)) func(context.Context, Catalog, addRow) error {
	return func(ctx context.Context, c Catalog, add addRow) error {
		schemas, err := c.schemas(ctx)
		for _, schema := range schemas {
			rows(c, schema, add)
		}
		return err
	}
}

func perRelation(rows func(Catalog, relation, addRow)) func(context.Context, Catalog, addRow) error {
	return func(ctx context.Context, c Catalog, add addRow) error {
		return c.eachRelation(ctx, func(r relation) error {
			rows(c, r, add)
			return nil
		})
	}
}
