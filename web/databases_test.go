//go:build unix

package web_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/cmd/client"
	"sluice/connectors/option"
	"sluice/connectors/relational/testserver"
	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/handlers/tdapi"
)

// typeCase is a server's column, the Sluice type that it gets, and pairs of a
// value in SQL and the SQLite value that it becomes.
type typeCase struct {
	column, becomes string
	values          []string
}

var commonTypes = []typeCase{
	{"smallint", "long", []string{"-32768", "-32768"}},
	{"bigint", "long", []string{"-9223372036854775808", "-9223372036854775808", "9223372036854775807", "9223372036854775807"}},
	{"decimal(15,2)", "double", []string{"9999999999999.99", "9999999999999.99", "-5", "-5.0"}},
	{"decimal(18,0)", "long", []string{"999999999999999999", "999999999999999999"}},
	{"decimal(19,4)", "double", []string{"12.5", "12.5", "3", "3.0"}},
	{"decimal(38,10)", "string", []string{"8.5", "'8.5000000000'", "1234567890123456789012345678.0123456789", "'1234567890123456789012345678.0123456789'"}},
	{"double precision", "double", []string{"2", "2.0", "-1.5e300", "-1.5e+300", "0.30000000000000004", "0.30000000000000004"}},
	{"float4", "double", []string{"0.1", "0.1", "16777216", "16777216.0"}},
	{"varchar(30)", "string", []string{"'0420'", "'0420'", "''", "''", "'NULL'", "'NULL'", "' é\"\t😀 '", "' é\"\t😀 '"}},
	{"text", "string", []string{"'2026-09-21'", "'2026-09-21'"}},
	{"date", "date", []string{"'1000-01-01'", "'1000-01-01'", "'9999-12-31'", "'9999-12-31'"}},
	{"int", "long", nil},
}

var postgresqlTypes = []typeCase{
	{"numeric", "string", []string{"0.12345678901234567890123", "'0.12345678901234567890123'", "'NaN'", "'NaN'"}},
	{"numeric(3,-2)", "long", []string{"12345", "12300"}},
	{"float8", "double", []string{"'NaN'", "NULL", "1", "1.0"}},
	{"boolean", "boolean", []string{"true", "1", "false", "0"}},
	{"timestamp", "timestamp", []string{"'2026-09-21 14:13:20.000001'", "'2026-09-21 14:13:20.000001'"}},
	{"timestamptz", "timestamp", []string{"'2026-09-21 23:13:20.5+09'", "'2026-09-21 14:13:20.5'", "'1800-01-01 00:00Z'", "'1800-01-01 00:00:00'"}},
	{"time", "string", []string{"'24:00'", "'24:00:00'"}},
	{"timetz", "string", []string{"'10:00:00.25+09'", "'10:00:00.25+09'"}},
	{"interval", "string", []string{"'1 year 2 days 03:00:00.5'", "'P1Y2DT3H0.5S'"}},
	{"uuid", "string", []string{"'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"}},
	{"bytea", "string", []string{`'\x00ff5c'`, "'00ff5c'", "''", "''"}},
	{"bit(4)", "string", []string{"B'0101'", "'0101'"}},
	{"mood", "string", []string{"'glad'", "'glad'"}},
	{"price", "double", []string{"1.25", "1.25"}},
	{"inet", "string", []string{"'10.0.0.0/8'", "'10.0.0.0/8'"}},
	{"int4range", "string", []string{"'[1,3]'", "'[1,4)'"}},
	{"int2vector", "string", []string{"'1 2'", "'1 2'"}},
	{"json", "json", []string{"'{\"n\":\r\n 9100000000000000001}'", `'{"n":9100000000000000001}'`, `'"N/A"'`, `'"N/A"'`, "'1.50'", "'1.50'"}},
	{"jsonb", "json", []string{`'[true, null, "a b"]'`, `'[true,null,"a b"]'`, `'"{}"'`, `'"{}"'`, `'""'`, `'""'`, `'"\"a\""'`, `'"\"a\""'`}},
	{"int[]", "json", []string{"'{{1,NULL},{3,4}}'", "'[[1,null],[3,4]]'", "'{}'", "'[]'", "'[0:1]={7,8}'", "'[7,8]'"}},
	{"text[]", "json", []string{`ARRAY['', 'NULL', NULL, 'a,"b"\{}', '1']`, `'["","NULL",null,"a,\"b\"\\{}","1"]'`}},
	{"numeric[]", "json", []string{"'{1.10,NaN}'", `'[1.10,"NaN"]'`}},
	{"bool[]", "json", []string{"'{t,f}'", "'[true,false]'"}},
	{"jsonb[]", "json", []string{`ARRAY['{"a": 1}'::jsonb]`, `'[{"a":1}]'`}},
	{"bytea[]", "json", []string{`ARRAY['\x01'::bytea]`, `'["01"]'`}},
	{"timestamptz[]", "json", []string{`'{"2026-09-21 14:00Z",infinity}'`, `'["2026-09-21 14:00:00Z","infinity"]'`}},
	{"mood[]", "json", []string{"'{glad}'", `'["glad"]'`}},
	{"price[]", "json", []string{"'{1.25}'", "'[1.25]'"}},
	{"box[]", "json", []string{"'{(1,1),(0,0);(2,2),(1,1)}'", `'["(1,1),(0,0)","(2,2),(1,1)"]'`}},
}

