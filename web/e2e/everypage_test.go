package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sluice/cmd/client"
	"sluice/handlers/route"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/browser"
	"sluice/web/webtest/prereq"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page in this folder")

func isPage(r route.Route) bool {
	return r.Method == http.MethodGet && r.Door == route.Console && r.Action.Kind == "" && !r.NoPage
}

// serious is a script that lists the page's serious faults, once axe-core is loaded. options are further ones of axe.run.
func serious(options string) string {
	return `;axe.run({preload: false, resultTypes: ["violations"], ` + options + `}).then(({violations}) => violations
		.filter(({impact}) => impact === "serious" || impact === "critical").map(({id, nodes}) => id + ": " + nodes[0].html))`
}

// themeRules has the options for each theme. The themes differ only in their colours.
var themeRules = map[string]string{"dark": `runOnly: ["cat.color"], rules: {"color-contrast-enhanced": {enabled: false}}`}

// TestEveryPageIsAccessible follows the links of a console that has one of
// everything, and checks a page of each route in both themes and on a phone.
func TestEveryPageIsAccessible(t *testing.T) {
	t.Parallel()
	axe := string(prereq.File(t, "AXE_CORE", "axe.min.js of the npm package axe-core"))
	server := webtest.Start(t, web.Config{Demo: true})
	router := server.App.Handler.(*route.Router)
	routeOf := func(link string) route.Route { return router.Find(http.MethodGet, link) }
	visited := map[string]bool{}
	inspect := func(tab *browser.Tab, link string) []string {
		visited[routeOf(link).Path] = true
		tab.SetWidth(390)
		tab.Open(link)
		return inspectPage(t, tab, link, axe)
	}

	outside := browser.New(t, server.URL)
	inspect(outside, strings.TrimPrefix(server.SetupURL, server.URL))
	tab := browser.Admin(t, server)
	inspect(outside, "/login")
	browser.Eval[string](outside, `document.body.appendChild(document.createElement("button")).tagName`)
	if len(browser.Eval[[]string](outside, serious(""))) == 0 {
		t.Fatal("axe-core passed a button without a name")
	}
	browser.Eval[string](outside, `Object.assign(document.querySelector("h1").style, {color: "#777", background: "#888"}).color`)
	if len(browser.Eval[[]string](outside, serious(themeRules["dark"]))) == 0 {
		t.Fatal("axe-core passed a grey heading on grey")
	}

	invitation := server.Call(t, server.OwnerKey, "POST /api/users", client.Params{"email": "new@example.com", "role": "viewer"}).Field(t, "link")
	inspect(outside, strings.TrimPrefix(invitation, server.URL))

	var links []string
	for _, link := range furnish(t, server) {
		links = append(links, inspect(tab, link)...)
	}
	for i := 0; i < len(links); i++ {
		if r := routeOf(links[i]); isPage(r) && !visited[r.Path] {
			links = append(links, inspect(tab, links[i])...)
		}
	}
	for _, r := range router.Routes() {
		if isPage(r) && !visited[r.Path] {
			t.Errorf("no link leads to %s", r.Path)
		}
	}
}

// inspectPage starts at a phone's width, and returns the page's links.
func inspectPage(t *testing.T, tab *browser.Tab, link, axe string) []string {
	save := func(look string) {
		if *screenshots != "" {
			tab.Screenshot(filepath.Join(*screenshots, fmt.Sprintf("%s %.60s.png", look, regexp.MustCompile(`\W+`).ReplaceAllString(link, "_"))))
		}
	}
	links := browser.Eval[[]string](tab, `[...document.querySelectorAll("a[href^='/']")].map((a) => a.getAttribute("href"))`)
	// In a picture of a whole page, a bar that sticks to the screen's foot would cover a field.
	browser.Eval[bool](tab, `document.querySelectorAll(".form-bar").forEach((bar) => bar.style.position = "static"); true`)
	if browser.Eval[bool](tab, `document.documentElement.scrollWidth > innerWidth`) {
		t.Errorf("%s is wider than a phone", link)
	}
	save("phone")
	if *screenshots == "" {
		// A grid's rows all come from one template, and axe-core takes seconds over a hundred wide ones.
		browser.Eval[bool](tab, `document.querySelectorAll(".grid > tbody > :nth-child(n+21)").forEach((row) => row.remove()); true`)
	}
	tab.SetWidth(1280)
	for _, scheme := range []string{"dark", "light"} {
		tab.SetColorScheme(scheme)
		for _, violation := range browser.Eval[[]string](tab, axe+serious(themeRules[scheme])) {
			t.Errorf("%s, %s: %s", link, scheme, violation)
		}
		axe = ""
		save(scheme)
	}
	return links
}

