package web_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/views/kit"
	"sluice/views/pages/people"
	"sluice/web"
	"sluice/web/webtest"
)

func TestHomeAlertsAndMetricsCoverQueriesChecksAndChannels(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 30, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	admin := server.Admin(t)
	call := server.OwnerCaller(t)
	server.SaveCSVSource(t, "stock", "", "sku,units\na,1\na,2\n")
	server.RunSource(t, "stock")
	admin.Post("/queries/new", url.Values{
		"name": {"nightly"}, "database": {"shop"}, "query": {"SELECT nothing FROM stock"}, "do": {"save"},
		kit.FrequencyField: {kit.CustomCron}, "cron": {"0 * * * *"}, "timezone": {"UTC"},
	}).Expect(t, http.StatusOK)
	call("POST /api/tables/shop/stock/checks", webtest.Object{"kind": "unique", "columns": []string{"sku"}})
	call("POST /api/tables/shop/stock/checks", webtest.Object{"kind": "fresh", "within": "10m"})
	admin.Get("/").Expect(t, http.StatusOK, `id="next-query-1"`, `id="failing-check-1"`, "2 rows fail it", `!id="failing-check-2"`)

	down := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(down.Close)
	admin.Post("/settings/alerts/webhook", url.Values{"webhook.url": {down.URL}}).Expect(t, http.StatusOK)
	clock.Advance(30 * time.Minute)
	home := awaitPage(t, clock, admin, `id="failing-query-1"`, `id="failing-check-2"`, `id="failing-alert-channel-0"`)
	home.Expect(t, http.StatusOK, "No row has arrived since 2027-02-01 12:30 UTC", "404")
	call("GET /metrics", nil).Expect(t, http.StatusOK,
		`sluice_schedules_failing{kind="check"} 2`, `sluice_schedules_failing{kind="query"} 1`, "sluice_alert_channels_failing 1")

	// Someone who may not read the database learns only that alerts are not arriving.
	viewer := server.Member(t, "viewer@example.com", "viewer")
	viewer.Get("/").Expect(t, http.StatusOK, "nightly", "sku is unique")
	admin.Post(people.AccessPath+"/shop", url.Values{"restricted": {"true"}}).Expect(t, http.StatusOK)
	viewer.Get("/").Expect(t, http.StatusOK, "Alerts are not being delivered", "!nightly", "!sku is unique", "!404")
	server.Call(t, server.Key(t, "viewer@example.com", false), "GET /api/checks", nil).Expect(t, http.StatusOK, "!sku")
}

// awaitPage lets time pass until Home shows all of some texts, since loops that sleep bring them about.
func awaitPage(t *testing.T, clock *clockwork.FakeClock, visitor *webtest.Visitor, texts ...string) webtest.Page {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; clock.Advance(time.Second) {
		page := visitor.Get("/")
		missing := slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(page.Body, text) })
		if !missing || time.Now().After(deadline) {
			return page.Expect(t, http.StatusOK, texts...)
		}
	}
}

func TestANewCauseAndAFlagAlertButTheSameOneDoesNot(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	events := make(chan string, 20)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var alert struct{ Event, Kind string }
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &alert)
		events <- alert.Kind + " " + alert.Event
	}))
	t.Cleanup(hook.Close)
	admin.Post("/settings/alerts/webhook", url.Values{"webhook.url": {hook.URL}}).Expect(t, http.StatusOK)
	path := server.SaveCSVSource(t, "stock", "", "id,size\n1,S\n")
	server.RunSource(t, "stock")
	for _, check := range []webtest.Object{
		{"kind": "unique", "columns": []string{"id"}},
		{"kind": "values", "columns": []string{"size"}, "values": []string{"S"}, "warn": true},
	} {
		server.Call(t, server.OwnerKey, "POST /api/tables/shop/stock/checks", check).Expect(t, http.StatusOK)
	}
	run := func(content string, want ...string) {
		t.Helper()
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		job := server.RunSource(t, "stock")
		for _, event := range want {
			select {
			case got := <-events:
				if got != event {
					t.Fatalf("after job %d, %s: got the alert %q, not %q", job.ID, job.Error, got, event)
				}
			case <-time.After(time.Minute):
				t.Fatalf("after job %d, %s: no alert %q", job.ID, job.Error, event)
			}
		}
	}
	run("id,size\n1,S\n2,S\n", "source failed")
	run("id,size\n1,S\n3,S\n3,S\n")
	run("id,size\nfour,S\n", "source failed")
	run("id,size\n5,M\n", "source recovered", "source warned")
	admin.Get("/").Expect(t, http.StatusOK, `id="flagged-source-1"`, `id="failing-check-2"`)
	run("id,size\n6,L\n")
	run("id,size\n1,S\n7,S\n", "source failed")
	if len(events) > 0 {
		t.Error("one more alert:", <-events)
	}
}

func TestABackfillChangesNeitherHealthNorFreshness(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2027, 2, 1, 12, 30, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	admin := server.Admin(t)
	call := server.OwnerCaller(t)
	server.SaveCSVSource(t, "stock", "", "units\n1\n")
	server.RunSource(t, "stock")
	call("POST /api/tables/shop/stock/checks", webtest.Object{"kind": "fresh", "within": "10m"})
	// Both fail for one o'clock, and for no other time.
	one := time.Date(2027, 2, 1, 13, 0, 0, 0, time.UTC).Unix()
	call("POST /v3/schedule/create/hourly", webtest.Object{
		"database": "shop", "cron": "0 * * * *", "query": fmt.Sprintf("INSERT INTO stock (units) SELECT 1 / (TD_SCHEDULED_TIME() - %d)", one),
	})
	call("PUT /api/projects/p", webtest.Object{"files": map[string]string{
		"w.dig": fmt.Sprintf("schedule:\n  hourly>: '00:00'\n+a:\n  td>:\n  database: shop\n  query: SELECT 1 / (${session_unixtime} - %d)\n", one),
	}})
	clock.Advance(30 * time.Minute)
	failing := []string{`id="failing-query-1"`, `id="failing-workflow-1"`, `id="failing-check-1"`}
	awaitPage(t, clock, admin, failing...)

	runFor := func(at time.Time) {
		t.Helper()
		var ran struct {
			Jobs []struct {
				ID json.Number `json:"job_id"`
			}
		}
		if err := json.Unmarshal([]byte(call(fmt.Sprint("POST /v3/schedule/run/hourly/", at.Unix()), nil).Body), &ran); err != nil {
			t.Fatal(err)
		}
		session := call("POST /api/projects/p/workflows/w/start", webtest.Object{"session": at.Format(time.DateTime)})
		for _, job := range []string{ran.Jobs[0].ID.String(), session.Field(t, "job_id")} {
			server.Await(t, job).Expect(t, http.StatusOK, `"status":"success"`)
		}
		call("POST /api/checks/run", nil)
	}
	runFor(clock.Now().Add(-24 * time.Hour))
	admin.Get("/").Expect(t, http.StatusOK, failing...)
	runFor(clock.Now().Add(time.Minute))
	admin.Get("/").Expect(t, http.StatusOK, "Nothing is failing or stale")
}