var mysqlTypes = []typeCase{
	{"bigint unsigned", "string", []string{"18446744073709551615", "'18446744073709551615'", "1", "'1'"}},
	{"bigint unsigned", "long", []string{"9223372036854775807", "9223372036854775807"}},
	{"int(5) zerofill", "long", []string{"42", "42"}},
	{"decimal(6,2) zerofill", "double", []string{"0.5", "0.5", "10", "10.0"}},
	{"boolean", "long", []string{"true", "1", "2", "2"}},
	{"year", "long", []string{"2026", "2026"}},
	{"bit(10)", "long", []string{"b'1000000001'", "513", "0", "0"}},
	{"date", "date", []string{"'0000-00-00'", "NULL"}},
	{"datetime(6)", "timestamp", []string{"'2026-09-21 14:13:20.000001'", "'2026-09-21 14:13:20.000001'", "'0000-00-00'", "NULL"}},
	{"timestamp(3) NULL", "timestamp", []string{"'2026-09-21 14:13:20.5'", "'2026-09-21 14:13:20.5'", "'0000-00-00'", "NULL"}},
	{"time(1)", "string", []string{"'-838:59:58.5'", "'-838:59:58.5'"}},
	{"blob", "string", []string{"x'00ff5c'", "'00ff5c'", "''", "''"}},
	{"binary(2)", "string", []string{"'a'", "'6100'"}},
	{"varchar(9) CHARACTER SET latin1", "string", []string{"'é'", "'é'"}},
	{"varchar(9) COLLATE utf8mb4_bin", "string", []string{`'a\\b'`, `'a\b'`}},
	{"enum('1','b')", "string", []string{"'1'", "'1'"}},
	{"set('a','b')", "string", []string{"'b,a'", "'a,b'"}},
	{"uuid", "string", []string{"'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'"}},
	{"json", "string", []string{`'{"n": 9100000000000000001}'`, `'{"n": 9100000000000000001}'`}},
}

func TestPostgreSQLSource(t *testing.T) {
	t.Parallel()
	server := databaseServer{testserver.PostgreSQL(t), "timestamp", "'-infinity'"}
	server.Connect(t)("CREATE TYPE mood AS ENUM ('glad'); CREATE DOMAIN price AS numeric(6,2)")
	server.test(t, postgresqlTypes)
}

func TestMySQLSource(t *testing.T) {
	t.Parallel()
	databaseServer{testserver.MariaDB(t), "datetime", "'2026-00-15 00:00:00'"}.test(t, mysqlTypes)
}

type databaseServer struct {
	*testserver.Server
	// timestamp is the type without a zone, and noTime a value of it that is no instant.
	timestamp, noTime string
}

