package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/web"
	"sluice/web/webtest"
)

func TestHomeWelcomesUntilThereIsSomethingToShow(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	admin.Get("/").Expect(t, 200, "Welcome to Sluice", `name="type" value="upload"`)
	server.SaveCSVSource(t, "stock", "", "sku\na\n")
	server.RunSource(t, "stock")
	admin.Get("/").Expect(t, 200, "!Welcome", "Nothing is failing or stale", `id="job-1"`, "Nothing is scheduled")
}

func TestJobsAreFilteredAndPaged(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	admin := server.Admin(t)
	admin.Get("/jobs").Expect(t, 200, "No jobs yet")

	server.SaveCSVSource(t, "first", "", "a\n1\n")
	server.RunSource(t, "first")
	clock.Advance(48 * time.Hour)
	if err := os.Remove(server.SaveCSVSource(t, "broken", "", "")); err != nil {
		t.Fatal(err)
	}
	for range 50 {
		server.RunSource(t, "broken")
	}

	const first, second = `id="job-1"`, `id="job-2"`
	for _, query := range []string{"status=success", "source=1", "day=2027-02-01", "after=2", "type=load&status=success&within=7d"} {
		admin.Get("/jobs?"+query).Expect(t, 200, first, "!"+second)
	}
	for _, query := range []string{"status=error", "source=2", "within=24h"} {
		admin.Get("/jobs?"+query).Expect(t, 200, second, "!"+first, "!after=")
	}
	admin.Get("/jobs?type=load").Expect(t, 200, "1–50", `href="/jobs?after=2&type=load"`)
	for _, query := range []string{"type=query", "status=unfinished", "day=2027-02-01&within=1h"} {
		admin.Get("/jobs?"+query).Expect(t, 200, "No jobs match")
	}
	admin.Get("/jobs?day=soon").Expect(t, 422, "Jobs could not be shown")
	admin.Get("/jobs/99").Expect(t, 404)
}

func TestTheRemedyLoadsTheRestAndKeepsTheRejects(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	path := server.SaveCSVSource(t, "stock", "", "sku,count\na,1\n")
	server.RunSource(t, "stock")
	admin.Get("/jobs/1").Expect(t, 200, "Schema changes", "Fetch", "0 → 1", `href="/databases/shop/stock"`, "It appends to shop.stock")

	if err := os.WriteFile(path, []byte("sku,count\nb,2\nc,<b>many</b>\n=1+1,2,3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server.RunSource(t, "stock")
	admin.Get("/jobs/2").Expect(t, 200, "“Skip invalid rows” runs it again", "for later runs too", "Edit Source", "!View Table",
		"Make the column text", `href="/databases/shop/stock/schema"`, "!table:retype", "!--skip-invalid")
	admin.Post("/jobs/2/again", url.Values{"remedy": {"1"}}).Expect(t, 200, "Job 3")
	server.AwaitJob(t, 3)

	page := admin.Get("/jobs/3").Expect(t, 200, "Rejected rows", "Invalid rows set aside: 2", "flagged", "1 → 2", "<b>many</b>")
	if strings.Contains(page.Body, "<b>many") {
		t.Error("a rejected value became markup")
	}
	rejects := admin.Get("/jobs/3/rejects.csv").Expect(t, 200, "file,line,column,cause,record\n", ",3,count,", "'=1+1")
	if got := rejects.Header.Get("Content-Disposition"); got != "attachment; filename=job-3-rejects.csv" {
		t.Errorf("disposition = %q", got)
	}
	admin.Get("/jobs/99/rejects.csv").Expect(t, 404)
}

func TestAnErrorPointsToTheConsolesWayOut(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	path := server.SaveCSVSource(t, "days", "", "day\n03/04/2026\n")
	server.RunSource(t, "days")
	admin.Get("/jobs/1").Expect(t, 200, "Read the day first: answer", "!--date-order", "!out.date_order")
	server.RunSource(t, "days")
	admin.Get("/jobs/2").Expect(t, 200, "Undo job 1 first", `href="/jobs/1/undo"`, "Load it anyway", "!--force", "!out.force")

	server.Call(t, server.OwnerKey, "POST /v3/table/update/shop/days?detect_schema=false", nil).Expect(t, 200)
	if err := os.WriteFile(path, []byte("day,note\nx,y\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server.RunSource(t, "days")
	admin.Get("/jobs/3").Expect(t, 200, "Allow new columns", `href="/databases/shop/days/settings"`, "!--detect-schema")

	server.SaveSource(t, webtest.Source{Name: "sheet", Config: fmt.Sprintf("in: {type: file, path_prefix: %q}\nout: {time_column: absent}", path)})
	server.RunSource(t, "sheet")
	admin.Get("/jobs/4").Expect(t, 200, "time_column", "Edit Source")
	server.Member(t, "viewer@example.com", "viewer").Get("/jobs/4").Expect(t, 200, "time_column", "!Edit Source")
}

func TestAnInterruptedRunLinksItsRetry(t *testing.T) {
	asked := make(chan struct{}, 1)
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		asked <- struct{}{}
	}))
	t.Cleanup(down.Close)
	server := webtest.Start(t, web.Config{Clock: clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 0, 0, 0, time.UTC))})
	server.SaveSource(t, webtest.Source{Name: "products", Config: fmt.Sprintf(
		"in: {type: shopify, store_name: ours, access_token: token, endpoint: %q, target: products, from_date: 2025-01-01, to_date: now}", down.URL)})
	server.Admin(t).Post("/sources/1/run", nil)
	<-asked
	server.Stop()

	admin := webtest.Start(t, server.Config).Admin(t)
	admin.Get("/jobs/1").Expect(t, 200, "View the Retry, Job 2")
	admin.Get("/jobs/2").Expect(t, 200, "Trying job 1 again", "2027-02-01 12:00:15 UTC")
}

func TestAQueryJobShowsItsSQLAndRows(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "stock", "", "sku\nlamp\n")
	server.RunSource(t, "stock")
	admin := server.Admin(t)
	server.Call(t, server.OwnerKey, "POST /v3/job/issue/presto/shop", webtest.Object{"query": "SELECT upper(sku) FROM stock"}).Expect(t, 200)
	server.AwaitJob(t, 2)
	admin.Get("/jobs/2").Expect(t, 200, "SELECT upper(sku) FROM stock", "LAMP")

	if err := os.Remove(server.Config.Dir.Result(2)); err != nil {
		t.Fatal(err)
	}
	admin.Get("/jobs/2").Expect(t, 200, "has expired", "!LAMP")
	admin.Post("/jobs/2/again", nil).Expect(t, 200, "Job 3")
	server.AwaitJob(t, 3)
	admin.Get("/jobs/3").Expect(t, 200, "LAMP")
}
