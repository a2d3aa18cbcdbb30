package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/db/dialect"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

// adapt applies the dialect to a statement that has compiled as it was written,
// which is also how its errors and its columns are named.
func (q *fileQuery) adapt(ctx context.Context) error {
	statement := dialect.Parse(q.query.SQL)
	if err := statement.CheckCasts(); err != nil {
		return err
	}
	stored, err := q.describe(ctx)
	if err != nil {
		return err
	}
	q.result = newResult(q.stmt.Columns(), stored)
	q.noteZones(statement.InDateFunctions(), stored)
	if q.readsSchema {
		if statement, err = q.maskSchema(statement); err != nil {
			return err
		}
	}
	// If the faster spelling is past a limit, the first still gives the answer.
	if faster, err := q.conn.Prepare(statement.UseTimeIndex()); err == nil {
		q.stmt.Close()
		q.stmt = faster
	}
	return nil
}

// maskSchema has the statement read copies of the schema tables, without Sluice's own tables.
func (q *fileQuery) maskSchema(statement dialect.Statement) (_ dialect.Statement, err error) {
	copyOf := func(database string) string {
		if database == "" || database == "main" {
			database = q.query.Database
		}
		return "temp." + sqlite.Quote("schema of "+database)
	}
	for name := range q.databases {
		err = cmp.Or(err, q.conn.ExecTrusted(fmt.Sprintf(`PRAGMA query_only = OFF;
			CREATE TABLE %s AS SELECT * FROM %s.sqlite_schema WHERE name NOT GLOB ?1 AND tbl_name NOT GLOB ?1 AND name NOT GLOB 'sqlite_*';
			PRAGMA query_only = ON`, copyOf(name), sqlite.Quote(name)), naming.OwnPrefix+"*"))
	}
	if err != nil {
		return statement, err
	}
	sql := statement.ReplaceSchemaTables(copyOf)
	q.stmt.Close()
	q.masked = true
	q.stmt, err = q.conn.Prepare(sql)
	return dialect.Parse(sql), err
}

// storedColumn is what a table knows of a column that a statement reads.
type storedColumn struct {
	Type     record.Type
	Timezone string
}

func (q *fileQuery) describe(ctx context.Context) (map[sqlite.Column]storedColumn, error) {
	stored, described := map[sqlite.Column]storedColumn{}, map[sqlite.Column]bool{}
	for key := range q.read {
		key.Origin = ""
		d, attached := q.databases[key.Database]
		if !attached || described[key] {
			continue
		}
		described[key] = true
		columns, timezone, err := d.Describe(ctx, key.Table)
		if err != nil {
			return nil, err
		}
		for _, column := range columns {
			key.Origin = column.Name
			stored[key] = storedColumn{column.Type, timezone}
		}
	}
	return stored, nil
}

func (q *fileQuery) noteZones(inDateFunctions map[string]bool, stored map[sqlite.Column]storedColumn) {
	var notes []string
	for key := range q.read {
		if column := stored[key]; inDateFunctions[key.Origin] && column.Type == record.Timestamp && cmp.Or(column.Timezone, "UTC") != "UTC" {
			notes = append(notes, fmt.Sprintf("%s.%s is stored in %s, but SQLite's date functions answer in UTC. For the day in %[3]s, write TD_TIME_FORMAT(%[2]s, 'yyyy-MM-dd', '%[3]s')",
				key.Table, key.Origin, column.Timezone))
		}
	}
	slices.Sort(notes)
	for _, note := range notes {
		if q.query.Note != nil {
			q.query.Note(note)
		}
	}
}