func (d databaseServer) test(t *testing.T, types []typeCase) {
	t.Run("types", func(t *testing.T) { d.keepsEveryValue(t, slices.Concat(commonTypes, types)) })
	t.Run("time zones", d.keepsInstantsAndWallClocks)
	t.Run("values without a place", d.neverAltersAValue)
	t.Run("times before year one", d.findsTheEarliestTime)
	t.Run("exactly once", d.loadsEachRowOnce)
	t.Run("late commit", d.findsALateCommit)
	t.Run("rows behind the lookback", d.findsRowsBehindTheLookback)
	t.Run("catching up", d.catchesUp)
	t.Run("catching up without a key", d.catchesUpWithoutAKey)
	t.Run("keys that start again", d.noticesKeysThatStartAgain)
	t.Run("edits or other rows", d.tellsEditsFromOtherRows)
	t.Run("a part of the key", d.followsAPartOfTheKey)
	t.Run("an edit of every row", d.asksOnceAboutAnEditOfEveryRow)
	t.Run("history behind a cursor that was set", d.keepsToACursorThatWasSet)
	t.Run("a column named time", d.keepsDurationsNamedTime)
	t.Run("late versions", d.mergesNoOlderVersionOverANewer)
	t.Run("new columns without a key", d.asksWhenKeylessRowsChangeShape)
	t.Run("edits without a key", d.asksWhenKeylessRowsAreEdited)
	t.Run("edits", d.mergesEdits)
	t.Run("versions", d.mergesTheNewestVersion)
	t.Run("nothing else set", d.mergesWithNothingElseSet)
	t.Run("erased rows", d.countsErasedRows)
	t.Run("many tables", d.keepsEveryTableEqual)
	t.Run("exports", d.testExports)
	if *chinook != "" {
		t.Run("Chinook", d.copiesChinook)
	}
	t.Run("doubling", d.asksBeforeDoubling)
}

// open returns Sluice, the in block that reads the server, and a session on it.
func (d databaseServer) open(t *testing.T, source option.Values) (*sluice, option.Values, testserver.Session) {
	return open(t), d.Login.With(source).With(option.Values{"type": d.Type}), d.Connect(t)
}

func (s *sluice) expectRows(sql string, want ...string) {
	s.Helper()
	if got := s.query(sql); !slices.Equal(got, want) {
		s.Errorf("%s\n got %q\nwant %q", sql, got, want)
	}
}

// expectNoStoredRows asks SQLite itself, which can tell how a value is stored.
func (s *sluice) expectNoStoredRows(sql string) {
	s.Helper()
	conn, err := sqlite.Open(filepath.Join(s.dir.Databases(), "db.sqlite"), sqlite.ReadOnly)
	if err != nil {
		s.Fatal(err)
	}
	defer conn.Close()
	rows, err := sqlite.Collect(conn, func(row *string) []any { return []any{row} }, sql)
	if err != nil || rows != nil {
		s.Errorf("got %q (%v)", rows, err)
	}
}

func (d databaseServer) keepsEveryValue(t *testing.T, types []typeCase) {
	s, in, sql := d.open(t, option.Values{"table": "typed", "order_by": "id"})
	const rows = 5
	columns, given := []string{"id int"}, make([]string, rows)
	var checks []string
	for i, c := range types {
		columns = append(columns, fmt.Sprintf("c%d %s", i, c.column))
		for row := range rows {
			value, stored := "NULL", "NULL"
			if 2*row < len(c.values) {
				value, stored = c.values[2*row], c.values[2*row+1]
			}
			given[row] += ", " + value
			checks = append(checks, fmt.Sprintf("SELECT '%s: ' || quote(c%d) FROM it WHERE id = %d AND (c%[2]d IS NOT %[4]s OR typeof(c%[2]d) <> typeof(%[4]s))",
				strings.ReplaceAll(c.column, "'", ""), i, row, stored))
		}
	}
	sql("CREATE TABLE typed (" + strings.Join(columns, ", ") + ")")
	for row, values := range given {
		sql(fmt.Sprintf("INSERT INTO typed VALUES (%d%s)", row, values))
	}
	s.save(in, client.Params{"mode": "replace"})
	s.succeeded(s.run())
	s.expectRows("SELECT count(*) FROM it", fmt.Sprint(rows))
	s.expectNoStoredRows(strings.Join(checks, " UNION ALL "))

	preview := s.get(fmt.Sprint("/api/previews/", s.succeeded(s.issue("/api/previews", client.Params{"in": in})).ID))
	for i, c := range types {
		if !strings.Contains(preview, fmt.Sprintf(`"name":"c%d","type":%q`, i, c.becomes)) {
			t.Errorf("c%d, %s, is not a %s in %.300s", i, c.column, c.becomes, preview)
		}
	}
}

