package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

// runSQL runs a script through /v3, as the owner, and returns its job's id.
func runSQL(t *testing.T, s *webtest.Server, database, sql string) string {
	t.Helper()
	id := s.Call(t, s.OwnerKey, "POST /v3/job/issue/presto/"+database, webtest.Object{"query": sql}).Field(t, "job_id")
	s.Await(t, id).Expect(t, http.StatusOK, `"success"`)
	return id
}

func settle(t *testing.T, s *webtest.Server) {
	t.Helper()
	if _, err := s.App.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func startSales(t *testing.T) (*webtest.Server, *webtest.Visitor) {
	t.Helper()
	s := webtest.Start(t, web.Config{})
	s.Call(t, s.OwnerKey, "POST /v3/database/create/shop", nil).Expect(t, http.StatusOK)
	runSQL(t, s, "shop", "CREATE TABLE sales AS SELECT * FROM (VALUES ('tea', 2, 'x'), ('jam', 3, 'y')) t (item, n, note)")
	return s, s.Admin(t)
}

var shownJob = regexp.MustCompile(`job=(\d+)|name="job" value="(\d+)"`)

// press sends the editor's form, and returns the page once its job has ended, with that job's id.
func press(t *testing.T, s *webtest.Server, v *webtest.Visitor, button, sql, job string) (webtest.Page, string) {
	t.Helper()
	page := v.Post("/queries/new", url.Values{"do": {button}, "database": {"shop"}, "query": {sql}, "job": {job}})
	found := shownJob.FindStringSubmatch(page.Body)
	if found == nil || page.Status != http.StatusOK {
		return page, ""
	}
	job = found[1] + found[2]
	s.Await(t, job)
	return v.Get("/queries/new?job=" + job), job
}

func TestTheEditorShowsAnEffectFirstAndAppliesItOnce(t *testing.T) {
	t.Parallel()
	s, admin := startSales(t)
	const insert = "INSERT INTO sales SELECT item, n * 100, note FROM sales"
	page, dry := press(t, s, admin, "try", insert, "")
	page.Expect(t, http.StatusOK, "Nothing has changed yet", "Add 2 rows to the 2 in shop.sales.", "Rows that would be written", "300")
	admin.Get("/databases/shop/sales").Expect(t, http.StatusOK, "2 of 2 rows")

	page, _ = press(t, s, admin, "apply", "DROP TABLE sales", dry)
	page.Expect(t, http.StatusConflict, "has changed since its effect was shown")
	press(t, s, admin, "apply", insert, dry)
	page, applied := press(t, s, admin, "apply", insert, dry)
	page.Expect(t, http.StatusOK, "Added 2 rows to the 2 in shop.sales.")
	admin.Get("/databases/shop/sales").Expect(t, http.StatusOK, "4 of 4 rows")
	s.Call(t, s.OwnerKey, "POST /api/jobs/"+applied+"/undo", nil).Expect(t, http.StatusOK, "shop.sales has 2 rows")

	page, _ = press(t, s, s.Member(t, "viewer@example.com", "viewer"), "try", insert, "")
	page.Expect(t, http.StatusOK, "is a viewer")
}

func TestAScriptIsUndoneFromItsLastStatementToItsFirst(t *testing.T) {
	t.Parallel()
	s, _ := startSales(t)
	job := runSQL(t, s, "shop", "CREATE VIEW v AS SELECT n FROM sales; DELETE FROM sales WHERE n = 2; DROP TABLE sales")
	for _, want := range []string{"Restored: shop.sales has 1 row", "shop.sales has 2 rows", "shop.v is gone"} {
		s.Call(t, s.OwnerKey, "POST /api/jobs/"+job+"/undo", nil).Expect(t, http.StatusOK, want)
	}
	s.Call(t, s.OwnerKey, "POST /api/jobs/"+job+"/undo", nil).Expect(t, http.StatusConflict, "already undone")
}

func TestAKeptQueryStaysFreshAndShowsItsLineage(t *testing.T) {
	t.Parallel()
	s, admin := startSales(t)
	runSQL(t, s, "shop", "CREATE VIEW sold AS SELECT item, n FROM sales")
	page, job := press(t, s, admin, "try", "SELECT item, 600 / sum(n) share FROM sold GROUP BY item;", "")
	page.Expect(t, http.StatusOK, "Keep as Table")
	admin.Post("/queries/keep/"+job, url.Values{"name": {"sales"}}).Expect(t, http.StatusUnprocessableEntity, "already exists")
	admin.Post("/queries/keep/"+job, url.Values{"name": {"shares"}}).Expect(t, http.StatusOK, "Kept as shop.shares", "Derived", "300")
	runSQL(t, s, "shop", "CREATE MATERIALIZED VIEW top AS SELECT max(share) share FROM shares")
	admin.Post("/queries/new", url.Values{"do": {"save"}, "name": {"Report"}, "database": {"shop"}, "query": {"SELECT * FROM top"}, "frequency": {"change"}}).
		Expect(t, http.StatusOK, "When a table that it reads changes.")

	runSQL(t, s, "shop", "INSERT INTO sales VALUES ('oil', 1, 'z')")
	settle(t, s)
	admin.Get("/databases/shop/top").Expect(t, http.StatusOK, "600", "fresh")
	admin.Get("/databases/shop/sold?sort=n&column=n&op=lt&value=3").Expect(t, http.StatusOK, "oil", "2 matching rows")
	admin.Get("/databases/shop/sold/export?format=csv").Expect(t, http.StatusOK, "item,n", "jam,3")
	admin.Get("/databases/shop/sold/schema").Expect(t, http.StatusOK, "item")
	admin.Get("/jobs?kind=query").Expect(t, http.StatusOK, "Report")
	admin.Get("/queries/new?database=shop&definition=top").Expect(t, http.StatusOK, "CREATE OR REPLACE MATERIALIZED VIEW", "max(share)")

	const all = "the view shop.sold, the derived table shop.shares, the derived table shop.top and the saved query 'Report'."
	admin.Get("/databases/shop/sales/settings").Expect(t, http.StatusOK, "Renaming it breaks the view shop.sold", "Deleting it breaks "+all)
	admin.Get("/databases/shop/sales/column?column=n").Expect(t, http.StatusOK, "may break, the view shop.sold")
	if body := admin.Get("/databases/shop/sales/column?column=note").Body; strings.Contains(body, "shop.sold") {
		t.Error("a column that nothing reads is said to break a view")
	}
	page, _ = press(t, s, admin, "try", "DROP VIEW sold", "")
	page.Expect(t, http.StatusOK, "That breaks the derived table shop.shares")

	runSQL(t, s, "shop", "INSERT INTO sales VALUES ('air', 0, 'z')")
	settle(t, s)
	admin.Get("/databases/shop/top").Expect(t, http.StatusOK, "the rebuild of shop.shares, which feeds them, failed", "600")
	admin.Get("/databases/shop/shares/lineage").Expect(t, http.StatusOK, "their rebuild failed", ">stale<", ">failed<", ">Report<", "GROUP BY item")
	s.Call(t, s.OwnerKey, "GET /api/tables/shop/top/lineage", nil).
		Expect(t, http.StatusOK, `{"name":"shop.sales","kind":"table","depth":-3,"health":"ok","fed_by":[]}`)
}

func TestAViewShowsARestrictedDatabaseOnlyToItsMembers(t *testing.T) {
	t.Parallel()
	s, admin := startSales(t)
	s.Call(t, s.OwnerKey, "POST /v3/database/create/payroll", nil).Expect(t, http.StatusOK)
	runSQL(t, s, "shop", "CREATE TABLE payroll.wages AS SELECT 98765 amount; CREATE VIEW seen AS SELECT amount FROM payroll.wages; "+
		"CREATE MATERIALIZED VIEW kept AS SELECT amount FROM payroll.wages")
	outsider := s.Member(t, "ed@example.com", "editor")
	s.Call(t, s.OwnerKey, "POST /api/databases/payroll/access", webtest.Object{"restricted": "true"}).Expect(t, http.StatusOK)
	settle(t, s)
	admin.Get("/databases/shop/seen").Expect(t, http.StatusOK, "98765")
	for _, path := range []string{"seen", "seen/export?format=csv", "kept", "kept/export?format=csv"} {
		if body := outsider.Get("/databases/shop/" + path).Body; strings.Contains(body, "98765") {
			t.Errorf("%s shows a restricted value", path)
		}
	}
	for _, path := range []string{"seen/lineage", "kept/lineage"} {
		if body := outsider.Get("/databases/shop/"+path).Expect(t, http.StatusOK).Body; strings.Contains(body, "payroll") {
			t.Errorf("%s names a restricted database", path)
		}
	}
}

func TestAWorkflowRunsAFileOfStatementsAndThenFindsDerivedTablesFresh(t *testing.T) {
	t.Parallel()
	s, admin := startSales(t)
	s.Call(t, s.OwnerKey, "PUT /api/projects/shop", webtest.Object{"files": map[string]string{
		"daily.dig": "_export:\n  td: {database: shop}\n+fill:\n  td>: fill.sql\n+copy:\n  td>:\n  query: SELECT n FROM total\n  create_table: copied\n",
		"fill.sql": "-- It can be run again.\nCREATE MATERIALIZED VIEW IF NOT EXISTS total AS SELECT sum(n) n FROM sales;\n" +
			"DELETE FROM sales WHERE item = 'tea';\nINSERT INTO sales (item, n) VALUES ('tea', 4000);\n",
	}}).Expect(t, http.StatusOK)
	s.Await(t, s.Call(t, s.OwnerKey, "POST /api/projects/shop/workflows/daily/start", nil).Field(t, "job_id")).Expect(t, http.StatusOK, `"success"`)
	admin.Get("/databases/shop/copied/export?format=csv").Expect(t, http.StatusOK, "4003")
}

func TestLineageHasTheTasksOfWorkflows(t *testing.T) {
	t.Parallel()
	s, admin := startSales(t)
	s.Call(t, s.OwnerKey, "PUT /api/projects/nightly", webtest.Object{"files": map[string]string{
		"daily.dig": "_export:\n  td: {database: shop}\n+sum:\n  td>: sum.sql\n  create_table: summed\n  store_last_results: true\n" +
			"+pick:\n  td>:\n  query: SELECT total FROM summed WHERE total = ${td.last_results.total}\n",
		"sum.sql": "SELECT sum(n) total FROM sales WHERE '${session_date}' > '2000'",
	}}).Expect(t, http.StatusOK)
	s.Await(t, s.Call(t, s.OwnerKey, "POST /api/projects/nightly/workflows/daily/start", nil).Field(t, "job_id")).Expect(t, http.StatusOK, `"success"`)
	s.Call(t, s.OwnerKey, "GET /api/tables/shop/summed/lineage", nil).Expect(t, http.StatusOK,
		`{"name":"nightly/daily+sum","kind":"workflow task","depth":-1,"health":"ok"`, `"shop.sales","kind":"table","depth":-2`, `+pick","kind":"workflow task","depth":1`)
	admin.Get("/databases/shop/sales/lineage").Expect(t, http.StatusOK, `href="/workflows/projects/nightly"`)
	s.Call(t, s.OwnerKey, "GET /api/tables/shop/sales/breaks?column=n", nil).Expect(t, http.StatusOK, "the workflow task 'nightly/daily+sum'", "!pick")
	s.Call(t, s.OwnerKey, "GET /api/tables/shop/sales/breaks?column=note", nil).Expect(t, http.StatusOK, "!workflow")
}

func TestChecksJudgeADelete(t *testing.T) {
	t.Parallel()
	s, _ := startSales(t)
	runSQL(t, s, "shop", "CREATE TABLE items AS SELECT * FROM (VALUES 'tea', 'jam', 'oil', 'salt') t (name); "+
		"CREATE TABLE wishes AS SELECT * FROM (VALUES 'tea', 'unknown') t (item)")
	add := func(table string, check webtest.Object) {
		s.Call(t, s.OwnerKey, "POST /api/tables/shop/"+table+"/checks", check).Expect(t, http.StatusOK)
	}
	add("wishes", webtest.Object{"kind": "references", "columns": []string{"item"}, "references": "items.name"})
	add("items", webtest.Object{"kind": "sql", "sql": "-- three are left\nSELECT count(*) n FROM items HAVING count(*) < 3", "warn": true})
	try := func(sql string, expected ...string) {
		t.Helper()
		job := s.Call(t, s.OwnerKey, "POST /v3/job/issue/presto/shop", webtest.Object{"query": sql}).Field(t, "job_id")
		s.Await(t, job)
		s.Call(t, s.OwnerKey, "GET /v3/job/show/"+job, nil).Expect(t, http.StatusOK, expected...)
	}
	try("DELETE FROM items WHERE name = 'tea'", `"error"`, "The check 'item is in items.name' of wishes failed", "tea", "Nothing was deleted")
	// The wish that never had an item stops nothing.
	try("DELETE FROM items WHERE name = 'salt'", "Deleted 1 of the 4 rows", "!failed")
	try("DELETE FROM items WHERE name = 'oil'", "Deleted 1 of the 3 rows", "The check 'three are left' of items failed")
	try("DELETE FROM wishes; DELETE FROM items WHERE name = 'tea'", "Deleted 1 of the 2 rows")
}
