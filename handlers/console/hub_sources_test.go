package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/handlers/httpio"
	"sluice/web"
	"sluice/web/webtest"
)

func TestSourcesAreFilteredAndPaged(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	admin.Get("/sources").Expect(t, 200, "No sources yet")
	for i := 1; i <= 51; i++ {
		server.SaveCSVSource(t, fmt.Sprintf("s%02d", i), "0 0 29 2 *", "a\n1\n")
	}
	admin.Get("/sources").Expect(t, 200, "1–50 of 51", "shop.s50", "!shop.s51", `href="/sources?after=s50"`)
	admin.Get("/sources?after=s50").Expect(t, 200, "51–51 of 51", "shop.s51", "!shop.s50")
	admin.Get("/sources?q=S07").Expect(t, 200, "shop.s07", "!shop.s08", `!class="pager"`)
	admin.Get("/sources?show=paused").Expect(t, 200, "No sources match")
	admin.Get("/sources?authentication=9").Expect(t, 404, "Sources could not be shown")

	admin.Post("/sources/2/pause", nil)
	admin.Get("/sources?show=paused").Expect(t, 200, "shop.s02", "!shop.s01", "Resume")
	admin.Post("/sources/2/resume", nil)
	admin.Get("/sources/2").Expect(t, 200, "No runs yet", "The first is due", "29 Feb", "Pause")
}

func TestFailingAndStaleSourcesStandOut(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 30, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	if err := os.Remove(server.SaveCSVSource(t, "broken", "@hourly", "a\n1\n")); err != nil {
		t.Fatal(err)
	}
	server.SaveCSVSource(t, "sound", "", "a\n1\n")
	failed := server.RunSource(t, "broken")
	server.RunSource(t, "broken")
	server.RunSource(t, "sound")

	admin := server.Admin(t)
	admin.Get("/sources?show=failing").Expect(t, 200, "shop.broken", "!shop.sound")
	admin.Get("/sources/1").Expect(t, 200, failed.Error[1:], "failed, 0 rows")
	admin.Get("/sources?show=stale").Expect(t, 200, "No sources match")
	admin.Get("/").Expect(t, 200, `id="failing-source-1"`, `id="next-source-1"`, `!id="stale-source-1"`, `!id="failing-source-2"`)

	clock.Advance(24 * time.Hour)
	admin.Get("/sources?show=stale").Expect(t, 200, "shop.broken", "!shop.sound")
	admin.Get("/").Expect(t, 200, `id="stale-source-1"`)
}

func TestRunningABusySourceLeadsToItsJob(t *testing.T) {
	asked := make(chan struct{}, 1)
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		asked <- struct{}{}
		<-t.Context().Done()
	}))
	t.Cleanup(silent.Close)
	server := webtest.Start(t, web.Config{})
	server.SaveSource(t, webtest.Source{Name: "slow", Config: fmt.Sprintf(
		"in: {type: shopify, store_name: ours, access_token: token, endpoint: %q, target: products, from_date: 2025-01-01, to_date: now}", silent.URL)})
	admin := server.Admin(t)

	admin.Post("/sources/1/run", nil).Expect(t, 200, "Started job 1")
	<-asked
	admin.Post("/sources/1/run", nil).Expect(t, 200, "already running", "Cancel Job", "data-polling")
	admin.Post("/jobs/1/cancel", nil)
	server.AwaitJob(t, 1)
	admin.Get("/jobs/1").Expect(t, 200, "was cancelled", "Run Again", "!data-polling")
}

func TestResetAndBackfillNeedTheirWarningSeen(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	admin.Post(newShopify, with(store(t), "step", "done"))
	server.SaveSource(t, webtest.Source{Name: "products", Config: "in: {td_authentication_id: 1, target: products, from_date: 2025-01-01, to_date: now, incremental: true}\nout: {mode: append, force: true}"})
	server.RunSource(t, "products")

	const doubles = ", and since this source is forced to append, rows that the table already has from that time will be added a second time."
	const reset, backfill = "The next run reads again from the configured start" + doubles, "A backfill reads the whole range" + doubles
	span := url.Values{"from": {"2026-01-01"}, "to": {"2026-01-02"}}
	admin.Get("/sources/1/backfill").Expect(t, 200, backfill)
	admin.Post("/sources/1/backfill", span).Expect(t, 422, `value="2026-01-01"`)
	admin.Post("/sources/1/backfill", with(span, "seen", backfill, "from", "2026-02-01")).Expect(t, 422, "before the end")
	admin.Post("/sources/1/backfill", with(span, "seen", backfill)).Expect(t, 200, "Job 2", "2026-01-02 00:00:00 UTC")
	server.AwaitJob(t, 2)

	admin.Post("/sources/1/reset", nil).Expect(t, 200, reset, "Reset Cursor")
	admin.Post("/sources/1/reset", url.Values{"seen": {reset}}).Expect(t, 200, "No cursor.", "!Reset Cursor")
}

func TestAnUploadSourceTakesNewFiles(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	upload := func(content string) string {
		var received httpio.Upload
		if err := json.Unmarshal([]byte(admin.Upload("/uploads?name=week.csv", content).Expect(t, 200).Body), &received); err != nil {
			t.Fatal(err)
		}
		return received.ID
	}
	server.SaveSource(t, webtest.Source{Name: "weekly", Config: "in: {type: upload, uploads: " + upload("sku,sold\na,1\n") + "}"})
	server.SaveCSVSource(t, "folder", "", "a\n1\n")
	server.RunSource(t, "weekly")

	admin.Get("/sources/1").Expect(t, 200, "week.csv")
	admin.Get("/sources/2/upload").Expect(t, 404)
	admin.Get("/sources/1/upload").Expect(t, 200, "appended to shop.weekly")
	admin.Post("/sources/1/upload", nil).Expect(t, 422, "Add at least one file")
	admin.Post("/sources/1/upload", url.Values{"uploads": {upload("sku,sold\nb,2\nc,3\n")}}).Expect(t, 200, "Job 3")
	if job := server.AwaitJob(t, 3); job.Status != catalog.Success {
		t.Fatal(job.Error)
	}
	admin.Get("/jobs/3").Expect(t, 200, "1 → 3")
}
