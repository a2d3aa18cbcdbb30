package console_test

import (
	"fmt"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestAWideTableHasShorterPages(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	var names []string
	for i := range 499 { // and time
		names = append(names, fmt.Sprint("c", i))
	}
	server.SaveCSVSource(t, "wide", "", strings.Join(names, ",")+"\n"+strings.Repeat(strings.Repeat("1,", 498)+"1\n", 30))
	server.RunSource(t, "wide")
	server.Admin(t).Get("/databases/shop/wide").Expect(t, 200, "20 of 30 rows", "/databases/shop/wide?after=")
}

func TestRowsAreFoundByTheTimesThatThePageShows(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "visits", "", "time,page\n1789900000,home\n1790000000,cart\n")
	server.RunSource(t, "visits")
	admin := server.Admin(t)
	const rows = "/databases/shop/visits"
	admin.Get(rows).Expect(t, 200, "2026-09-21 14:13:20 UTC", "1790000000")
	admin.Get(rows+"?column=time&op=eq&value=2026-09-20").Expect(t, 200, "home", "!cart")
	admin.Get(rows+"?q=+cart+").Expect(t, 200, "1 matching row")
	admin.Get(rows+"?from=2026-09-22&to=2026-09-20").Expect(t, 422, "must end after it starts", `value="2026-09-22T00:00:00"`, "!No rows match")
}

func TestAMergeSourcesEmptyRunsAreNoAppends(t *testing.T) {
	server := webtest.Start(t, web.Config{Demo: true})
	const in = "in: {td_authentication_id: Demo Shopify store, target: orders, from_date: 2020-01-01, to_date: now, incremental: true}"
	server.SaveSource(t, webtest.Source{Name: "orders", Config: in + "\nout: {mode: merge, merge_keys: [id]}"})
	server.SaveSource(t, webtest.Source{Name: "unasked", Config: in})
	file := server.SaveCSVSource(t, "stock", "", "sku\na\n")
	server.SaveSource(t, webtest.Source{Name: "files", Config: fmt.Sprintf("in: {type: file, path_prefix: %q, incremental: true}\nout: {mode: merge, merge_keys: [sku]}", file)})
	admin := server.Admin(t)
	for _, name := range []string{"orders", "unasked", "files"} {
		server.RunSource(t, name)
		server.RunSource(t, name)
		admin.Get("/databases/shop/"+name+"/loads").Expect(t, 200, "Merge", "nothing to undo", "!Append")
	}
	admin.Get("/sources/1").Expect(t, 200, "Read up to", "!known_by", "!overlap_from")
}

func TestATableSaysOnItsOwnPageThatACheckFails(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "stock", "", "sku\na\na\n")
	server.RunSource(t, "stock")
	server.Await(t, server.Call(t, server.OwnerKey, "POST /v3/job/issue/presto/shop", webtest.Object{"query": "CREATE VIEW one AS SELECT 1 AS n"}).Field(t, "job_id"))
	admin := server.Admin(t)
	admin.Get("/databases/shop/stock").Expect(t, 200, "!Check failing")
	server.Call(t, server.OwnerKey, "POST /api/tables/shop/stock/checks", webtest.Object{"kind": "unique", "columns": []string{"sku"}}).Expect(t, 200)
	admin.Get("/databases/shop/stock").Expect(t, 200, "Check failing")
	admin.Get("/databases/shop").Expect(t, 200, "Check failing", "1 view and 1 table with 2 rows")
}

func TestADateFindsItsWholeDayInAView(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "visits", "", "at,page\n2026-09-20 23:59:59,home\n2026-09-21 00:00:00,cart\n,exit\n")
	server.RunSource(t, "visits")
	const create = "CREATE VIEW seen AS SELECT at, page, 1789900000 AS time FROM visits"
	server.Await(t, server.Call(t, server.OwnerKey, "POST /v3/job/issue/presto/shop", webtest.Object{"query": create}).Field(t, "job_id"))
	admin := server.Admin(t)
	admin.Get("/databases/shop/seen?column=at&op=eq&value=2026-09-20").Expect(t, 200, "home", "1 matching row")
	admin.Get("/databases/shop/seen?column=at&op=ne&value=2026-09-20").Expect(t, 200, "!home", "2 matching rows")
	admin.Get("/databases/shop/seen?column=time&op=eq&value=2026-09-20").Expect(t, 200, "3 matching rows")
}
