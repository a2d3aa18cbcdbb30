package e2e

import (
	"net/http"
	"strings"
	"testing"

	"sluice/cmd/client"
	"sluice/handlers/api"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

const nightlyWorkflow = `schedule: {daily>: '07:00:00', start: 2200-01-01}
_export: {td: {database: shop}}
+prepare: {td_ddl>: , create_databases: [shop]}
+orders:
  +add: {td>: , query: SELECT 5 AS amount, insert_into: orders}
  +count: {td>: count.sql, store_last_results: true, _retry: {limit: '${retries}', interval: 3600}}
+say: {echo>: '<b>counted</b> ${td.last_results.n}'}
`

func TestAWorkflowIsCancelledMendedAndRerun(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	push := func(table, retries string) {
		files := map[string]string{"nightly.dig": nightlyWorkflow, "count.sql": "SELECT count(*) AS n FROM " + table}
		if _, err := client.Call[api.Pushed](t.Context(), client.New(server.URL, server.OwnerKey), http.MethodPut, "/api/projects/shop",
			client.Params{"files": files, "params": map[string]string{"retries": retries}}); err != nil {
			t.Fatal(err)
		}
	}
	tab := browser.Admin(t, server)
	tab.Click("Workflows")
	tab.WaitText("No workflows yet")
	push("absent", "1")
	tab.Reload()
	tab.Click("Run Now")
	tab.WaitText("will be tried again in 1h")
	tab.Click("Cancel Run")
	tab.WaitText("This run was cancelled")

	push("orders", "1")
	tab.Click("Rerun from Failed Task")
	tab.WaitText("<b>counted</b> 1")
	tab.WaitText("from an earlier run")
	tab.Click("Job 2")
	tab.WaitText("Task +nightly+orders+add of workflow run 1")
	tab.Open("/jobs/1")
	tab.WaitPath("/workflows/runs/1")

	tab.Open("/workflows/projects/shop")
	tab.Fill("Key", "not a key")
	tab.Fill("Value", "hunter2")
	tab.Click("Set Secret")
	tab.WaitText("Must be up to 255 letters")
	tab.Fill("Key", "shop.apikey")
	tab.Fill("Value", "hunter2")
	tab.Click("Set Secret")
	tab.WaitText("Secret shop.apikey is set")
	if strings.Contains(browser.Eval[string](tab, "document.documentElement.outerHTML"), "hunter2") {
		t.Error("the page holds the secret")
	}
	tab.Click("Pause Schedule")
	tab.WaitText("Paused")
}
