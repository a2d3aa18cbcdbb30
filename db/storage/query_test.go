package storage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/sandbox"
)

const forever = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func TestQueryResults(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "ok:boolean at:timestamp j:json none", row{true, "2026-09-21 14:13:20", `[1,2]`, nil, 5})
	for sql, want := range map[string]string{
		"SELECT * FROM t; -- done":                                   "ok:boolean at:timestamp j:json none time:long | 1,2026-09-21 14:13:20,[1,2],null,5",
		"SELECT x FROM (SELECT at AS x FROM shop.T) WHERE false":     "x:timestamp | ",
		"SELECT count(*), 1.0 a, '' b, NULL c, x'0f' d FROM t":       "count(*):long a:double b:string c d:string | 1,1.0,,null,0f",
		"SELECT false x UNION ALL SELECT ok FROM main.t":             "x:boolean | 0;1",
		"SELECT time FROM t UNION ALL SELECT 0.5":                    "time:double | 5.0;0.5",
		"SELECT value FROM json_each('[9007199254740993, 0.5]')":     "value:string | 9007199254740993;0.5",
		"SELECT value FROM t, json_each(j)":                          "value:long | 1;2",
		"SELECT count(*) n FROM shop.SQLITE_MASTER":                  "n:long | 1",
		"SELECT CAST(at AS text) at FROM t UNION ALL SELECT 'Total'": "at:string | 2026-09-21 14:13:20;Total",
		"SELECT sqlite_schema.name FROM sqlite_schema":               "name:string | t",
		forever + "SELECT max(i) m FROM (SELECT i FROM n LIMIT 9)":   "m:long | 9",
	} {
		rows, columns, err := s.try(sandbox.Query{SQL: sql})
		s.ok(err)
		s.equal(columns+" | "+rows, want)
	}
	many := strings.Split(s.query(forever+"SELECT 'r' || CAST(i AS varchar) FROM n LIMIT 20000"), ";")
	s.equal(row{len(many), many[4096], many[19999]}, "[20000 r4097 r20000]")
}

func TestQueriesOnlyRead(t *testing.T) {
	s := newShop(t)
	s.load(into(record.Append), "a:long", row{1, 1})
	copied := filepath.Join(t.TempDir(), "copy.sqlite")
	for _, sql := range []string{
		"", "-- nothing", "SELECT 1; SELECT 2", "SELECT 1; DELETE FROM t", "SELECT 1\x00; DELETE FROM t", `SELECT "misspelt" FROM t`,
		"DELETE FROM t RETURNING a", "WITH x AS (SELECT 1) INSERT INTO t VALUES (2, 2)", "DROP TABLE t", "CREATE TEMP TABLE x (a)",
		"BEGIN", "PRAGMA query_only = OFF", "SELECT * FROM pragma_database_list", "VACUUM", "REINDEX", "ANALYZE",
		"VACUUM INTO '" + copied + "'", "ATTACH '" + s.db.path + "' AS again", "SELECT load_extension('x')",
		"SELECT * FROM _sluice_ledger", "SELECT count(*) FROM _SLUICE_TABLES", "SELECT 1 WHERE EXISTS (SELECT 1 FROM shop._sluice_seen)",
		"SELECT * FROM 'sqlite_master'", "SELECT * FROM sqlite_temp_master",
		"SELECT * FROM sqlite_dbpage", "SELECT count(*) FROM DBSTAT", "SELECT * FROM shop.missing", "SELECT * FROM temp.x",
		"SELECT rpad('', 100000000, 'x')", "SELECT '" + strings.Repeat("x", 1<<20) + "'",
	} {
		if _, _, err := s.try(sandbox.Query{SQL: sql}); fault.KindOf(err) != fault.Invalid {
			t.Errorf("%.60q: %v", sql, err)
		}
	}
	if _, err := os.Stat(copied); err == nil {
		t.Error("a query copied the database")
	}
	s.equal(s.query("SELECT * FROM t"), "1,1")
}

func TestQueriesSeeOnlyAllowedDatabases(t *testing.T) {
	s := newShop(t)
	for _, name := range []string{"crm", "payroll"} {
		writer := must(must(s.Create(t.Context(), name)).Writer(t.Context()))
		load := must(writer.Begin(t.Context(), Plan{Table: "people", Mode: record.Append}))
		s.ok(load.Write(t.Context(), columns("ok:boolean"), batchOf(row{true, 1})))
		s.commit(load, loaded(1))
		writer.Release()
	}
	q := sandbox.Query{SQL: `SELECT ok FROM "CRM".people`}
	_, _, err := s.try(q)
	s.refused(err, fault.Forbidden, "crm")

	q.MayRead = func(database string) error {
		if strings.HasPrefix(database, "pay") {
			return fault.New(fault.Forbidden, "not yours")
		}
		return nil
	}
	rows, columns, err := s.try(q)
	s.equal(row{rows, columns, err}, "[1 ok:boolean <nil>]")
	for sql, kind := range map[string]fault.Kind{
		"SELECT * FROM crm.people, payroll.people": fault.Forbidden,
		"SELECT * FROM pay_missing.people":         fault.Forbidden,
		"SELECT * FROM missing.people":             fault.Invalid,
		"SELECT * FROM people":                     fault.Invalid,
		"SELECT * FROM crm._sluice_ledger":         fault.Invalid,
		"DELETE FROM crm.people":                   fault.Invalid,
	} {
		q.SQL = sql
		_, _, err := s.try(q)
		s.refused(err, kind, "")
	}
}

// Two callers may both find a database unopened, and the first may be reading by the time the second has its turn.
func TestComingSecondToOpenWaitsForNoReader(t *testing.T) {
	s := newShop(t)
	_, err := read(t.Context(), s.db, func(*sqlite.Conn) (struct{}, error) {
		return struct{}{}, s.db.openOnce(t.Context())
	})
	s.ok(err)
}
