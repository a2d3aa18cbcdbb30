package e2e

import (
	"net/http"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
	"sluice/web/webtest/prereq"
)

// answer returns the result of a query as CSV.
func answer(t *testing.T, server *webtest.Server, database, sql string) string {
	t.Helper()
	job := server.Call(t, server.OwnerKey, "POST /v3/job/issue/presto/"+database, webtest.Object{"query": sql}).Field(t, "job_id")
	server.Await(t, job)
	return strings.TrimSpace(server.Call(t, server.OwnerKey, "GET /v3/job/result/"+job+"?format=csv", nil).Expect(t, http.StatusOK).Body)
}

func TestTheDemoStoreConnectsInOnePass(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{Demo: true})
	tab := browser.Admin(t, server)
	tab.Open("/authentications")
	picture(t, tab, "authentications")
	tab.ClickIn("Demo Shopify store", "Choose Tables")
	tab.WaitText("refund_line_items")
	if zone := tab.Value("Data Storage Timezone"); zone != "America/New_York" {
		t.Errorf("the suggested zone is %q", zone)
	}
	picture(t, tab, "tables")
	tab.Click("Create & Run Now")
	source := tab.WaitPath(`/sources/\d+`)
	if run := server.AwaitJob(t, 1); run.Status != "success" {
		t.Fatalf("the run is %s: %s", run.Status, run.Error)
	}
	tab.Reload()
	picture(t, tab, "source")
	if page := tab.Text("main"); strings.Count(page, "In step") < 14 || strings.Contains(page, "Not loaded yet") || !strings.Contains(page, "Every hour") {
		t.Errorf("the source's page says:\n%s", page)
	}
	const returnedProducts = `SELECT count(*) > 0, count(*) = count(p.id) FROM refund_line_items r LEFT JOIN products p ON p.id = r.product_id`
	if got := answer(t, server, "shopify", returnedProducts); got != "1,1" && got != "true,true" {
		t.Errorf("returns by product: %s", got)
	}
	tab.Open("/jobs/1")
	picture(t, tab, "run")

	// An edit keeps one table, and hides two of its columns.
	tab.Open(source)
	tab.Click("Edit")
	tab.Click("Tick None")
	tab.Fill("Search tables", "customers")
	tab.WaitGone("refund_line_items")
	tab.Click("Tick All")
	tab.ClickIn("customers", "Columns")
	tab.ClickIn("total_spent", "Leave out")
	tab.ClickIn("currency", "Hash")
	picture(t, tab, "columns")
	tab.Click("Done")
	tab.WaitText("Hashed: currency. Left out: total_spent.")
	tab.Click("Load new tables as they appear")
	tab.Click("Save")
	tab.WaitPath(`/sources/\d+`)
	if run := server.RunSource(t, "Demo Shopify store"); run.Status != "success" {
		t.Fatalf("the second run is %s: %s", run.Status, run.Error)
	}
	columns := server.Call(t, server.OwnerKey, "GET /api/tables/shopify/customers/columns", nil).Body
	if got := answer(t, server, "shopify", "SELECT min(length(currency)) FROM customers"); got != "64" || strings.Contains(columns, "total_spent") {
		t.Errorf("the shortest hash has %s characters, and the columns are %s", got, columns)
	}
	tab.Reload()
	picture(t, tab, "edited")
	if page := tab.Text("main"); strings.Count(page, "In step") != 1 || !strings.Contains(page, "Left out") {
		t.Errorf("after the edit the page says:\n%s", page)
	}
}

func TestAWorkbooksSheetsBecomeTables(t *testing.T) {
	t.Parallel()
	workbook := prereq.Shared(t, "samples/csvkit/sheets.xlsx")
	server := webtest.Start(t, web.Config{})
	tab := browser.Admin(t, server)
	tab.Open("/catalog")
	tab.Click("File Upload")
	tab.Click("Next")
	tab.Attach(workbook)
	tab.WaitText("sheets.xlsx")
	tab.Click("Next")
	tab.Click("Load Sheets as Tables")
	tab.WaitText("The sheet is empty.")
	picture(t, tab, "sheets")
	tab.Click("Create & Run Now")
	tab.WaitPath(`/sources/\d+`)
	tab.WaitText("In step")
	tab.WaitGone("Not loaded yet")
	if got := answer(t, server, "sheets", "SELECT count(*) FROM data"); got != "5" {
		t.Errorf("the sheet has %s rows", got)
	}
}
