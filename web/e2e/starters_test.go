package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/jonboulle/clockwork"

	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
)

// waitForCharts waits until a pattern matches the type and the number of points of each chart that is drawn.
func waitForCharts(t *testing.T, tab *browser.Tab, pattern string) {
	t.Helper()
	const script = `(async () => {
		const describe = (chart) => chart.config.type + " " + chart.data.labels.length;
		const drawn = () => [...document.querySelectorAll(".plot canvas")].map((canvas) => describe(Chart.getChart(canvas))).join();
		for (const end = Date.now() + 15000; !/^%s$/.test(drawn()) && Date.now() < end; ) await new Promise((next) => setTimeout(next, 20));
		return drawn();
	})()`
	if drawn := browser.Eval[string](tab, fmt.Sprintf(script, pattern)); !regexp.MustCompile("^" + pattern + "$").MatchString(drawn) {
		t.Fatalf("the charts are %q, not %q, in:\n%s", drawn, pattern, tab.Text("main"))
	}
}

func TestTheDemosHomeShowsAChartBeforeItsLoadsEnd(t *testing.T) {
	t.Parallel()
	// The loads keep to the services' pace, so they never end while the clock stands still.
	server := webtest.Start(t, web.Config{Demo: true, FillDemo: true, Clock: clockwork.NewFakeClock()})
	tab := browser.Admin(t, server)
	tab.WaitText("Pottery store")
	server.Call(t, server.OwnerKey, "POST /v3/database/create/pottery", nil) // A load may have made it.
	server.Admin(t).Post("/queries/new", url.Values{
		"name": {"Mugs"}, "database": {"pottery"}, "query": {"SELECT 'blue' AS glaze, 4 AS mugs"}, "view": {"bars"}, "pinned": {"true"},
	}).Expect(t, http.StatusOK)
	waitForCharts(t, tab, "bar 1")
	tab.WaitText("Loading a year")
	const survivesAnUpdate = `new Promise((answer) => {
		const canvas = document.querySelector(".plot canvas");
		document.addEventListener("htmx:afterSettle", ({target}) => target.id === "tour" && answer(canvas.isConnected));
	})`
	if !browser.Eval[bool](tab, survivesAnUpdate) {
		t.Error("an update of the page took a chart away")
	}
}

func TestFromTheDemoStoreToARevenueChartWithoutTypingSQL(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{Demo: true})
	tab := browser.Admin(t, server)
	tab.Open("/authentications/new?type=shopify")
	tab.Click("Fill Them In")
	picture(t, tab, "keys")
	tab.Click("Continue")
	tab.WaitText("Connected to Shopify")
	tab.Fill("Name", "Our store")
	tab.Click("Done")
	tab.WaitText("Our store")
	tab.Open("/authentications")
	tab.ClickIn("Our store", "Choose Tables")
	tab.WaitText("refund_line_items")
	tab.Click("Create & Run Now")
	tab.WaitPath(`/sources/\d+`)
	if run := server.AwaitJob(t, 1); run.Status != "success" {
		t.Fatalf("the run is %s: %s", run.Status, run.Error)
	}
	tab.Click("See the Starters")
	tab.WaitText("Customers and repeat rate by cohort")
	picture(t, tab, "starters")
	tab.Click("Add Selected")
	tab.WaitPath(`/databases/shopify`)
	waitForCharts(t, tab, "line 1[345],bar 12,bar 1[345]")
	picture(t, tab, "pinned")
	drawn := browser.Eval[string](tab, `Chart.getChart(document.querySelector(".plot canvas")).data.datasets[0].data.map((n) => Math.round(n * 100)).join("\n")`)
	if want := answer(t, server, "shopify", "SELECT CAST(round(net_revenue * 100) AS bigint) FROM net_revenue_by_month ORDER BY month"); drawn != strings.ReplaceAll(want, "\r", "") {
		t.Errorf("the chart draws %q, not %q", drawn, want)
	}

	// The query keeps another kind of chart, and leaves the page.
	tab.Click("Open the query Net revenue by month")
	tab.Click("Run")
	tab.WaitText("rows in")
	tab.Click("Bars")
	waitForCharts(t, tab, "bar 1[345]")
	picture(t, tab, "editor")
	tab.Click("Pin to the database's page")
	tab.Click("Save")
	tab.WaitText("Saved Net revenue by month")
	waitForCharts(t, tab, "bar 1[345]")
	tab.Open("/databases/shopify")
	waitForCharts(t, tab, "bar 12,bar 1[345]")

	tab.Open("/databases/shopify/order_line_items/checks")
	tab.Click("Add: order_id is in orders.id")
	tab.WaitText("The check is saved.")
	tab.Choose("Check", "One of some values")
	tab.Fill("Column", "quantity")
	tab.Fill("Values", "1, 2")
	tab.Click("Add Check")
	tab.WaitText("First rows that fail: quantity is one of 1, 2")
	picture(t, tab, "checks")
	tab.Open("/")
	tab.WaitText("shopify.order_line_items: quantity is one of 1, 2")
	picture(t, tab, "home")
}
