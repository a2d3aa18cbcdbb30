package web_test

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/handlers/api"
	"sluice/web"
	"sluice/web/webtest"
)

func TestTheAuditLogTellsWhoDidWhat(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2026, 9, 21, 14, 30, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	admin, viewer := server.Admin(t), join(t, server, "viewer", "viewer")
	signIn(t, server, viewer.email, "a wrong password")
	signIn(t, server, "a password in the wrong box", "")
	admin.Post("/databases", url.Values{"name": {"shop"}})
	viewer.Post("/databases/shop/-/delete", url.Values{"confirmed": {"shop"}})
	server.Call(t, server.OwnerKey, "POST /v3/table/create/shop/events/log", nil)
	for i := range 5 {
		server.Call(t, server.OwnerKey, fmt.Sprintf("PUT /v3/table/import_with_id/shop/events/%d/msgpack.gz", i), webtest.Packed(object{"time": 1})).Expect(t, 200)
		clock.Advance(20 * time.Minute)
	}
	address, _ := guardedFile(t)
	server.Call(t, server.OwnerKey, "POST /v3/bulk_loads", sourceOf("feed", object{"type": "http", "endpoint": address}))
	admin.Post("/sources/1/run", nil)
	server.Await(t, "1")
	server.Call(t, server.OwnerKey, "POST /api/jobs/1/undo", object{"confirm": true}).Expect(t, 200)
	admin.Post("/sources/1/delete", nil)
	server.Await(t, server.Call(t, viewer.key, "POST /v3/job/issue/presto/shop", object{"query": "SELECT 1"}).Field(t, "job_id"))
	server.Call(t, viewer.key, "GET /v3/job/result/2", nil)
	viewer.Get("/databases/shop/events/export?format=csv").Expect(t, 200)
	draft := admin.Post("/wizard", url.Values{"type": {"upload"}}).Path
	admin.Post(draft+"/keep", nil)
	admin.Post(draft, url.Values{"name": {"Typed"}, "go": {"next"}})
	admin.Get("/jobs")
	viewer.Post("/logout", nil)

	var entries []api.AuditEntry
	if err := json.Unmarshal([]byte(server.Call(t, server.OwnerKey, "GET /api/audit", nil).Body), &entries); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, e := range slices.Backward(entries) {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s [%s]", strings.TrimSuffix(e.Who, "@example.com"), e.Via, e.Kind, e.Sentence, e.Outcome))
	}
	const want = `admin console login: Set up the first account [done]
owner command change: Invite viewer@example.com: role viewer [done]
viewer console login: Sign in [done]
owner command change: Create the API key test 1: user viewer@example.com, import only false [done]
viewer console login: Sign in [refused]
 console login: Sign in [refused]
admin console change: Create the database shop [done]
viewer console change: Delete the database shop [refused]
owner command change: Create the table shop.events [done]
owner command run: Stream rows into shop.events [done]
owner command run: Stream rows into shop.events [done]
owner command change: Create the source feed: database shop, table feed [done]
admin console run: Run the source feed [done]
owner command undo: Undo job 1 [done]
admin console change: Delete the source feed [done]
viewer api query: Run a query in shop: query “SELECT 1” [done]
viewer api export: Download the result of job 2 [done]
viewer console export: Download the table shop.events [done]
viewer console login: Sign out [done]`
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	admin.Get("/team/audit?q=VIEWER+refused+2026-09-21").Expect(t, 200, "Delete the database shop", "Sign in", "!Create the database")
	admin.Get("/team/audit?q=2026-09-22").Expect(t, 200, "No entries match")
	admin.Get("/team/audit/export?kind=query").Expect(t, 200,
		"at,who,via,client,kind,action,target,outcome,sentence\n2026-09-21T16:10:00Z,viewer@example.com,api,127.0.0.1,query,run a query in,shop,done,Run a query in shop: query “SELECT 1”\n", "!sign in")
	admin.Get("/team/audit?kind=export").Expect(t, 200, "Download the audit log")
}

func TestTheAuditLogHasScheduledRuns(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2026, 9, 21, 14, 30, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	server.SaveCSVSource(t, "feed", "0 * * * *", "id\n1\n")
	server.RunSource(t, "feed")
	for server.Call(t, server.OwnerKey, "GET /api/jobs/2", nil).Status != 200 {
		clock.Advance(time.Minute)
	}
	server.Admin(t).Get("/team/audit/export?q=scheduled").Expect(t, 200, ",owner,schedule,", ",done,Start the scheduled load feed: job 2\n", "!job 1\n")
}
