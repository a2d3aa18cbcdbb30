package storage

import (
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/browse"
	"sluice/db/storage/naming"
)

var timeColumn = record.Column{Name: record.TimeColumn, Type: record.Long}

// description is what a file records of a table. Its id is 0 if there is none.
type description struct {
	id   int64
	name string

	Columns    []record.Column `json:"columns"`
	Timezone   string          `json:"timezone,omitempty"`
	Rows       int64           `json:"rows"`
	Bytes      int64           `json:"bytes"`
	CreatedAt  time.Time       `json:"created_at"`
	UpdatedAt  time.Time       `json:"updated_at"`
	LastImport time.Time       `json:"last_import,omitzero"`
	NewestTime int64           `json:"newest_time"`
	Settings   TableSettings   `json:"settings,omitzero"`
	Version    int64           `json:"version"`
	// LastRow is the highest row id ever given. SQLite would reuse those of deleted rows.
	LastRow int64 `json:"last_row"`
	// Built is the entry that made the SQLite table. It keeps index names apart
	// from those of copies that are set aside.
	Built int64 `json:"built"`
	// Emptied is the last entry that removed all rows.
	Emptied int64   `json:"emptied"`
	Filled  fills   `json:"filled,omitempty"`
	Witness witness `json:"witness,omitzero"`
	// Definition is set for a view or a derived table.
	Definition *Definition `json:"definition,omitempty"`
	// Snapshot is the one in which Sluice left the Iceberg table, if there is one.
	Snapshot int64 `json:"snapshot,omitempty"`
}

func (t description) exists() bool { return t.id != 0 }

func (t description) public() Table {
	table := Table{
		ID: t.id, Version: t.Version, Name: t.name, Columns: slices.Clone(t.Columns), Timezone: t.Timezone, Rows: t.Rows, Bytes: t.Bytes,
		CreatedAt: t.CreatedAt, UpdatedAt: t.UpdatedAt, LastImport: t.LastImport, Settings: t.Settings, Definition: t.Definition,
	}
	if t.Rows > 0 {
		table.NewestTime = time.Unix(t.NewestTime, 0).UTC()
	}
	return table
}

func (t description) browsed() browse.Table {
	return browse.Table{Name: t.name, Columns: t.Columns, Timezone: t.Timezone}
}

func (t description) findColumn(name string) (int, error) {
	return naming.FindColumn(t.name, t.Columns, name)
}

func (t description) timeIndex() string { return fmt.Sprintf("%s_time_%d", naming.OwnPrefix, t.Built) }

// describe returns the tables that match a condition, by name. It leaves out
// any that another program has dropped.
func describe(conn *sqlite.Conn, condition string, args ...any) ([]description, error) {
	tables, err := sqlite.Collect(conn, func(t *description) []any { return []any{&t.id, &t.name, sqlite.JSON{Value: t}} },
		"SELECT id, name, description FROM _sluice_tables WHERE "+condition+" ORDER BY name", args...)
	if err != nil {
		return nil, err
	}
	for i := range tables {
		if tables[i].Definition.isView() {
			continue
		}
		if tables[i].Columns, err = storedColumns(conn, tables[i]); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(tables, func(t description) bool { return len(t.Columns) == 0 }), nil
}

func findTable(conn *sqlite.Conn, name string) (description, error) {
	tables, err := describe(conn, "name = ?", name)
	if err != nil || len(tables) == 0 {
		return description{name: name}, err
	}
	return tables[0], nil
}

// storedColumns returns the columns that the table really has, which another
// program may have changed, with what the description knows of each. SQLite takes
// Note for note, so names are lower-cased as it compares them.
func storedColumns(conn *sqlite.Conn, t description) ([]record.Column, error) {
	columns, err := sqlite.Collect(conn, func(c *record.Column) []any { return []any{&c.Name, (*string)(&c.Type)} },
		`SELECT lower(name), CASE WHEN type LIKE '%int%' THEN 'long' WHEN type LIKE 'real' THEN 'double' ELSE 'string' END
		 FROM pragma_table_info(?, 'main')`, t.name)
	known := positions(t.Columns)
	for i, column := range columns {
		if j, ok := known[column.Name]; ok {
			columns[i] = t.Columns[j]
		}
	}
	return columns, err
}

func positions(columns []record.Column) map[string]int {
	byName := make(map[string]int, len(columns))
	for i, column := range columns {
		byName[column.Name] = i
	}
	return byName
}

// readTable runs a function on one snapshot of a table, which may not exist.
func readTable[T any](ctx context.Context, d *Database, name string, f func(*sqlite.Conn, description) (T, error)) (T, error) {
	return read(ctx, d, func(conn *sqlite.Conn) (result T, err error) {
		t, err := findTable(conn, name)
		if err != nil {
			return result, err
		}
		return f(conn, t)
	})
}

// inspect runs a function on one snapshot of a table that must exist.
func inspect[T any](ctx context.Context, d *Database, name string, f func(*transaction, description) T) (T, error) {
	return readTable(ctx, d, name, func(conn *sqlite.Conn, t description) (result T, err error) {
		if !t.exists() {
			return result, d.noTable(name)
		}
		tx := &transaction{conn: conn}
		result = f(tx, t)
		return result, tx.err
	})
}

func (d *Database) describe(ctx context.Context, name string) (description, error) {
	return inspect(ctx, d, name, func(_ *transaction, t description) description { return t })
}

// describeStored leaves out the views.
func (d *Database) describeStored(ctx context.Context) ([]description, error) {
	all, err := d.describeAll(ctx)
	return slices.DeleteFunc(all, func(t description) bool { return t.Definition.isView() }), err
}

func (d *Database) describeAll(ctx context.Context) ([]description, error) {
	return read(ctx, d, func(conn *sqlite.Conn) ([]description, error) { return describe(conn, "name IS NOT NULL") })
}

func tableNames(tables []description) (names []string) {
	for _, t := range tables {
		names = append(names, t.name)
	}
	return names
}

// Table describes one table.
func (d *Database) Table(ctx context.Context, name string) (Table, error) {
	t, err := d.describe(ctx, name)
	return t.public(), err
}

// Tables describes the tables and views, by name.
func (d *Database) Tables(ctx context.Context) ([]Table, error) {
	described, err := d.describeAll(ctx)
	return publicTables(described), err
}

func (d *Database) summarize(ctx context.Context) (DatabaseInfo, error) {
	return read(ctx, d, func(conn *sqlite.Conn) (DatabaseInfo, error) {
		var tables int64
		infos, err := sqlite.Collect(conn, func(i *DatabaseInfo) []any { return []any{&i.CreatedAt, &i.UpdatedAt, &tables, &i.Rows, &i.KeptBytes} }, `
			SELECT created_at, coalesce((SELECT at FROM _sluice_ledger ORDER BY id DESC LIMIT 1), created_at), tables, total,
			       (SELECT sum(kept_bytes) FROM _sluice_ledger WHERE kept IS NOT NULL)
			FROM (SELECT min(created_at) AS created_at FROM _sluice_database),
			     (SELECT count(*) AS tables, sum(description ->> 'rows') AS total
			      FROM _sluice_tables WHERE name IN (SELECT name FROM sqlite_schema))`)
		if err != nil {
			return DatabaseInfo{}, err
		}
		infos[0].Tables, infos[0].Cluster = int(tables), d.cluster
		if infos[0].Cluster != "" {
			infos[0].Bytes, err = conn.Int("SELECT sum(description ->> 'bytes') FROM _sluice_tables WHERE name IS NOT NULL")
		}
		return infos[0], err
	})
}
