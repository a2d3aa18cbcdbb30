//go:build unix

package web_test

import (
	"fmt"
	"net/http"
	"testing"

	"sluice/connectors/option"
	"sluice/connectors/relational/testserver"
	"sluice/db/catalog"
	"sluice/web"
	"sluice/web/webtest"
)

// BenchmarkUnchangedTables times a run over 500 tables of 20 rows in which nothing
// has changed. A third each merge changes, are read whole by a key, and have no key.
func BenchmarkUnchangedTables(b *testing.B) {
	for name, start := range map[string]func(testing.TB) *testserver.Server{"PostgreSQL": testserver.PostgreSQL, "MariaDB": testserver.MariaDB} {
		b.Run(name, func(b *testing.B) {
			database := start(b)
			sql := database.Connect(b)
			sql("CREATE TABLE t0 (id int, note text, at timestamp NULL)")
			for id := range 20 {
				sql(fmt.Sprintf("INSERT INTO t0 VALUES (%d, 'a note', '2026-01-01')", id))
			}
			columns := []string{"id int, note text, at timestamp NULL", "id int PRIMARY KEY, note text, at timestamp NULL", "id int PRIMARY KEY, note text, updated_at timestamp NULL"}
			for i := 1; i < 500; i++ {
				sql(fmt.Sprintf("CREATE TABLE t%d (%s); INSERT INTO t%[1]d SELECT * FROM t0", i, columns[i%3]))
			}
			server := webtest.Start(b, web.Config{})
			in := database.Login.With(option.Values{"type": database.Type})
			server.Call(b, server.OwnerKey, "POST /v3/bulk_loads", webtest.Object{"name": "all", "database": "copy", "table": "*", "in": in}).Expect(b, http.StatusOK)
			server.RunSource(b, "all")
			server.RunSource(b, "all")
			for b.Loop() {
				if run := server.RunSource(b, "all"); run.Status != catalog.Success || run.Counts.Unchanged != 500*20 {
					b.Fatalf("the run is %s, with %+v: %s", run.Status, run.Counts, run.Error)
				}
			}
		})
	}
}
