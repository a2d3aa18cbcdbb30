package storage

import (
	"context"
	"slices"
	"strings"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sql/plan"
	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
	"sluice/db/storage/sandbox"
)

// Query runs a person's SQL; see sandbox.Runner.Run.
func (s *Storage) Query(ctx context.Context, q sandbox.Query, emit func(*record.Batch) error) ([]record.Column, error) {
	ctx, stop := Interruptible(ctx)
	defer stop()
	return s.queries.Run(ctx, q, emit)
}

// CheckQuery checks a person's SQL without running it; see sandbox.Runner.Check.
func (s *Storage) CheckQuery(ctx context.Context, q sandbox.Query) (*plan.Plan, error) {
	return s.queries.Check(ctx, q)
}

func (s *Storage) forQuery(ctx context.Context, name string) (sandbox.Database, error) {
	d, err := s.Database(ctx, name)
	if err != nil {
		return sandbox.Database{}, err
	}
	d.longReads.add(ctx)
	return sandbox.Database{
		Name: name, Path: d.path, Cluster: d.cluster, Schema: d.schema, Explain: d.explain, Table: d.tableForQuery,
		TableNames: func(ctx context.Context) ([]string, error) {
			tables, err := d.describeAll(ctx)
			return tableNames(tables), err
		},
	}, nil
}

// tableForQuery describes whatever a name in FROM stands for, or returns nil.
func (d *Database) tableForQuery(ctx context.Context, name string) (*plan.Table, error) {
	table := &plan.Table{Database: d.name, Name: name}
	if name == "sqlite_schema" || name == "sqlite_master" {
		return table, d.listSchema(ctx, table)
	}
	if naming.Internal(name) {
		return nil, nil //nolint:nilnil // there is no such table
	}
	own, err := d.Table(ctx, name)
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return nil, err
	}
	if own.IsView() {
		table.View = own.Definition.SQL
		return table, nil
	}
	table.Size = own.Rows
	for _, column := range own.Columns {
		table.Columns = append(table.Columns, plan.TableColumn{Name: column.Name, Type: types.OfColumn(column, own.Timezone), AsText: true})
	}
	switch {
	case d.cluster == "":
		err = d.addFileColumns(ctx, table)
	case err != nil:
		err = d.addTrinoColumns(ctx, table)
	}
	if err != nil || table.Columns == nil {
		return nil, err
	}
	return table, nil
}

// addFileColumns adds what other programs have made, with the types that it declares, and a table's row id.
func (d *Database) addFileColumns(ctx context.Context, table *plan.Table) error {
	type declared struct {
		name, sqlType string
		indexed       bool
	}
	all, err := read(ctx, d, func(conn *sqlite.Conn) ([]declared, error) {
		return sqlite.Collect(conn, func(c *declared) []any { return []any{&c.name, &c.sqlType, &c.indexed} }, `
			SELECT c.name, upper(c.type),
			       c.cid IN (SELECT i.cid FROM pragma_index_list(t.name, 'main') AS l, pragma_index_info(l.name, 'main') AS i WHERE i.seqno = 0)
			FROM main.sqlite_schema AS t, pragma_table_xinfo(t.name, 'main') AS c
			WHERE t.name = ? COLLATE NOCASE AND t.type IN ('table', 'view') AND c.hidden <> 1`, table.Name)
	})
	own := map[string]int{}
	for i, column := range table.Columns {
		own[column.Name] = i
	}
	for _, column := range all {
		if i, isOwn := own[strings.ToLower(column.name)]; isOwn {
			table.Columns[i].Indexed = column.indexed
			continue
		}
		kind, known := map[string]types.Kind{"INTEGER": types.Bigint, "INT": types.Bigint, "REAL": types.Double, "TEXT": types.Varchar}[column.sqlType]
		if !known {
			kind = types.Variant
		}
		table.Columns = append(table.Columns, plan.TableColumn{Name: column.name, Type: types.Of(kind), Indexed: column.indexed})
	}
	hidesRowID := slices.ContainsFunc(all, func(column declared) bool { return strings.EqualFold(column.name, naming.RowID) })
	if len(own) > 0 && !hidesRowID {
		table.RowID = naming.RowID
	}
	if len(own) > 0 {
		table.Columns = append(table.Columns, plan.TableColumn{Name: naming.RowID, Type: types.Of(types.Bigint), Hidden: true, Indexed: true})
	}
	return err
}

// addTrinoColumns describes a table or a view that another program made. Columns of other types are read as text.
func (d *Database) addTrinoColumns(ctx context.Context, table *plan.Table) error {
	schema, err := d.schema(ctx)
	if err != nil {
		return err
	}
	names, typeNames, err := schema.Columns(ctx, table.Name)
	for i, name := range names {
		typeName, _ := syntax.ParseType(typeNames[i]) // Named then refuses it
		t, unknown := types.Named(typeName)
		if unknown != nil {
			t = types.Of(types.Varchar)
		}
		table.Columns = append(table.Columns, plan.TableColumn{Name: name, Type: t.Unsized()})
	}
	return err
}

// listSchema fills a table with SQLite's list of tables and indexes, without Sluice's own, and with the views.
func (d *Database) listSchema(ctx context.Context, table *plan.Table) error {
	for _, name := range []string{"type", "name", "tbl_name", "sql"} {
		table.Columns = append(table.Columns, plan.TableColumn{Name: name, Type: types.Of(types.Varchar)})
	}
	entries, err := read(ctx, d, func(conn *sqlite.Conn) ([][4]string, error) {
		return sqlite.Collect(conn, func(e *[4]string) []any { return []any{&e[0], &e[1], &e[2], &e[3]} }, `
			SELECT type, name, tbl_name, sql FROM main.sqlite_schema
			WHERE name NOT GLOB ?1 AND tbl_name NOT GLOB ?1 AND name NOT GLOB 'sqlite_*'
			UNION ALL
			SELECT 'view', name, name, description ->> '$.definition.sql' FROM _sluice_tables WHERE name IS NOT NULL AND `+isView, naming.OwnPrefix+"*")
	})
	table.Rows = [][]types.Value{}
	for _, e := range entries {
		table.Rows = append(table.Rows, []types.Value{e[0], e[1], e[2], e[3]})
	}
	return err
}
