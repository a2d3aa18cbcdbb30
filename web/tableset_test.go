package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/db/catalog"
	"sluice/db/sqlite"
	"sluice/handlers/api"
	"sluice/web"
	"sluice/web/webtest"
)

// site is Sluice, and an SQLite file that its source "app" reads into the database shop.
type site struct {
	*webtest.Server
	t    *testing.T
	path string
	file *sqlite.Conn
}

func newSite(t *testing.T, script string) *site {
	t.Parallel()
	s := &site{Server: webtest.Start(t, web.Config{}), t: t, path: filepath.Join(t.TempDir(), "app.db")}
	err := os.WriteFile(s.path, nil, 0o600)
	if err == nil {
		s.file, err = sqlite.Open(s.path, sqlite.ReadWrite)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.file.Close)
	s.change("PRAGMA synchronous = OFF; " + script)
	return s
}

func (s *site) change(script string) {
	s.t.Helper()
	if err := s.file.Exec(script); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) call(route string, body webtest.Object) webtest.Page {
	s.t.Helper()
	return s.Call(s.t, s.OwnerKey, route, body)
}

// source is the request that saves the source, with more keys for its in block.
func (s *site) source(keys string) webtest.Object {
	return webtest.Object{"name": "app", "database": "shop", "table": "*", "config": fmt.Sprintf("in: {type: sqlite, file: %q, %s}", s.path, keys)}
}

func (s *site) save(keys string) {
	s.t.Helper()
	s.call("POST /v3/bulk_loads", s.source(keys)).Expect(s.t, http.StatusOK)
}

func (s *site) edit(keys string) {
	s.t.Helper()
	s.call("PUT /v3/bulk_loads/app", s.source(keys)).Expect(s.t, http.StatusOK)
}

// run runs the source, which must succeed unless its error is to hold some texts.
func (s *site) run(failure ...string) api.Job {
	s.t.Helper()
	return s.expectEnd(s.RunSource(s.t, "app"), failure...)
}

func (s *site) expectEnd(job api.Job, failure ...string) api.Job {
	s.t.Helper()
	lacking := func(text string) bool { return !strings.Contains(job.Error, text) }
	if (job.Status == catalog.Success) != (len(failure) == 0) || slices.ContainsFunc(failure, lacking) {
		s.t.Fatalf("job %d is %s: %s\nwant %q", job.ID, job.Status, job.Error, failure)
	}
	return job
}

// issue calls a route that queues a job, and returns that once it has ended.
func (s *site) issue(route string, body webtest.Object) (job api.Job) {
	s.t.Helper()
	s.decode(s.Await(s.t, s.call(route, body).Field(s.t, "job_id")), &job)
	return job
}

func (s *site) decode(page webtest.Page, into any) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(page.Expect(s.t, http.StatusOK).Body), into); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) tables() map[string]api.SourceTable {
	var tables []api.SourceTable
	s.decode(s.call("GET /api/sources/app/tables", nil), &tables)
	byName := map[string]api.SourceTable{}
	for _, table := range tables {
		byName[table.Name] = table
	}
	return byName
}

// expectTables takes a line of "name > table health rows" for each table.
func (s *site) expectTables(want ...string) {
	s.t.Helper()
	var got []string
	for _, t := range s.tables() {
		got = append(got, fmt.Sprintf("%s > %s %s %d", t.Name, t.Table, t.Health, t.Rows))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		s.t.Errorf("the tables are\n%q, not\n%q", got, want)
	}
}

func (s *site) query(sql string) string {
	s.t.Helper()
	job := s.expectEnd(s.issue("POST /v3/job/issue/presto/shop", webtest.Object{"query": sql}))
	return strings.TrimSpace(s.call(fmt.Sprintf("GET /v3/job/result/%d?format=csv", job.ID), nil).Body)
}

func (s *site) expectRows(sql, want string) {
	s.t.Helper()
	if got := s.query(sql); got != want {
		s.t.Errorf("%s gave %q, not %q", sql, got, want)
	}
}

