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

	"sluice/db/catalog"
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
		server.Call(t, server.OwnerKey, fmt.Sprintf("PUT /v3/table/import_with_id/shop/events/%d/msgpack.gz", i), packed(object{"time": 1})).Expect(t, 200)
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

	var entries []catalog.AuditEntry
	if err := json.Unmarshal([]byte(server.Call(t, server.OwnerKey, "GET /api/audit", nil).Body), &entries); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, e := range slices.Backward(entries) {
		lines = append(lines, fmt.Sprintf("%s %s %s: %s [%s] %s", strings.TrimSuffix(e.Who, "@example.com"), e.Via, e.Kind, e.Action, e.Target, e.Outcome))
	}
	const want = `admin console login: set up [] done
owner command change: people invite [email=viewer@example.com role=viewer] done
viewer console login: sign in [] done
owner command change: keys create [name=test user=viewer@example.com import_only=false] done
viewer console login: sign in [] refused
 console login: sign in [] refused
admin console change: databases create [name=shop] done
viewer console change: databases delete [shop] refused
owner command change: table create [shop events log] done
owner command run: table import_with_id [shop events] done
owner command run: table import_with_id [shop events] done
owner command change: sources create [name=feed database=shop table=feed] done
admin console run: sources run [1 (feed)] done
owner command undo: jobs undo [1] done
admin console change: sources delete [1 (feed)] done
viewer api query: query [presto shop query=SELECT 1] done
viewer api export: job result [2] done
viewer console export: databases export [shop events] done
admin console change: sources draft [type=upload] done
viewer console login: sign out [] done`
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	admin.Get("/team/audit?q=VIEWER+refused+2026-09-21").Expect(t, 200, "databases delete", "sign in", "!databases create")
	admin.Get("/team/audit?q=2026-09-22").Expect(t, 200, "No entries match")
	admin.Get("/team/audit/export?kind=query").Expect(t, 200,
		"at,who,via,client,kind,action,target,outcome\n2026-09-21T16:10:00Z,viewer@example.com,api,127.0.0.1,query,query,presto shop query=SELECT 1,done\n", "!sign in")
	admin.Get("/team/audit?kind=export").Expect(t, 200, "team audit export")
}

func TestTheAuditLogHasScheduledRuns(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2026, 9, 21, 14, 30, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	server.SaveCSVSource(t, "feed", "0 * * * *", "id\n1\n")
	server.RunSource(t, "feed")
	for server.Call(t, server.OwnerKey, "GET /api/jobs/2", nil).Status != 200 {
		clock.Advance(time.Minute)
	}
	server.Admin(t).Get("/team/audit/export?q=scheduled").Expect(t, 200, ",owner,schedule,", ",run,scheduled load,feed job=2,done\n", "!job=1,")
}