func (d databaseServer) keepsInstantsAndWallClocks(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"query": "SELECT wall, instant, instant FROM zoned"})
	instant := map[string]string{"postgresql": "timestamptz", "mysql": "timestamp"}[d.Type]
	sql(fmt.Sprintf("CREATE TABLE zoned (wall %s, instant %s); INSERT INTO zoned VALUES ('2026-09-21 10:00', '2026-09-21 10:00')", d.timestamp, instant))
	s.save(in, client.Params{"mode": "replace", "default_timezone": "Asia/Tokyo"})
	s.succeeded(s.run())
	s.expectRows("SELECT wall, instant, instant_2 FROM it", "2026-09-21 10:00:00+09:00,2026-09-21 19:00:00+09:00,2026-09-21 19:00:00+09:00")
}

func (d databaseServer) neverAltersAValue(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "odd", "incremental": "true", "incremental_columns": "at"})
	sql(fmt.Sprintf("CREATE TABLE odd (at %s); INSERT INTO odd VALUES (%s), ('2027-01-01')", d.timestamp, d.noTime))
	s.save(in, nil)
	text := strings.Trim(d.noTime, "'")
	if job := s.run(); job.Status != catalog.Failed || !strings.Contains(job.Error, text) {
		t.Errorf("the job is %s: %s", job.Status, job.Error)
	}
	s.must(s.update(client.Params{"in": in, "out": client.Params{"column_options": client.Params{"at": client.Params{"type": "string"}}}}))
	for range 2 {
		s.succeeded(s.run())
		s.expectRows("SELECT at FROM it ORDER BY 1", text, "2027-01-01 00:00:00")
	}
}

func (d databaseServer) findsTheEarliestTime(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "early", "incremental": "true", "incremental_columns": "at"})
	earliest := map[string]string{"postgresql": "-infinity", "mysql": "0000-00-00 00:00:00"}[d.Type]
	sql("CREATE TABLE early (id int PRIMARY KEY, at timestamp NULL); INSERT INTO early VALUES (1, '2027-01-01')")
	s.save(in, client.Params{"column_options": client.Params{"at": client.Params{"type": "string"}}})
	s.succeeded(s.run())
	sql("INSERT INTO early VALUES (2, '" + earliest + "')")
	for range 2 {
		s.succeeded(s.run())
		s.expectRows("SELECT at FROM it WHERE id = 2", earliest)
	}
}

