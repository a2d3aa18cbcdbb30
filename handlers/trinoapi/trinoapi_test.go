package trinoapi_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/tidwall/gjson"
	"github.com/trinodb/trino-go-client/trino"

	"sluice/jobs/query/interactive"
	"sluice/web"
	"sluice/web/webtest"
)

// manyRows has 100,000 rows, which fill several pages, and endless takes hours to count.
const (
	manyRows = "SELECT a * 1000 + b AS n, 'some padding for each row' AS s FROM UNNEST(sequence(0, 99)) AS x(a), UNNEST(sequence(0, 999)) AS y(b)"
	endless  = "WITH RECURSIVE r(n) AS (SELECT CAST(1 AS bigint) UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"
)

type bench struct {
	*webtest.Server
	// db is Trino's own driver, connected as the owner to the database shop.
	db *sql.DB
}

func start(t *testing.T, config web.Config) bench {
	t.Helper()
	b := bench{Server: webtest.Start(t, config)}
	b.Call(t, b.OwnerKey, "POST /v3/database/create/shop", nil).Expect(t, 200)
	b.db = b.connect(t, b.OwnerKey, "catalog=td-presto&schema=shop")
	return b
}

func (b bench) connect(t *testing.T, key, settings string) *sql.DB {
	t.Helper()
	db, err := sql.Open("trino", strings.Replace(b.URL, "//", "//"+url.PathEscape(key)+"@", 1)+"?"+settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// ask returns a result as JSON, or its error.
func ask(t *testing.T, db querier, query string, args ...any) string {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query, args...)
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	names, _ := rows.Columns()
	all := [][]any{}
	for rows.Next() {
		row, places := make([]any, len(names)), make([]any, len(names))
		for i := range row {
			places[i] = &row[i]
		}
		if err := rows.Scan(places...); err != nil {
			return err.Error()
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		return err.Error()
	}
	text, _ := json.Marshal(all)
	return string(text)
}

// expect takes pairs of a statement and its whole result, or a part of its error.
func expect(t *testing.T, db querier, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := ask(t, db, pairs[i]), pairs[i+1]
		if got != want && (strings.HasPrefix(want, "[") || !strings.Contains(got, want)) {
			t.Errorf("%s\n got %s\nwant %s", pairs[i], got, want)
		}
	}
}

// send makes one request of the protocol without a driver.
func (b bench) send(t *testing.T, key, method, address, body string) webtest.Page {
	t.Helper()
	return b.Visitor(t).Do(method, strings.TrimPrefix(address, b.URL), http.Header{"X-Trino-User": {key}}, strings.NewReader(body))
}

func (b bench) post(t *testing.T, key, query string) (nextURI string) {
	t.Helper()
	return b.send(t, key, "POST", "/v1/statement", query).Expect(t, 200).Field(t, "nextUri")
}

// await returns the first reply that has rows or is the last.
func (b bench) await(t *testing.T, key, address string) gjson.Result {
	t.Helper()
	for {
		reply := gjson.Parse(b.send(t, key, "GET", address, "").Expect(t, 200).Body)
		if reply.Get("nextUri").Str != address {
			return reply
		}
	}
}

// The types and values are as Trino 434 sends them, but for the sizes of varchar and decimal.
func TestValuesHaveTrinosForms(t *testing.T) {
	b := start(t, web.Config{})
	for _, c := range []struct{ value, typeName, wire string }{
		{"true", "boolean", "true"},
		{"9223372036854775807", "bigint", "9223372036854775807"},
		{"7", "integer", "7"},
		{"2E0", "double", "2.0"},
		{"-1E0 / 0", "double", `"-Infinity"`},
		{"CAST(0.1 AS decimal(30, 20))", "decimal(38,20)", `"0.10000000000000000000"`},
		{`'é"' || chr(10)`, "varchar", `"é\"\n"`},
		{"NULL", "varchar", "null"},
		{"X'00ff'", "varbinary", `"AP8="`},
		{"DATE '2026-03-04'", "date", `"2026-03-04"`},
		{"TIMESTAMP '2026-03-04 05:06:07.100'", "timestamp(3)", `"2026-03-04 05:06:07.100"`},
		{"TIMESTAMP '2026-03-04 05:06:07 -03:30'", "timestamp(0) with time zone", `"2026-03-04 05:06:07 -03:30"`},
		{"from_unixtime(0)", "timestamp(3) with time zone", `"1970-01-01 00:00:00.000 UTC"`},
		{"INTERVAL '36' HOUR", "interval day to second", `"1 12:00:00.000"`},
		{`JSON '{"a":1}'`, "json", `"{\"a\":1}"`},
		{"ARRAY[1.50, NULL]", "array(decimal(38,2))", `["1.50",null]`},
		{"map(ARRAY[1], ARRAY[from_unixtime(0)])", "map(integer, timestamp(3) with time zone)", `{"1":"1970-01-01 00:00:00.000 UTC"}`},
		{"ARRAY[JSON '{\"a\":1}']", "array(json)", `["{\"a\":1}"]`},
		{"map(ARRAY['k'], ARRAY[ARRAY[X'00']])", "map(varchar, array(varbinary))", `{"k":["AA=="]}`},
		{"CAST(ROW(1, true) AS row(n bigint, b boolean))", `row("n" bigint, "b" boolean)`, "[1,true]"},
		{`JSON '{"a":5}' ->> 'a'`, "bigint", "5"},
	} {
		reply := b.await(t, b.OwnerKey, b.post(t, b.OwnerKey, "SELECT "+c.value))
		if reply.Get("columns.0.type").Str != c.typeName || reply.Get("columns.0.name").Str != "_col0" || reply.Get("data.0.0").Raw != c.wire {
			t.Errorf("%s should be %s of type %s: %s", c.value, c.wire, c.typeName, reply)
		}
		if got := ask(t, b.db, "SELECT "+c.value+", 1"); !strings.HasPrefix(got, "[[") && !strings.Contains(c.wire, "Infinity") {
			t.Errorf("the driver cannot read %s: %s", c.value, got)
		}
	}
}

func TestADriverWritesReadsAndBrowses(t *testing.T) {
	b := start(t, web.Config{})
	if err := b.db.PingContext(t.Context()); err != nil {
		t.Fatal(err)
	}
	expect(t, b.db, "CREATE TABLE orders (id bigint, note varchar, paid boolean, at timestamp)", "[[0]]")
	at := trino.Timestamp(2026, 3, 4, 5, 6, 7, 123456000)
	written, err := b.db.ExecContext(t.Context(), "INSERT INTO orders (id, note, paid, at) VALUES (?, ?, ?, ?), (1 -?, '?', false, NULL)", 1, "it's ?", true, at, -1)
	if err != nil {
		t.Fatal(err)
	}
	if count, _ := written.RowsAffected(); count != 2 {
		t.Errorf("%d rows are said to be written", count)
	}
	expect(t, b.db, "CREATE VIEW paid AS SELECT id, ARRAY[note] AS notes FROM orders WHERE paid", "[[0]]")
	jobs := func() string { return b.Call(t, b.OwnerKey, "GET /v3/job/list", nil).Field(t, "count") }
	before := jobs()

	for _, settings := range []string{"schema=shop", "schema=shop&explicitPrepare=false"} {
		got := ask(t, b.connect(t, b.OwnerKey, settings), "SELECT id, CAST(at AS varchar) FROM orders WHERE note = ? LIMIT ?", "it's ?", 5)
		if got != `[[1,"2026-03-04 05:06:07.123456"]]` {
			t.Errorf("with %s: %s", settings, got)
		}
	}
	expect(t, b.db,
		"SELECT id, note, paid FROM anything.shop.orders ORDER BY id", `[[1,"it's ?",true],[2,"?",false]]`,
		"SELECT id FROM orders WHERE id > 5", "[]",
		"SELECT\n  idd FROM orders", "line 2:3",
		"SELECT 1 / (id - 2) FROM orders", "ivision by zero",
		"EXECUTE IMMEDIATE 'SELECT ?' USING 1, 2", "number of values",
		"SELECT version(), CURRENT_USER, current_catalog, current_schema", `[["434","owner","td-presto","shop"]]`,
		"SHOW CATALOGS", `[["td-presto"]]`,
		"SHOW SCHEMAS", `[["information_schema"],["shop"]]`,
		"SHOW TABLES", `[["orders"],["paid"]]`,
		`SHOW TABLES FROM information_schema LIKE 'table\_%' ESCAPE '\'`, `[["table_privileges"]]`,
		"SHOW TABLES FROM nowhere", "does not exist",
		"DESCRIBE paid", `[["id","bigint","",""],["notes","array(varchar)","",""]]`,
		"SHOW CREATE VIEW paid", "AS\\nSELECT id, ARRAY[note]",
		"SHOW CREATE VIEW orders", "is not a view",
		"SHOW FUNCTIONS LIKE 'count_if'", `"bigint"`,
		"SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'shop'", `[["orders","BASE TABLE"],["paid","VIEW"]]`,
		"SELECT data_type FROM information_schema.columns WHERE table_name = 'orders' AND ordinal_position < 5 ORDER BY ordinal_position",
		`[["bigint"],["varchar"],["boolean"],["timestamp(6)"]]`,
		"SELECT count(*) FROM information_schema.tables WHERE table_name = 'paid' OR table_name = 'orders'", "[[2]]",
		"SELECT (SELECT count(*) FROM information_schema.tables WHERE table_schema = 'shop') FROM information_schema.tables WHERE table_name = 'paid'", "[[2]]",
		`SELECT COLUMN_NAME, DATA_TYPE FROM system.jdbc.columns WHERE TABLE_CAT = 'td-presto' AND TABLE_SCHEM LIKE 'sh_p' ESCAPE '\' AND TABLE_NAME LIKE 'p%' ESCAPE '\'`,
		`[["id",-5],["notes",2003]]`,
		"SELECT TYPE_NAME, PRECISION FROM system.jdbc.types WHERE DATA_TYPE = -5", `[["bigint",19]]`,
		"SELECT * FROM system.jdbc.procedures", "[]",
	)
	expect(t, b.connect(t, b.OwnerKey, ""), "SELECT count(*) FROM shop.orders", "[[2]]", "SELECT * FROM orders", "has no schema")
	expect(t, b.connect(t, b.OwnerKey, "schema=default"), "SELECT 1", "[[1]]", "SELECT * FROM orders", "'default' does not exist")
	if after := jobs(); after != before {
		t.Errorf("reading took the jobs from %s to %s", before, after)
	}

	conn, err := b.connect(t, b.OwnerKey, "").Conn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	expect(t, conn,
		"USE shop", "[]",
		"PREPARE one FROM SELECT id + 1 AS next FROM orders WHERE id = ?", "[]",
		"EXECUTE one USING 2", "[[3]]",
		"DESCRIBE INPUT one", `[[0,"unknown"]]`,
		"DESCRIBE OUTPUT one", `[["next","","","","bigint",0,false]]`,
		"DEALLOCATE PREPARE one", "[]",
		"EXECUTE one USING 2", "no prepared statement",
	)
	tx, err := conn.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, tx, "DELETE FROM orders", "cannot be part of a transaction", "SELECT count(*) FROM orders", "[[2]]")
	if err := tx.Rollback(); err != nil {
		t.Fatal(err)
	}
}