// alerts returns a function that expects the next alert, which they come in order of.
func (s *site) alerts() func(event, detail string) {
	type alert struct{ Event, Detail string }
	posted := make(chan alert, 20)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var a alert
		_ = json.NewDecoder(r.Body).Decode(&a)
		posted <- a
	}))
	s.t.Cleanup(hook.Close)
	s.Admin(s.t).Post("/settings/alerts/webhook", url.Values{"webhook.url": {hook.URL}}).Expect(s.t, http.StatusOK)
	return func(event, detail string) {
		s.t.Helper()
		select {
		case got := <-posted:
			if got.Event != event || !strings.Contains(got.Detail, detail) {
				s.t.Errorf("the next alert is %+v, not %s with %q", got, event, detail)
			}
		case <-time.After(time.Minute):
			s.t.Fatalf("no alert said %s", event)
		}
	}
}

func TestNamesThatClashKeepTheirTables(t *testing.T) {
	s := newSite(t, `CREATE TABLE "Order Lines" (n); CREATE TABLE "Café" (n); CREATE TABLE "注文" (n); CREATE TABLE "顧客" (n);
		CREATE TABLE audit_1 (n); CREATE VIEW v AS SELECT 1 AS n; CREATE VIEW w AS SELECT 2 AS n; INSERT INTO "Order Lines" VALUES (1)`)
	s.save(`tables: ["*", v], exclude: [AUDIT_*], overrides: {顧客: {table: customers}}`)
	s.run()
	s.change(`CREATE TABLE order_lines (n); INSERT INTO order_lines VALUES (1), (2); CREATE TABLE audit_2 (n)`)
	s.Admin(t).Post("/databases/shop/customers/rename", url.Values{"name": {"people"}}).Expect(t, http.StatusOK)
	s.change(`INSERT INTO "顧客" VALUES (1)`)
	s.run()
	s.expectTables("Café > cafe ok 0", "Order Lines > order_lines ok 1", "order_lines > order_lines_2 ok 2", "v > v ok 1",
		"注文 > table_"+s.tables()["注文"].Table[len("table_"):]+" ok 0", "顧客 > people ok 1")
}

func TestOneFailingTableStopsNoOtherAndARunAlertsOnce(t *testing.T) {
	s := newSite(t, `CREATE TABLE a (id INTEGER PRIMARY KEY, n INT); CREATE TABLE b (id INTEGER PRIMARY KEY, n INT);
		CREATE TABLE c (id INTEGER PRIMARY KEY, n INT); CREATE TABLE gone (n);
		INSERT INTO a VALUES (1, 1); INSERT INTO b VALUES (1, 1); INSERT INTO c VALUES (1, 1); INSERT INTO gone VALUES (1)`)
	expectAlert := s.alerts()
	s.save("")
	s.run()
	s.change("INSERT INTO a VALUES (2, 'many'); INSERT INTO b VALUES (2, 'few'); INSERT INTO c VALUES (2, 2)")
	s.run("2 of 4 tables", "a (job", "b (job", "many")
	s.expectTables("a > a failing 1", "b > b failing 1", "c > c ok 2", "gone > gone ok 1")
	expectAlert("failed", "2 of 4 tables")

	// The same failures are no news, but a third is.
	s.run("2 of 4 tables")
	s.change("INSERT INTO c VALUES (3, 'some')")
	s.run("3 of 4 tables")
	expectAlert("failed", "3 of 4 tables")

	// A remedy is for its table alone, and mending one table is no recovery.
	s.expectEnd(s.issue(fmt.Sprintf("POST /api/jobs/%d/rerun", s.tables()["a"].LastJobID), webtest.Object{"remedy": true}))
	s.run("2 of 4 tables")
	s.change("DELETE FROM a WHERE id > 1; DELETE FROM b WHERE id > 1; DELETE FROM c WHERE id > 2")
	s.run()
	expectAlert("recovered", "")

	s.change("DROP TABLE gone")
	s.run()
	expectAlert("warned", "gone is gone from the source")
	if s.run().Flagged {
		t.Error("a vanished table is flagged twice")
	}
	s.expectTables("a > a ok 1", "b > b ok 1", "c > c ok 2", "gone > gone vanished 1")
	s.change("ALTER TABLE c DROP n")
	s.run()
	expectAlert("warned", "These columns are gone from the source, and now from shop.c: n")
}