// furnish makes one of everything, and returns the pages to start from: those
// that no link leads to, and those that differ within a route.
func furnish(t *testing.T, server *webtest.Server) []string {
	call := server.OwnerCaller(t)
	admin := server.Admin(t)
	server.SaveSource(t, webtest.Source{Name: "orders", Cron: "0 0 29 2 *", Config: `
in: {td_authentication_id: Demo Shopify store, target: orders, order_status: any, from_date: 2020-01-01, to_date: now, incremental: true}`})
	server.SaveCSVSource(t, "broken", "", "item,qty\nnail,4\nbolt,zinc,6\n")
	loaded, failed := server.RunSource(t, "orders"), server.RunSource(t, "broken")
	upload := admin.Upload("/uploads?name=stock.csv", "item,qty,due\nnail,4,01/02/2027\n").Field(t, "id")
	server.SaveSource(t, webtest.Source{Name: "stock", Config: fmt.Sprintf("in: {type: upload, uploads: %s}", upload)})
	server.RunSource(t, "stock")
	const sql = "SELECT financial_status, count(*) AS orders FROM orders GROUP BY 1"
	query := call("POST /v3/job/issue/presto/shop", client.Params{"query": sql}).Field(t, "job_id")
	server.Await(t, query)
	const kept = "CREATE VIEW statuses AS " + sql + "; CREATE MATERIALIZED VIEW busiest AS SELECT max(orders) AS orders FROM statuses"
	server.Await(t, call("POST /v3/job/issue/presto/shop", client.Params{"query": kept}).Field(t, "job_id"))
	call("POST /api/tables/shop/orders/checks", client.Params{"kind": "unique", "columns": []string{"email"}, "warn": true})
	admin.Post("/queries/new", url.Values{"name": {"Statuses"}, "database": {"shop"}, "query": {sql}, "do": {"save"}, "view": {"bars"}, "pinned": {"true"}})
	call("POST /v3/bulk_import/create/october/shop/orders", nil)
	call("PUT /api/projects/shop", client.Params{"files": map[string]string{"nightly.dig": "+greet:\n  echo>: hello\n"}})
	server.Await(t, call("POST /api/projects/shop/workflows/nightly/start", nil).Field(t, "job_id"))
	call("POST /v3/bulk_loads", client.Params{
		"name": "store", "database": "store", "table": "*", "config": "in: {td_authentication_id: Demo Shopify store, tables: [locations, products]}",
	})
	manyTables := server.RunSource(t, "store")
	admin.Post("/queries/1/links", nil)
	trino := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(trino.Close)
	call("POST /api/warehouses/lake", client.Params{"yaml": fmt.Sprintf(
		"{type: trino, url: %q, user: sluice, catalog: iceberg, staging_catalog: hive, staging_location: %q}", trino.URL, t.TempDir())})

	starts := []string{
		"/", fmt.Sprint("/jobs/", loaded.ID), fmt.Sprint("/jobs/", failed.ID), "/jobs/" + query, "/sources/1", "/sources/3",
		"/databases/shop/orders", "/databases/shop/statuses", "/databases/shop/busiest/lineage", "/queries/new?job=" + query,
		"/queries/new?database=shop&table=orders", "/databases/shop/orders/checks?rows=1",
		"/sources/4", fmt.Sprint("/jobs/", manyTables.ID), "/queries/1",
		"/sources/2", "/catalog/file", "/catalog/shopify", "/authentications/2", "/authentications/new?type=postgresql",
		"/databases/shop/orders/schema", "/databases/shop/statuses/schema",
	}
	draft := filepath.ToSlash(filepath.Dir(admin.Post("/wizard", url.Values{"edit": {"1"}}).Path))
	for _, step := range []string{"name", "source", "settings", "preview", "placement"} {
		starts = append(starts, draft+"/"+step)
	}
	tables := admin.Post("/wizard", url.Values{"authentication": {"2"}, "many": {"true"}}).Path
	return append(starts, tables, tables+"/columns?table=customers")
}
