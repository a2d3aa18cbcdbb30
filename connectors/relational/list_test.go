//go:build unix

package relational_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// sql runs statements whose names are in double quotes.
func (s subject) sql(t *testing.T, statements string) {
	t.Helper()
	if s.Type == "mysql" {
		statements = strings.ReplaceAll(statements, `"`, "`")
	}
	s.Connect(t)(statements)
}

// list returns the tables, and a line for each.
func (s subject) list(t *testing.T, options option.Values) (tables []connectors.Table, lines []string) {
	t.Helper()
	listing, err := s.harness(t, options).ListTables(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range listing.Tables {
		line := fmt.Sprint(table.Name, " ", table.Method, " ", table.Key)
		if table.OnRequest {
			line += " on request"
		}
		lines = append(lines, strings.TrimSpace(line+" "+table.Unavailable))
	}
	return listing.Tables, lines
}

func (s subject) listsTables(t *testing.T) {
	s.sql(t, `CREATE SCHEMA listed;
		CREATE TABLE listed."Order Lines" (order_id int, line int, "updatedAt" timestamp NULL, PRIMARY KEY (order_id, line));
		CREATE TABLE listed.log (note text, updated_at timestamp NULL);
		CREATE TABLE listed.prices (id int PRIMARY KEY, price_updated_at timestamp NULL, updated_at text);
		CREATE TABLE listed."a.b" (id int PRIMARY KEY);
		CREATE TABLE listed."<x>" (id int PRIMARY KEY);
		CREATE VIEW listed.cheap AS SELECT id FROM listed.prices;
		INSERT INTO listed."Order Lines" VALUES (1, 1, NULL); INSERT INTO listed.log VALUES ('a', NULL);
		INSERT INTO listed.prices (id) VALUES (1); INSERT INTO listed."a.b" VALUES (1); INSERT INTO listed."<x>" VALUES (1)`)
	options := option.Values{"schemas": "listed"}
	tables, lines := s.list(t, options)
	expect(t, lines, "listed.<x> whole []", "listed.Order Lines changes [order_id line]", `listed."a.b" whole [id]`,
		"listed.cheap whole [] on request", "listed.log whole []", "listed.prices whole [id]")
	expect(t, tables[1].Columns, "order_id", "line", "updatedAt")
	for _, table := range tables {
		h := s.harness(t, options).ForTable(table)
		h.Merges = true
		if rows := h.MustFetch().Lines; len(rows) != 1 {
			t.Errorf("%s has the rows %q", table.Name, rows)
		}
	}
	if tables, _ := s.list(t, options.With(option.Values{"views": "true"})); tables[3].OnRequest {
		t.Error("with views, a view is still on request")
	}
	_, err := s.harness(t, option.Values{"schemas": "lsted"}).ListTables(t.Context())
	refused(t, err, fault.Invalid, `did you mean "listed"`)

	s.sql(t, "CREATE TABLE aaa_usual (id int)")
	if tables, _ := s.list(t, nil); tables[0].Name != "aaa_usual" || !strings.HasSuffix(tables[0].FullName, ".aaa_usual") {
		t.Errorf("the first table is %+v", tables[0])
	}
	if s.Type == "mysql" {
		s.sql(t, "CREATE TABLE aaa_touched (id int PRIMARY KEY, touched datetime ON UPDATE current_timestamp)")
		_, lines := s.list(t, nil)
		expect(t, lines[:1], "aaa_touched changes [id]")
		if strings.Contains(strings.Join(lines, " "), "listed.") {
			t.Errorf("other databases are listed: %q", lines)
		}
	}
}

func (s subject) followsChanges(t *testing.T) {
	s.sql(t, `CREATE TABLE followed (id int PRIMARY KEY, updated_at timestamp NULL);
		INSERT INTO followed VALUES (1, '2026-01-01'), (2, '2026-02-01'), (3, '2026-03-01')`)
	options := option.Values{"table": "followed", "incremental": "true"}
	h, appending := s.harness(t, options), s.harness(t, options)
	h.Merges, h.FollowDeletes = true, true
	if first := h.MustFetch(); !first.Whole || first.Reshaped || first.Listed != nil || first.Cursor["column"] != "updated_at" {
		t.Errorf("the first run gave %+v", first.Result)
	}
	appending.MustFetch()

	s.sql(t, "DELETE FROM followed WHERE id = 2; INSERT INTO followed VALUES (4, '2026-04-01')")
	second := h.MustFetch()
	expect(t, second.Lines.Column(t, "id"), "3", "4")
	expect(t, second.Keys, `{"id":1}`, `{"id":3}`, `{"id":4}`)
	expect(t, second.Listed, "id")

	s.sql(t, "ALTER TABLE followed ADD note int DEFAULT 7")
	if third := h.MustFetch(); !third.Whole || !third.Reshaped || len(third.Lines) != 3 {
		t.Errorf("after a new column a run gave %q and %+v", third.Lines, third.Result)
	}
	if fourth := h.MustFetch(); fourth.Whole || fourth.Reshaped {
		t.Errorf("the run after that gave %+v", fourth.Result)
	}

	h.Clock.Advance(25 * time.Hour)
	if daily, next := h.MustFetch(), h.MustFetch(); !daily.Whole || daily.Reshaped || next.Whole {
		t.Errorf("a day later two runs gave %+v and %+v", daily.Result, next.Result)
	}

	// A source that began by following the key goes on doing so.
	appending.Merges = true
	if cursor := appending.MustFetch().Cursor; cursor["column"] != "id" {
		t.Errorf("an older source's cursor became %v", cursor)
	}

	s.sql(t, "ALTER TABLE followed DROP updated_at")
	for range 2 {
		if last := h.MustFetch(); !last.Whole || len(last.Lines) != 3 {
			t.Errorf("without a time of last change a run gave %q", last.Lines)
		}
	}
}

func (s subject) listsPartitionsOnce(t *testing.T) {
	s.sql(t, `CREATE SCHEMA parts;
		CREATE TABLE parts.sales (id int PRIMARY KEY) PARTITION BY RANGE (id);
		CREATE TABLE parts.sales_low PARTITION OF parts.sales FOR VALUES FROM (0) TO (10);
		CREATE TABLE parts.sales_high PARTITION OF parts.sales DEFAULT;
		CREATE TABLE parts.old (id int PRIMARY KEY); CREATE TABLE parts.old_2020 () INHERITS (parts.old);
		INSERT INTO parts.sales SELECT generate_series(1, 30); ANALYZE parts.sales`)
	tables, lines := s.list(t, option.Values{"schemas": "parts"})
	expect(t, lines, "parts.old whole []", "parts.old_2020 whole [] on request", "parts.sales whole [id]")
	if tables[2].Rows != 30 {
		t.Errorf("the partitioned table has about %d rows", tables[2].Rows)
	}
}

func (s subject) refusesHiddenRows(t *testing.T) {
	s.sql(t, `CREATE SCHEMA policed; CREATE USER reader PASSWORD 'reader'; GRANT USAGE ON SCHEMA policed TO reader;
		CREATE TABLE policed.closed (id int); CREATE TABLE policed.notes (id int); INSERT INTO policed.notes VALUES (1), (2);
		GRANT SELECT ON policed.notes TO reader; ALTER TABLE policed.notes ENABLE ROW LEVEL SECURITY;
		CREATE POLICY odd ON policed.notes USING (id = 1)`)
	reader := option.Values{"user": "reader", "password": "reader"}
	h := s.harness(t, reader.With(option.Values{"schema": "policed", "table": "notes"}))
	_, err := h.Fetch(t.Context())
	refused(t, err, fault.Forbidden, "row-level security")
	if advice := fault.InConfigTerms(err); !strings.Contains(advice, "row_security: true") {
		t.Errorf("the way out is not in %q", advice)
	}
	h.Set(option.Values{"row_security": "true"})
	expect(t, h.MustFetch().Lines, `{"id":1}`)

	listing := reader.With(option.Values{"schemas": "policed"})
	_, lines := s.list(t, listing)
	expect(t, lines, "policed.closed whole [] The user may not read it.", "policed.notes whole [] Row-level security would hide some of its rows from the user.")
	tables, _ := s.list(t, listing.With(option.Values{"row_security": "true"}))
	expect(t, s.harness(t, reader).ForTable(tables[1]).MustFetch().Lines, `{"id":1}`)
}

func (s subject) keepsConnections(t *testing.T) {
	sql := s.Connect(t)
	sql("CREATE TABLE reread (id int); INSERT INTO reread VALUES (1)")
	whoAndKill := map[string][2]string{"postgresql": {"pg_backend_pid()", "SELECT pg_terminate_backend(%s, 60000)"}, "mysql": {"connection_id()", "KILL %s"}}[s.Type]
	h := s.harness(t, option.Values{"query": "SELECT " + whoAndKill[0] + " AS who, count(*) AS n FROM reread"})
	h.Idle = &connectors.Idle{}
	defer h.Idle.Close()
	first := h.MustFetch().Lines.Column(t, "who")[0]
	// This would wait for ever on a transaction that was left open.
	sql("ALTER TABLE reread ADD note text; INSERT INTO reread (id) VALUES (2)")
	expect(t, h.MustFetch().Lines, `{"who":`+first+`,"n":2}`)
	sql(fmt.Sprintf(whoAndKill[1], first))
	if again := h.MustFetch().Lines.Column(t, "who")[0]; again == first {
		t.Error("the connection outlived its end")
	}
}