func TestPermissionsHold(t *testing.T) {
	b := start(t, web.Config{})
	viewer := b.Member(t, "viewer@example.com", "viewer")
	b.Member(t, "editor@example.com", "editor")
	key := b.Key(t, "viewer@example.com", false)
	b.Call(t, b.OwnerKey, "POST /v3/database/create/vault", nil).Expect(t, 200)
	expect(t, b.db, "CREATE TABLE vault.pay AS SELECT 5 AS amount", "[[1]]", "CREATE VIEW window_on_pay AS SELECT amount FROM vault.pay", "[[0]]")
	begun := b.post(t, key, "SELECT amount FROM vault.pay")
	b.await(t, key, begun)
	b.Call(t, b.OwnerKey, "POST /api/databases/vault/access", webtest.Object{"restricted": true}).Expect(t, 200)

	b.send(t, key, "GET", begun, "").Expect(t, 404, "does not exist")
	expect(t, b.connect(t, key, "schema=shop"),
		"SHOW SCHEMAS", `[["information_schema"],["shop"]]`,
		"SELECT * FROM vault.pay", "there is no table",
		"DESCRIBE vault.pay", "there is no table",
		"SHOW TABLES FROM vault", "does not exist",
		"USE vault", "does not exist",
		"SHOW CREATE VIEW window_on_pay", "restricted",
		"SELECT view_definition FROM information_schema.views", `[[""]]`,
		"SELECT count(*) FROM system.jdbc.columns WHERE column_name = 'amount'", "[[0]]",
		"DROP VIEW window_on_pay", "is a viewer",
	)
	expect(t, b.connect(t, "mistyped", ""), "SELECT 1", "API key is missing or not valid")
	expect(t, b.connect(t, b.Key(t, "editor@example.com", true), ""), "SELECT 1", "import-only")

	// The id, which clients show, neither opens a result nor lets another person cancel it.
	owners := b.send(t, b.OwnerKey, "POST", "/v1/statement", "SELECT 7").Expect(t, 200)
	b.send(t, key, "GET", "/v1/statement/"+owners.Field(t, "id")+"/guessed/0", "").Expect(t, 404, "no such statement")
	b.send(t, key, "DELETE", "/v1/query/"+owners.Field(t, "id"), "").Expect(t, 204)
	if reply := b.await(t, "", owners.Field(t, "nextUri")); reply.Get("data").Raw != "[[7]]" {
		t.Errorf("the owner got %s", reply)
	}

	withPassword, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, b.URL, nil)
	withPassword.SetBasicAuth("anyone", key)
	withPassword.Header.Set("X-Trino-User", "anyone")
	b.Visitor(t).Do("POST", "/v1/statement", withPassword.Header, strings.NewReader("SELECT 'audited'")).Expect(t, 200)
	b.Call(t, b.OwnerKey, "GET /api/audit", nil).Expect(t, 200, "audited")

	unread := b.post(t, key, "SELECT 1")
	viewer.Post("/settings/keys/1/revoke", nil).Expect(t, 200, "revoked")
	b.send(t, key, "GET", unread, "").Expect(t, 401)
}