// loadsEachRowOnce mixes ties, late rows, NULLs, twins, failed runs and changes of the lookback.
func (d databaseServer) loadsEachRowOnce(t *testing.T) {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	// value spells step n; late is how many steps lie within the lookback.
	integer := func(first int64) func(int) string {
		return func(n int) string { return fmt.Sprint(first + 250*int64(n)) }
	}
	stamp := func(n int) string {
		return start.Add(time.Duration(n) * 15 * time.Minute).Format("'" + time.DateTime + "'")
	}
	for seed, c := range []struct {
		column, key string
		value       func(n int) string
		late        int
	}{
		{d.timestamp, "PRIMARY KEY", stamp, 4},
		{d.timestamp, "", stamp, 4},
		{"date", "PRIMARY KEY", func(n int) string { return start.AddDate(0, 0, n-200).Format("'" + time.DateOnly + "'") }, 1},
		{"int", "PRIMARY KEY", integer(-2000), 4},
		{"bigint", "", integer(1e11 - 5000), 4},
		{"bigint", "PRIMARY KEY", integer(9e18 + 1), 4},
		{"varchar(9)", "", func(n int) string { return fmt.Sprintf("'o''%03d'", n) }, 0},
	} {
		t.Run(c.column+" "+c.key, func(t *testing.T) {
			table := fmt.Sprint("arrivals", seed)
			s, in, sql := d.open(t, option.Values{"table": table, "incremental": "true", "incremental_columns": "at", "ssl": "disable"})
			sql(fmt.Sprintf("CREATE TABLE %s (id int %s, at %s, edits int DEFAULT 0)", table, c.key, c.column))
			s.save(in, nil)
			random, step := rand.New(rand.NewPCG(uint64(seed), 1)), 4
			var want []string
			for round := range 14 {
				for range random.IntN(6) {
					step += random.IntN(3)
					id, value := len(want), c.value(step-random.IntN(c.late+1))
					if c.key == "" {
						id = random.IntN(2) // twins are common
					}
					if random.IntN(6) == 0 {
						value = "NULL"
					}
					sql(fmt.Sprintf("INSERT INTO %s (id, at) VALUES (%d, %s)", table, id, value))
					want = append(want, fmt.Sprint(id))
				}
				if c.key != "" {
					sql("UPDATE " + table + " SET edits = edits + 1 WHERE at IS NOT NULL")
				}
				if round == 9 {
					s.must(s.update(client.Params{"in": in.With(option.Values{"lookback": "30d", "lookback_values": "100000"})}))
				}
				if round%5 == 2 {
					sql("ALTER TABLE " + table + " RENAME TO away")
					if s.run().Status != catalog.Failed {
						t.Error("a run without its table succeeded")
					}
					sql("ALTER TABLE away RENAME TO " + table)
					continue
				}
				s.succeeded(s.run())
			}
			slices.Sort(want)
			s.expectRows("SELECT id FROM it ORDER BY CAST(id AS TEXT)", want...)
			if counts := s.succeeded(s.run()).Counts; counts.Loaded != 0 || counts.Read >= int64(len(want)) {
				t.Errorf("with nothing new in %d rows, a run counts %+v", len(want), counts)
			}
		})
	}
}

func (d databaseServer) findsALateCommit(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "serial_ids", "incremental": "true"})
	sql("CREATE TABLE serial_ids (id serial PRIMARY KEY, who text)")
	s.save(in, nil)
	slow := d.Connect(t)
	slow("BEGIN; INSERT INTO serial_ids (who) VALUES ('slow')")
	sql("INSERT INTO serial_ids (who) VALUES ('quick')")
	s.succeeded(s.run())
	s.expectRows("SELECT id, who FROM it", "2,quick")
	slow("COMMIT")
	s.succeeded(s.run())
	s.expectRows("SELECT id, who FROM it", "2,quick", "1,slow")
}

func (d databaseServer) findsRowsBehindTheLookback(t *testing.T) {
	for i, c := range []struct {
		key, follows string
		out          client.Params
	}{
		{"PRIMARY KEY", "id", client.Params{"mode": "append"}},
		{"PRIMARY KEY", "at", client.Params{"mode": "append", "force": true}},
		{"PRIMARY KEY", "at", nil},
		{"PRIMARY KEY", "code", client.Params{"mode": "append"}},
		{"", "at", nil},
	} {
		table := fmt.Sprint("behind", i)
		s, in, sql := d.open(t, option.Values{"table": table, "incremental": "true", "incremental_columns": c.follows})
		sql(fmt.Sprintf("CREATE TABLE %s (id int %s, at %s, code varchar(9), edits int DEFAULT 0)", table, c.key, d.timestamp))
		insert := "INSERT INTO " + table + " (id, at, code) VALUES "
		sql(insert + "(1, '2026-01-01', 'a'), (9000, '2026-12-01', 'x')")
		s.save(in, c.out)
		s.succeeded(s.run())
		sql(insert + "(2, '2026-02-01', 'b'), (9001, '2026-12-02', 'y')")
		if c.key != "" {
			sql("UPDATE " + table + " SET edits = 1 WHERE id = 1")
		}
		s.succeeded(s.run())
		s.expectRows("SELECT id FROM it ORDER BY id", "1", "2", "9000", "9001")
		if counts := s.succeeded(s.run()).Counts; counts.Loaded != 0 || counts.Read > 2 {
			t.Errorf("following %s, the next run counts %+v", c.follows, counts)
		}
	}
}

