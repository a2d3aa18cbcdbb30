package web_test

import (
	"net/url"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func restrict(t *testing.T, server *webtest.Server, database string, members ...string) {
	t.Helper()
	server.Call(t, server.OwnerKey, "POST /api/databases/"+database+"/access", object{"restricted": true, "members": members}).Expect(t, 200)
}

func TestARenameOpensNothingAndClosesNothingElse(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	both, one := join(t, server, "both", "editor"), join(t, server, "one", "editor")
	restrict(t, server, "pay", both.email, one.email)
	restrict(t, server, "board", both.email)
	for _, name := range []string{"pay", "shop"} {
		server.Call(t, both.key, "POST /v3/database/create/"+name, nil).Expect(t, 200)
	}
	both.Post("/databases/pay/-/rename", url.Values{"name": {"shop"}}).Expect(t, 409, "already exists")
	restrict(t, server, "absent", both.email)
	both.Post("/databases/absent/-/rename", url.Values{"name": {"free"}}).Expect(t, 404)
	server.Call(t, join(t, server, "outsider", "editor").key, "POST /v3/database/create/free", nil).Expect(t, 200)

	both.Post("/databases/pay/-/rename", url.Values{"name": {"board"}}).Expect(t, 200)
	server.Call(t, both.key, "GET /v3/database/list", nil).Expect(t, 200, "board")
	server.Call(t, one.key, "GET /v3/database/list", nil).Expect(t, 200, "shop", "!board")
}

func TestWhatWasReadUnderAFormerNameIsRestrictedToo(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	member, outsider := join(t, server, "member", "editor"), join(t, server, "outsider", "editor")
	for _, path := range []string{"database/create/shop", "database/create/pay", "table/create/pay/wages/log"} {
		server.Call(t, member.key, "POST /v3/"+path, nil).Expect(t, 200)
	}
	finish := func(route string, body object) string {
		job := server.Call(t, member.key, route, body).Expect(t, 200).Field(t, "job_id")
		server.Await(t, job).Expect(t, 200, `"status":"success"`)
		return job
	}
	const sql = "SELECT count(*) AS n FROM pay.wages"
	seen := []string{
		"GET /v3/job/result/" + finish("POST /v3/job/issue/presto/shop", object{"query": sql}),
		"GET /api/workflow_runs/" + finish("POST /api/projects/p/workflows/daily/start",
			object{"files": object{"daily.dig": "+ask:\n  td>:\n  query: " + sql + "\n  database: shop\n  preview: true\n"}}),
	}
	for _, route := range seen {
		server.Call(t, outsider.key, route, nil).Expect(t, 200)
	}
	saved := member.Post("/queries/new", url.Values{
		"name": {"fill"}, "database": {"shop"}, "query": {"SELECT 1 AS n"}, "writes": {"true"}, "into_database": {"pay"}, "into_table": {"copy"}, "frequency": {"off"},
	}).Expect(t, 200, "Saved", `value="pay"`).Path

	member.Post("/databases/pay/-/rename", url.Values{"name": {"salaries"}}).Expect(t, 200)
	restrict(t, server, "salaries", member.email)
	for _, route := range seen {
		server.Call(t, member.key, route, nil).Expect(t, 200)
		server.Call(t, outsider.key, route, nil).Expect(t, 404)
	}
	member.Get(saved).Expect(t, 200, `!value="pay"`)
	outsider.Get(saved).Expect(t, 404)
}

func TestAFormerMemberLosesTheirPreviews(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	editor := join(t, server, "editor", "editor")
	upload := server.Call(t, editor.key, "POST /api/uploads?name=pay.csv", []byte("id\n1\n")).Field(t, "id")
	job := server.Call(t, editor.key, "POST /api/previews",
		object{"database": "pay", "table": "wages", "config": object{"in": object{"type": "upload", "uploads": upload}}}).Field(t, "job_id")
	server.Await(t, job)
	server.Call(t, editor.key, "GET /api/previews/"+job, nil).Expect(t, 200)
	restrict(t, server, "pay")
	server.Call(t, editor.key, "GET /api/previews/"+job, nil).Expect(t, 404, "Job 1 does not exist")
}