func TestEveryRowComesOnceAndAPageCanBeFetchedAgain(t *testing.T) {
	b := start(t, web.Config{})
	var want int64
	pages := 0
	for address := b.post(t, b.OwnerKey, manyRows+" ORDER BY n"); address != ""; pages++ {
		reply := b.await(t, b.OwnerKey, address)
		if again := b.await(t, b.OwnerKey, address); again.Raw != reply.Raw {
			t.Fatalf("page %d changed", pages)
		}
		for _, row := range reply.Get("data").ForEach {
			if got := row.Get("0").Int(); got != want {
				t.Fatalf("row %d is %d", want, got)
			}
			want++
		}
		address = reply.Get("nextUri").Str
	}
	if want != 100_000 || pages < 3 {
		t.Errorf("%d rows came in %d pages", want, pages)
	}
}

func TestCancellingFreesTheQuerysPlace(t *testing.T) {
	b := start(t, web.Config{})
	// These are more than may run at once, so the last query runs only if they have stopped.
	for range 10 {
		address := b.post(t, b.OwnerKey, endless)
		b.send(t, b.OwnerKey, "DELETE", address, "").Expect(t, 204)
		b.send(t, b.OwnerKey, "GET", address, "").Expect(t, 200, "USER_CANCELED")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := b.db.ExecContext(ctx, endless); !errors.Is(err, context.DeadlineExceeded) && !errors.Is(err, trino.ErrQueryCancelled) {
		t.Errorf("the driver's cancelled query ended with %v", err)
	}
	expect(t, b.db, "SELECT 1", "[[1]]")
}

func TestAClientThatStopsFetchingHoldsNothing(t *testing.T) {
	clock := clockwork.NewFakeClock()
	b := start(t, web.Config{Clock: clock})
	spools := func() int {
		files, _ := os.ReadDir(b.Config.Dir.Temp())
		return len(files)
	}
	second := b.await(t, b.OwnerKey, b.post(t, b.OwnerKey, manyRows)).Get("nextUri").Str
	clock.Advance(interactive.Patience - time.Second)
	b.send(t, b.OwnerKey, "HEAD", second, "").Expect(t, 200)
	clock.Advance(interactive.Patience - time.Second)
	if spools() != 1 {
		t.Fatal("the result of a client that is still fetching is not in a spool")
	}
	// The endless ones come last, since they take every core.
	for _, query := range slices.Concat(slices.Repeat([]string{"SELECT 1"}, interactive.MaxOpen-4), []string{endless, endless, endless}) {
		b.post(t, b.OwnerKey, query)
	}
	b.send(t, b.OwnerKey, "POST", "/v1/statement", "SELECT 1").Expect(t, 409, fmt.Sprint(interactive.MaxOpen, " statements"))

	clock.Advance(interactive.Patience)
	// Timers fire on goroutines of their own. A query gets its turn only once they have stopped the endless ones.
	for ask(t, b.db, "SELECT 1") != "[[1]]" || spools() > 0 {
		runtime.Gosched()
	}
	b.send(t, b.OwnerKey, "GET", second, "").Expect(t, 404, "given up")
}

func TestTheConnectPageGivesSettingsThatWork(t *testing.T) {
	b := start(t, web.Config{})
	admin := b.Admin(t)
	admin.Post("/settings/connect", url.Values{"name": {""}}).Expect(t, 422, "YOUR_API_KEY")
	page := admin.Post("/settings/connect", url.Values{"name": {"dashboard"}}).Expect(t, 200)
	address := regexp.MustCompile(`http://\w+%2F\w+@127\.0\.0\.1:\d+\?[^"]+`).FindString(html.UnescapeString(page.Body))
	if address == "" {
		t.Fatalf("the page has no address for Go: %s", page.Body)
	}
	db, err := sql.Open("trino", address)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	expect(t, db, "SHOW TABLES", "[]")
}

func BenchmarkALargeResult(b *testing.B) {
	server := webtest.Start(b, web.Config{})
	server.Call(b, server.OwnerKey, "POST /v3/database/create/shop", nil).Expect(b, 200)
	visitor, header := server.Visitor(b), http.Header{"X-Trino-User": {server.OwnerKey}, "X-Trino-Schema": {"shop"}}
	run := func(sql string) {
		page := visitor.Do("POST", "/v1/statement", header, strings.NewReader(sql))
		for state := ""; state != "FINISHED"; state = gjson.Get(page.Body, "stats.state").Str {
			if state == "FAILED" {
				b.Fatal(page.Body)
			}
			page = visitor.Do("GET", strings.TrimPrefix(gjson.Get(page.Body, "nextUri").Str, server.URL), header, nil)
		}
	}
	run("CREATE TABLE wide AS SELECT n, s, n / 7E0 AS x, n % 2 = 0 AS even, CAST(from_unixtime(n) AS timestamp) AS at FROM (" + manyRows + ")")
	for b.Loop() {
		run("SELECT * FROM wide")
	}
}