func TestDeletingMostOfATableAsksAndCanBeUndone(t *testing.T) {
	s := newSite(t, `CREATE TABLE keyed (id INTEGER PRIMARY KEY);
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20) INSERT INTO keyed SELECT i FROM n;
		CREATE TABLE plain AS SELECT id FROM keyed; CREATE TABLE kept (id INTEGER PRIMARY KEY); INSERT INTO kept SELECT id FROM keyed`)
	s.save("overrides: {kept: {out: {follow_deletes: false}}}")
	s.run()
	s.change("DELETE FROM keyed WHERE id > 2; DELETE FROM plain WHERE id > 2; DELETE FROM kept")
	s.run("2 of 3 tables")
	s.expectTables("kept > kept ok 20", "keyed > keyed failing 20", "plain > plain failing 20")
	confirmed := s.expectEnd(s.issue(fmt.Sprintf("POST /api/jobs/%d/rerun", s.tables()["keyed"].LastJobID), webtest.Object{"remedy": true}))
	if confirmed.Counts.Deleted != 18 {
		t.Errorf("the run counts %+v", confirmed.Counts)
	}
	s.expectTables("kept > kept ok 20", "keyed > keyed ok 2", "plain > plain failing 20")

	s.call(fmt.Sprintf("POST /api/jobs/%d/undo", s.tables()["keyed"].LastJobID), nil).Expect(t, http.StatusOK)
	s.expectRows("SELECT count(*) FROM keyed", "20")
	if s.call("GET /v3/bulk_loads/app", nil).Field(t, "paused") != "true" {
		t.Error("the source is free to redo what was undone")
	}
}