func (d databaseServer) keepsToACursorThatWasSet(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "skipped", "incremental": "true"})
	sql("CREATE TABLE skipped (id int PRIMARY KEY); INSERT INTO skipped VALUES (1), (5000), (9000)")
	s.save(in, client.Params{"mode": "append"})
	s.must(s.update(client.Params{"config_diff": client.Params{"in": record.Cursor{"column": "id", "position": "4000"}}}))
	s.succeeded(s.run())
	for _, late := range []string{"6000", "7000"} {
		sql("INSERT INTO skipped VALUES (" + late + ")")
		s.succeeded(s.run())
	}
	s.expectRows("SELECT id FROM it ORDER BY id", "5000", "6000", "7000", "9000")
}

func (d databaseServer) keepsDurationsNamedTime(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "laps", "incremental": "true"})
	sql("CREATE TABLE laps (id int PRIMARY KEY, time int); INSERT INTO laps VALUES (1, 62), (2, NULL)")
	s.save(in, nil)
	s.succeeded(s.run())
	s.expectRows("SELECT sum(time_), count(time_) FROM it", "62,1")
}

func (d databaseServer) mergesNoOlderVersionOverANewer(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "late_versions", "incremental": "true"})
	sql("CREATE TABLE late_versions (n int PRIMARY KEY, id int, v text, updated_at " + d.timestamp + ")")
	s.save(in, client.Params{"mode": "merge", "merge_keys": "id"})
	for _, rows := range []string{"(1, 1, 'new', '2026-06-01 12:00'), (2, 1, 'old', '2026-01-01')", "(3, 1, 'older', '2026-06-01 11:50')", "(4, 1, 'oldest', '2025-01-01')"} {
		sql("INSERT INTO late_versions VALUES " + rows)
		s.succeeded(s.run())
		s.expectRows("SELECT id, v FROM it", "1,new")
	}
}

func (d databaseServer) asksWhenKeylessRowsChangeShape(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "shapes", "incremental": "true", "incremental_columns": "id"})
	sql("CREATE TABLE shapes (id int, v text); INSERT INTO shapes VALUES (1, 'a'), (2, 'b')")
	s.save(in, nil)
	s.succeeded(s.run())
	sql("ALTER TABLE shapes ADD COLUMN z int DEFAULT 7; INSERT INTO shapes (id, v) VALUES (3, 'c')")
	s.stopped(s.run(), "2 rows may be in it already")
	for _, skips := range []bool{true, false} {
		s.must(s.update(client.Params{"in": in, "out": client.Params{"skip_held_rows": skips}}))
		s.succeeded(s.run())
		s.expectRows("SELECT id FROM it ORDER BY id", "1", "2", "3")
	}
	sql("UPDATE shapes SET v = 'edited' WHERE id = 2")
	s.stopped(s.run(), "1 row may be in it already")
	s.must(s.update(client.Params{"in": in, "out": client.Params{"mode": "merge", "merge_keys": "id"}}))
	s.succeeded(s.run())
	s.expectRows("SELECT v FROM it ORDER BY id", "a", "edited", "c")
}

func (d databaseServer) asksWhenKeylessRowsAreEdited(t *testing.T) {
	for _, follows := range []string{"at", "code"} {
		table := "edited_" + follows
		s, in, sql := d.open(t, option.Values{"table": table, "incremental": "true", "incremental_columns": follows})
		sql(fmt.Sprintf("CREATE TABLE %s (v int, at %s, code varchar(9)); INSERT INTO %[1]s VALUES (1, '2026-01-01', 'a'), (2, NULL, NULL)", table, d.timestamp))
		s.save(in, nil)
		s.succeeded(s.run())
		sql("INSERT INTO " + table + " VALUES (3, NULL, NULL)")
		s.succeeded(s.run())
		sql("UPDATE " + table + " SET v = 9 WHERE v = 2")
		s.stopped(s.run(), "1 row may be in it already")
		s.expectRows("SELECT v FROM it ORDER BY v", "1", "2", "3")
	}
}

