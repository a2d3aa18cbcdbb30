//go:build unix

package web_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/cmd/client"
	"sluice/connectors/option"
	"sluice/connectors/relational/testserver"
	shopify "sluice/connectors/shopify/fake"
	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/handlers/api"
	"sluice/handlers/tdapi"
	"sluice/jobs/table/erase"
)

func (d databaseServer) mergesWithNothingElseSet(t *testing.T) {
	for stamp, key := range map[string]string{"updated_at": "PRIMARY KEY", "seen_at": "PRIMARY KEY", "modified": "NOT NULL UNIQUE"} {
		table := "plain_" + stamp
		s, in, sql := d.open(t, option.Values{"table": table, "incremental": "true"})
		sql(fmt.Sprintf("CREATE TABLE %s (id int %s, price int UNIQUE, %s %s); INSERT INTO %[1]s VALUES (1, 5, '2027-01-01'), (5000, 9, '2027-01-02')",
			table, key, stamp, d.timestamp))
		s.save(in, nil)
		s.succeeded(s.run())
		sql(fmt.Sprintf("UPDATE %s SET price = 6, %s = '2027-01-03' WHERE id = 1", table, stamp))
		s.succeeded(s.run())
		s.expectRows("SELECT id, price FROM it ORDER BY id", "1,6", "5000,9")
		s.refused(s.update(client.Params{"in": in, "out": client.Params{"mode": "append"}}), "has been merging")

		s.must(s.update(client.Params{"in": in, "out": client.Params{"follow_deletes": true}}))
		sql("DELETE FROM " + table + " WHERE id = 5000")
		deleting := s.succeeded(s.run())
		if deleting.Counts.Deleted != 1 {
			t.Errorf("with %s a deletion counts as %+v", stamp, deleting.Counts)
		}
		s.expectRows("SELECT id FROM it", "1")
		_, err := s.undo(deleting)
		s.must(err)
		s.expectRows("SELECT id, price FROM it ORDER BY id", "1,6", "5000,9")
	}
}