func TestColumnsAreLeftOutOrHashedBeforeTheyAreStored(t *testing.T) {
	s := newSite(t, `CREATE TABLE users (id INTEGER PRIMARY KEY, Email TEXT, password TEXT); CREATE TABLE logins (email TEXT);
		INSERT INTO users VALUES (1, 'ann@example.com', 'hunter2'), (2, NULL, 'hunter3'); INSERT INTO logins VALUES ('ann@example.com'), ('bo@example.com')`)
	s.save("overrides: {usres: {leave_out: [password]}}")
	s.run(`did you mean "users"`)
	s.edit("overrides: {users: {leave_out: [pasword]}, logins: {hash: [email]}}")
	s.run(`has no column "pasword"`)
	s.edit("overrides: {users: {leave_out: [password], hash: [email, id]}, logins: {hash: [email]}}")
	s.run()
	s.expectRows("SELECT count(*), min(length(id)) FROM users JOIN logins USING (email)", "1,64")
	s.change("DELETE FROM users WHERE id = 2; ALTER TABLE logins RENAME email TO address")
	s.run("1 of 2 tables", "In case it was renamed")
	s.expectRows("SELECT count(*) FROM users", "1")
	s.change("ALTER TABLE users RENAME TO people")
	for range 2 {
		s.run("users is gone, and the new table people has its column")
	}

	s.Stop()
	err := filepath.WalkDir(string(s.Config.Dir), func(path string, _ os.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		if strings.Contains(string(content), "hunter") || strings.Contains(string(content), "ann@example") {
			t.Errorf("%s holds a value that was to be kept out", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestTextThatLooksLikeANullStaysText(t *testing.T) {
	s := newSite(t, `CREATE TABLE codes (id INTEGER PRIMARY KEY, code); INSERT INTO codes VALUES (1, 'NA'), (2, 44), (3, NULL)`)
	s.save("")
	s.run()
	s.expectRows("SELECT min(code), max(code), count(code) FROM codes", "44,NA,2")
}

func TestATableFromElsewhereIsNotOverwritten(t *testing.T) {
	s := newSite(t, "CREATE TABLE orders (id INTEGER PRIMARY KEY); CREATE TABLE notes (id INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1); INSERT INTO notes VALUES (1)")
	s.SaveCSVSource(t, "orders", "", "id\n7\n8\n")
	s.RunSource(t, "orders")
	s.save("")
	refused := s.run("1 of 2 tables", "came from elsewhere")
	s.expectRows("SELECT sum(id) FROM orders", "15")
	s.expectEnd(s.issue(fmt.Sprintf("POST /api/jobs/%d/rerun", refused.ID), webtest.Object{"remedy": true}))
	s.expectRows("SELECT sum(id) FROM orders", "1")

	twin := s.source("")
	twin["name"] = "twin"
	s.call("POST /v3/bulk_loads", twin).Expect(t, http.StatusOK)
	s.expectEnd(s.RunSource(t, "twin"), "'app' already keeps shop.notes in step")

	// A source that is made again, or a one-off load, knows its own tables.
	s.call("DELETE /v3/bulk_loads/app", nil).Expect(t, http.StatusOK)
	s.expectEnd(s.issue("POST /api/loads", s.source("")))
	s.save("")
	s.run()
}

func TestUnchangedTablesLeaveNoTrace(t *testing.T) {
	s := newSite(t, "CREATE TABLE keyed (id INTEGER PRIMARY KEY); CREATE TABLE plain (n); INSERT INTO keyed VALUES (1); INSERT INTO plain VALUES (1), (1)")
	s.save("")
	s.run()
	loaded := s.tables()
	s.run()
	idle := s.tables()
	s.run()
	for name, table := range loaded {
		s.call(fmt.Sprint("GET /api/jobs/", idle[name].LastJobID), nil).Expect(t, http.StatusNotFound)
		s.call(fmt.Sprintf("POST /api/jobs/%d/undo", table.LastJobID), nil).Expect(t, http.StatusOK)
	}
	ledger, err := sqlite.Open(filepath.Join(s.Config.Dir.Databases(), "shop.sqlite"), sqlite.ReadOnly)
	if err != nil {
		t.Fatal(err)
	}
	defer ledger.Close()
	if loads, err := ledger.Int("SELECT count(*) FROM _sluice_ledger WHERE load_id IS NOT NULL"); loads != 2 {
		t.Errorf("the ledger has %d loads, %v", loads, err)
	}
}

func TestATableThatWasChangedInSluiceIsPutRight(t *testing.T) {
	s := newSite(t, "CREATE TABLE orders (id INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1)")
	s.save("")
	s.run()
	s.SaveCSVSource(t, "orders", "", "id\n7\n")
	s.expectEnd(s.RunSource(t, "orders"))
	s.run()
	s.expectRows("SELECT id FROM orders", "1")
}

func TestCancellingARunCancelsItsTables(t *testing.T) {
	s := newSite(t, `CREATE TABLE quick (n);
		CREATE VIEW endless AS WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT max(n) AS n FROM c`)
	s.save("views: true")
	run := s.call("POST /v3/bulk_loads/app/jobs", nil).Field(t, "job_id")
	for s.tables()["quick"].Health != "ok" {
		s.call("GET /api/jobs/"+run+"?wait_ms=10", nil)
	}
	s.call("POST /v3/job/kill/"+run, nil).Expect(t, http.StatusOK)
	if status := s.Await(t, run).Field(t, "status"); status != "killed" {
		t.Errorf("the run is %s", status)
	}
	s.expectTables("endless > endless pending 0", "quick > quick ok 0")
	if job := s.AwaitJob(t, s.tables()["endless"].LastJobID); job.Status != catalog.Killed {
		t.Errorf("the table's job is %s", job.Status)
	}
}

func TestMistakesInAConfigOfManyTables(t *testing.T) {
	s := newSite(t, "CREATE TABLE orders (id INTEGER PRIMARY KEY)")
	for keys, want := range map[string]string{
		"table: orders":                          "give it under in.overrides",
		"overrides: {orders: {where: x}}":        "goes under `in:`",
		"overrides: {orders: {table: Bad Name}}": "cannot be a table name",
		"tables: [orders]}\nout: {mode: replace": "differs from table to table",
	} {
		if reply := s.call("POST /v3/bulk_loads", s.source(keys)); !strings.Contains(reply.Body, want) {
			t.Errorf("%s gave %s", keys, reply.Body)
		}
	}
	oneTable := s.source("tables: [orders]")
	oneTable["table"] = "orders"
	if reply := s.call("POST /v3/bulk_loads", oneTable); !strings.Contains(reply.Body, "must be *") {
		t.Errorf("a list of tables for one table gave %s", reply.Body)
	}
	s.save("tables: [orders, ordres]")
	s.run("1 of 2 tables", `did you mean "orders"`)
	s.edit("tables: [x*]")
	s.run("none of the 1 tables")
	s.edit("overrides: {orders: {in: {file: /elsewhere.db}}}")
	s.run("cannot change the address")
}