func (d databaseServer) mergesEdits(t *testing.T) {
	s, in, sql := d.open(t, option.Values{
		"query": "SELECT * FROM products", "incremental": "true", "incremental_columns": "updated_at, version", "key_columns": "id",
	})
	// The row from the future must not take the cursor with it.
	sql("CREATE TABLE products (id int, price int, version int, updated_at " + d.timestamp + "); " +
		"INSERT INTO products VALUES (1, 5, 1, '2027-02-01 08:00'), (2, 9, 1, '2099-01-01')")
	s.save(in, client.Params{"mode": "merge", "merge_keys": "id"})
	s.succeeded(s.run())
	for i, edit := range []string{"price = 6, version = 2", "price = 7, updated_at = '2027-02-01 09:00'", "price = 6", "price = 7"} {
		sql("UPDATE products SET " + edit + " WHERE id = 1")
		if counts := s.succeeded(s.run()).Counts; counts.Changed != 1 {
			t.Errorf("after %s a run counts %+v", edit, counts)
		}
		s.expectRows("SELECT id, price FROM it ORDER BY id", fmt.Sprint("1,", 6+i%2), "2,9")
	}
}

func (d databaseServer) asksBeforeDoubling(t *testing.T) {
	s, whole, sql := d.open(t, option.Values{"table": "stock"})
	sql("CREATE TABLE stock (id int PRIMARY KEY); INSERT INTO stock VALUES (1), (2)")
	incremental := whole.With(option.Values{"incremental": "true"})
	create := func(name, table string, in option.Values) error {
		_, err := client.Post[tdapi.Connector](t.Context(), s.Client, "/v3/bulk_loads", client.Params{"name": name, "database": "db", "table": table, "in": in})
		return err
	}

	once := client.Params{"in": whole, "database": "db", "table": "copy"}
	s.succeeded(s.issue("/api/loads", once))
	if job := s.issue("/api/loads", once); !strings.Contains(job.Error, "already holds the rows of stock") {
		t.Errorf("the same one-off load again is %s: %s", job.Status, job.Error)
	}
	s.refused(create("it", "it", whole), "a second run doubles them")
	s.must(create("others", "copy", incremental.With(option.Values{"where": "id > 2"})))
	s.succeeded(s.issue("/api/loads", client.Params{"in": incremental, "database": "db", "table": "tried"}))
	s.must(create("heir", "tried", incremental))
	s.must(create("second", "tried", incremental))
	sql("INSERT INTO stock VALUES (3)")
	s.succeeded(s.issue("/v3/bulk_loads/heir/jobs", nil))
	s.succeeded(s.issue("/v3/bulk_loads/second/jobs", nil))
	sql("DELETE FROM stock WHERE id = 3")
	s.expectRows("SELECT id FROM tried ORDER BY id", "1", "2", "3")

	s.save(whole, client.Params{"mode": "replace"})
	s.succeeded(s.run())
	s.refused(s.update(client.Params{"in": whole}), "a second run doubles them")
	s.must(s.update(client.Params{"in": incremental, "out": client.Params{"mode": "append"}}))
	for _, table := range []string{"it", "fresh", "copy", "fresh"} {
		s.must(s.update(client.Params{"table": table}))
		s.succeeded(s.run())
		s.expectRows("SELECT id FROM "+table+" ORDER BY id", "1", "2")
	}
}

func (d databaseServer) mergesTheNewestVersion(t *testing.T) {
	for i, source := range []option.Values{{"table": "history0", "order_by": "at -- why"}, {"query": "SELECT * FROM history1", "key_columns": "sku"}} {
		s, in, sql := d.open(t, source.With(option.Values{"incremental": "true", "incremental_columns": "at"}))
		sql(fmt.Sprintf("CREATE TABLE history%d (id int PRIMARY KEY, sku int, at int)", i))
		s.save(in, client.Params{"mode": "merge", "merge_keys": "sku"})
		for _, id := range []int{10, 20} {
			sql(fmt.Sprintf("INSERT INTO history%d VALUES (%d, 1, %[2]d + 5), (%[2]d + 1, 1, %[2]d)", i, id))
			s.succeeded(s.run())
			s.expectRows("SELECT id FROM it", fmt.Sprint(id))
		}
	}
}
