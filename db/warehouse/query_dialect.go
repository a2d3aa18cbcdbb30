package warehouse

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sluice/db/dialect"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

// adapt applies the dialect to a statement that has compiled as it was written,
// which is also how its errors and its columns are named.
func (s *sandbox) adapt(ctx context.Context) error {
	statement := dialect.Parse(s.query.SQL)
	if err := statement.CheckCasts(); err != nil {
		return err
	}
	stored, err := s.describe(ctx)
	if err != nil {
		return err
	}
	s.result = newResult(s.stmt.Columns(), stored)
	s.noteZones(statement.InDateFunctions(), stored)
	if s.readsSchema {
		if statement, err = s.maskSchema(statement); err != nil {
			return err
		}
	}
	// If the faster spelling is past a limit, the first still gives the answer.
	if faster, err := s.conn.Prepare(statement.UseTimeIndex()); err == nil {
		s.stmt.Close()
		s.stmt = faster
	}
	return nil
}

// maskSchema has the statement read copies of the schema tables, without Sluice's own tables.
func (s *sandbox) maskSchema(statement dialect.Statement) (_ dialect.Statement, err error) {
	copyOf := func(database string) string {
		if database == "" || database == "main" {
			database = s.query.Database
		}
		return "temp." + sqlite.Quote("schema of "+database)
	}
	for name := range s.databases {
		err = cmp.Or(err, s.conn.ExecTrusted(fmt.Sprintf(`PRAGMA query_only = OFF;
			CREATE TABLE %s AS SELECT * FROM %s.sqlite_schema WHERE name NOT GLOB ?1 AND tbl_name NOT GLOB ?1 AND name NOT GLOB 'sqlite_*';
			PRAGMA query_only = ON`, copyOf(name), sqlite.Quote(name)), ownPrefix+"*"))
	}
	if err != nil {
		return statement, err
	}
	sql := statement.ReplaceSchemaTables(copyOf)
	s.stmt.Close()
	s.masked = true
	s.stmt, err = s.conn.Prepare(sql)
	return dialect.Parse(sql), err
}

// storedColumn is what a table knows of a column that a statement reads.
type storedColumn struct {
	Type     record.Type
	Timezone string
}

func (s *sandbox) describe(ctx context.Context) (map[sqlite.Column]storedColumn, error) {
	stored, described := map[sqlite.Column]storedColumn{}, map[sqlite.Column]bool{}
	for key := range s.read {
		key.Origin = ""
		if s.databases[key.Database] == nil || described[key] {
			continue
		}
		described[key] = true
		table, err := s.databases[key.Database].Table(ctx, key.Table)
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return nil, err
		}
		for _, column := range table.Columns {
			key.Origin = column.Name
			stored[key] = storedColumn{column.Type, table.Timezone}
		}
	}
	return stored, nil
}

func (s *sandbox) noteZones(inDateFunctions map[string]bool, stored map[sqlite.Column]storedColumn) {
	var notes []string
	for key := range s.read {
		if column := stored[key]; inDateFunctions[key.Origin] && column.Type == record.Timestamp && cmp.Or(column.Timezone, "UTC") != "UTC" {
			notes = append(notes, fmt.Sprintf("%s.%s is stored in %s, but SQLite's date functions answer in UTC. For the day in %[3]s, write TD_TIME_FORMAT(%[2]s, 'yyyy-MM-dd', '%[3]s')",
				key.Table, key.Origin, column.Timezone))
		}
	}
	slices.Sort(notes)
	for _, note := range notes {
		if s.query.Note != nil {
			s.query.Note(note)
		}
	}
}