func (d databaseServer) countsErasedRows(t *testing.T) {
	s, in, sql := d.open(t, option.Values{"table": "members", "incremental": "true"})
	sql("CREATE TABLE members (id int PRIMARY KEY, email varchar(40), updated_at " + d.timestamp + " NOT NULL)")
	add := func(id int) {
		day := time.Date(2026, 1, id, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		sql(fmt.Sprintf("INSERT INTO members VALUES (%d, 'p%[1]d@example.com', '%s')", id, day))
	}
	for id := 1; id <= 20; id++ {
		add(id)
	}
	s.save(in, client.Params{"follow_deletes": true})
	runAfter := func(event string, wantWhole bool, wantRows string) {
		t.Helper()
		if whole := s.succeeded(s.run()).Counts.Read >= 20; whole != wantWhole {
			t.Errorf("after %s, a run read every row: %t", event, whole)
		}
		s.expectRows("SELECT count(*) FROM it", wantRows)
	}
	runAfter("nothing", true, "20")
	_, err := client.Post[erase.Report](t.Context(), s.Client, "/api/erasures", client.Params{"identifiers": []string{"p7@example.com"}, "confirm": true})
	s.must(err)
	runAfter("the erasure", true, "19")
	add(21)
	runAfter("a new row", false, "20")
	add(0)
	runAfter("a row from before the cursor", true, "21")
	sql("DELETE FROM members WHERE id = 7")
	runAfter("the person's deletion at the source", true, "21")
	add(22)
	runAfter("another new row", false, "22")
	add(-1)
	runAfter("another row from before the cursor", true, "23")
}

var tableSeeds = flag.Uint64("table-seeds", 1, "how many random histories each database server's tables go through")

// changingTable is a table of a server that a test changes at random.
type changingTable struct {
	name string
	// key is empty, id, or id and part. values are the other columns, but for updated_at.
	key, values []string
	stamped     bool
	// texts marks the values that are no longer integers.
	texts  map[string]bool
	lastID int
}

// changingSchema makes random changes to the tables of one schema.
type changingSchema struct {
	databaseServer
	sql    testserver.Session
	random *rand.Rand
	schema string
	tables map[string]*changingTable
	// made counts the names that have been given out, and now is the time of the next change.
	made int
	now  time.Time
}

func (c *changingSchema) run(t *changingTable, format string, args ...any) {
	c.sql(strings.ReplaceAll(fmt.Sprintf(format, args...), "IT", c.schema+"."+t.name))
}

func (c *changingSchema) newName(prefix string) string {
	c.made++
	return fmt.Sprint(prefix, c.made)
}

func (c *changingSchema) create(key []string, stamped bool) {
	t := &changingTable{name: c.newName("t"), key: key, stamped: stamped, values: []string{c.newName("c")}, texts: map[string]bool{}}
	columns := []string{"id int", "part varchar(9)", t.values[0] + " int"}
	if stamped {
		columns = append(columns, "updated_at "+c.timestamp)
	}
	if len(key) > 0 {
		columns = append(columns, "PRIMARY KEY ("+strings.Join(key, ", ")+")")
	}
	c.run(t, "CREATE TABLE IT (%s)", strings.Join(columns, ", "))
	c.tables[t.name] = t
	for range c.random.IntN(12) {
		c.insert(t, c.now)
	}
}

func (c *changingSchema) value(t *changingTable, column string) string {
	switch {
	case c.random.IntN(6) == 0:
		return "NULL"
	case t.texts[column]:
		return fmt.Sprintf("'x%d'", c.random.IntN(3))
	}
	return fmt.Sprint(c.random.IntN(3))
}

func (c *changingSchema) insert(t *changingTable, at time.Time) {
	t.lastID++
	id := t.lastID
	if len(t.key) == 0 {
		id = c.random.IntN(3) // Twins are common.
	}
	columns, values := []string{"id", "part"}, []string{fmt.Sprint(id), "'a'"}
	for _, column := range t.values {
		columns, values = append(columns, column), append(values, c.value(t, column))
	}
	if t.stamped {
		columns, values = append(columns, "updated_at"), append(values, at.Format("'"+time.DateTime+"'"))
	}
	c.run(t, "INSERT INTO IT (%s) VALUES (%s)", strings.Join(columns, ", "), strings.Join(values, ", "))
}

func (c *changingSchema) update(t *changingTable, set string) {
	if t.stamped {
		set += c.now.Format(", updated_at = '" + time.DateTime + "'")
	}
	c.run(t, "UPDATE IT SET %s WHERE id %% 4 = %d", set, c.random.IntN(4))
}

// change makes one change, of rows more often than of columns or tables.
func (c *changingSchema) change() {
	names := slices.Sorted(maps.Keys(c.tables))
	t := c.tables[names[c.random.IntN(len(names))]]
	at := c.random.IntN(len(t.values))
	column := t.values[at]
	switch roll := c.random.IntN(24); {
	case roll < 5:
		c.insert(t, c.now)
	case roll < 6:
		// An old row is restored, far behind the cursor.
		c.insert(t, c.now.AddDate(-1, 0, 0))
	case roll < 11:
		c.update(t, column+" = "+c.value(t, column))
	case roll < 12:
		c.update(t, "part = '"+c.newName("p")+"'")
	case roll < 16:
		c.run(t, "DELETE FROM IT WHERE id %% 7 = %d", c.random.IntN(7))
	case roll < 18:
		t.values = append(t.values, c.newName("c"))
		c.run(t, "ALTER TABLE IT ADD %s int DEFAULT 7", t.values[len(t.values)-1])
	case roll < 19 && len(t.values) > 1:
		t.values = slices.Delete(t.values, at, at+1)
		c.run(t, "ALTER TABLE IT DROP %s", column)
	case roll < 20:
		t.values[at] = c.newName("c")
		t.texts[t.values[at]] = t.texts[column]
		c.run(t, "ALTER TABLE IT RENAME COLUMN %s TO %s", column, t.values[at])
	case roll < 21:
		t.texts[column] = true
		c.run(t, map[string]string{"postgresql": "ALTER TABLE IT ALTER %s TYPE varchar(9)", "mysql": "ALTER TABLE IT MODIFY %s varchar(9)"}[c.Type], column)
	case roll < 22 && t.stamped:
		t.stamped = false
		c.run(t, "ALTER TABLE IT DROP updated_at")
	case roll < 22:
		t.stamped = true
		c.run(t, "ALTER TABLE IT ADD updated_at %s DEFAULT '2020-01-01'", c.timestamp)
	case roll < 23 && len(c.tables) > 4:
		delete(c.tables, t.name)
		c.run(t, "DROP TABLE IT")
	default:
		c.create([][]string{nil, {"id"}, {"id", "part"}}[c.random.IntN(3)], c.random.IntN(2) == 0)
	}
}

// expectEqual compares a table's columns and rows with those of its copy.
func (c *changingSchema) expectEqual(s *sluice, t *changingTable) {
	s.Helper()
	columns := slices.Concat([]string{"id", "part"}, t.values)
	if t.stamped {
		columns = append(columns, "updated_at")
	}
	copied := c.schema + "_" + t.name
	stored, err := client.Get[[]record.Column](s.Context(), s.Client, "/api/tables/db/"+copied+"/columns")
	s.must(err)
	if got := slices.Sorted(slices.Values(record.ColumnNames(stored))); !slices.Equal(got, slices.Sorted(slices.Values(append(columns, "time")))) {
		s.Fatalf("%s has the columns %q, and its source %q", copied, got, columns)
	}
	asText := map[string]string{"postgresql": "text", "mysql": "char"}[c.Type]
	var theirs, ours []string
	for _, column := range columns {
		theirs = append(theirs, fmt.Sprintf("coalesce(CAST(%s AS %s), '-')", column, asText))
		ours = append(ours, fmt.Sprintf("coalesce(CAST(%s AS TEXT), '-')", column))
	}
	gather := map[string]string{"postgresql": "string_agg(%s, ';')", "mysql": "group_concat(%s SEPARATOR ';')"}[c.Type]
	rows := c.sql(fmt.Sprintf("SELECT coalesce("+gather+", '') FROM %s.%s", "concat_ws('|', "+strings.Join(theirs, ", ")+")", c.schema, t.name))
	want := slices.Sorted(strings.FieldsFuncSeq(rows, func(r rune) bool { return r == ';' }))
	got := slices.Sorted(slices.Values(s.query("SELECT " + strings.Join(ours, " || '|' || ") + " FROM " + copied)))
	if !slices.Equal(got, want) {
		s.Fatalf("%s has\n%q, and its source\n%q", copied, got, want)
	}
}

// keepsEveryTableEqual mixes inserts, updates, deletions, changes of columns and of tables, and restarts.
func (d databaseServer) keepsEveryTableEqual(t *testing.T) {
	for seed := range *tableSeeds {
		s, in, sql := d.open(t, option.Values{"schemas": fmt.Sprint("random", seed), "tables": "*", "ssl": "disable"})
		c := &changingSchema{
			databaseServer: d, sql: sql, random: rand.New(rand.NewPCG(seed, 20)), schema: in["schemas"], tables: map[string]*changingTable{}, now: s.clock.Now(),
		}
		sql("CREATE SCHEMA " + c.schema)
		if d.Type == "postgresql" {
			sql("SET DateStyle = ISO")
		}
		c.create([]string{"id"}, true)
		c.create([]string{"id", "part"}, true)
		c.create([]string{"id"}, false)
		c.create(nil, true)
		// The tables are small, so losing most of their rows is common, and is confirmed beforehand.
		_, err := client.Post[tdapi.Connector](t.Context(), s.Client, "/v3/bulk_loads",
			client.Params{"name": "it", "database": "db", "table": "*", "in": in, "out": client.Params{"force": true}})
		s.must(err)
		for round := range 8 {
			s.clock.Advance([]time.Duration{0, time.Minute, 5 * time.Hour}[c.random.IntN(3)])
			c.now = s.clock.Now()
			for range 12 {
				c.change()
			}
			if round == 4 {
				s.restart()
			}
			s.succeeded(s.run())
			for _, table := range c.tables {
				c.expectEqual(s, table)
			}
		}
		if counts := s.succeeded(s.run()).Counts; counts.Added()+counts.Changed+counts.Deleted > 0 {
			t.Errorf("with nothing new, a run counts %+v", counts)
		}
		tables, err := client.Get[[]api.SourceTable](t.Context(), s.Client, "/api/sources/it/tables")
		s.must(err)
		for _, table := range tables {
			exists := c.tables[strings.TrimPrefix(table.Name, c.schema+".")] != nil
			if want := map[bool]string{true: "ok", false: string(catalog.TableVanished)}[exists]; string(table.Health) != want {
				t.Errorf("%s is %s, not %s", table.Name, table.Health, want)
			}
		}
	}
}

var chinook = flag.String("chinook", "", "also copy the Chinook sample database, from the `folder` that has its SQL scripts")

// copiesChinook holds a public sample database against its copy: each table's rows,
// and each column's count of values and its sum, of numbers or of lengths.
func (d databaseServer) copiesChinook(t *testing.T) {
	sample := map[string][3]string{
		"postgresql": {"Chinook_PostgreSql.sql", `\c chinook;`, "CREATE SCHEMA chinook; SET search_path = chinook"},
		"mysql":      {"Chinook_MySql.sql", "USE `Chinook`;", "CREATE SCHEMA chinook CHARACTER SET utf8mb4; USE chinook"},
	}[d.Type]
	script, err := os.ReadFile(filepath.Join(*chinook, sample[0]))
	s, in, sql := d.open(t, option.Values{"schemas": "chinook", "tables": "*"})
	s.must(err)
	_, tables, _ := strings.Cut(string(script), sample[1])
	sql(sample[2])
	sql(strings.TrimSpace(tables))

	run := s.succeeded(s.issue("/api/loads", client.Params{"database": "db", "table": "*", "in": in}))
	listing, err := client.Post[api.Listing](t.Context(), s.Client, "/api/listings", client.Params{"in": in})
	s.must(err)
	if len(listing.Tables) != 11 || run.Counts.Loaded != 15607 {
		t.Fatalf("%d tables gave %+v", len(listing.Tables), run.Counts)
	}
	for _, table := range listing.Tables {
		columns, err := client.Get[[]record.Column](t.Context(), s.Client, "/api/tables/db/"+table.Table+"/columns")
		s.must(err)
		theirs, ours := []string{"count(*)"}, []string{"count(*)"}
		for i, column := range slices.DeleteFunc(columns, func(c record.Column) bool { return c.Name == record.TimeColumn }) {
			theirSum, ourSum := "sum(char_length(%s))", "sum(length(%s))"
			switch column.Type {
			case record.Long, record.Double:
				theirSum, ourSum = "CAST(round(sum(%s) * 100) AS DECIMAL(30))", "CAST(round(sum(%s) * 100) AS BIGINT)"
			case record.Timestamp:
				theirSum, ourSum = "sum(extract(day FROM %s))", "sum(CAST(substr(CAST(%s AS VARCHAR), 9, 2) AS BIGINT))"
			}
			theirs = append(theirs, fmt.Sprintf("count(%s), "+theirSum, table.Columns[i], table.Columns[i]))
			ours = append(ours, fmt.Sprintf("count(%s), "+ourSum, column.Name, column.Name))
		}
		s.expectRows("SELECT "+strings.Join(ours, ", ")+" FROM "+table.Table, sql("SELECT concat_ws(',', "+strings.Join(theirs, ", ")+") FROM "+table.Name))
	}
}

// TestARetryLoadsOnlyTheTablesThatFailed cuts a store off ever later in a run of tables that one reading feeds.
func TestARetryLoadsOnlyTheTablesThatFailed(t *testing.T) {
	t.Parallel()
	for _, answered := range []int64{3, 6, 9} {
		s, front := open(t), &outage{}
		store := shopify.New(s.clock.Now)
		for _, order := range shopify.DemoOrders(5, s.clock.Now().Add(-time.Hour)) {
			store.Add(order)
		}
		front.Handler = store
		in := s.serve(front, option.Values{
			"type": "shopify", "store_name": shopify.Name, "access_token": shopify.AccessToken, "retry_limit": "1",
			"tables": "orders, order_line_items, locations",
		})
		_, err := client.Post[tdapi.Connector](t.Context(), s.Client, "/v3/bulk_loads", client.Params{"name": "it", "database": "db", "table": "*", "in": in})
		s.must(err)
		front.status.Store(http.StatusBadGateway)
		front.countdown.Store(answered)
		failed := s.run()
		if failed.RetryID == 0 {
			t.Fatalf("after %d answers the run is %s, and is not tried again: %s", answered, failed.Status, failed.Error)
		}
		front.status.Store(0)
		s.restart()
		retried := s.succeeded(s.run())
		s.expectRows("SELECT count(*), count(DISTINCT id) FROM orders", "5,5")
		s.expectRows("SELECT count(DISTINCT order_id), count(*) - count(DISTINCT id) FROM order_line_items", "5,0")
		if retried.ID != failed.RetryID || retried.Counts.Loaded != retried.Counts.Added() {
			t.Errorf("job %d was to try again, and job %d counts %+v", failed.RetryID, retried.ID, retried.Counts)
		}
	}
}
