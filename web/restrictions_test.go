package web_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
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

func TestASourceThatLeavesARestrictedDatabaseLeavesItsErrorThere(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	outsider := join(t, server, "outsider", "editor")
	restrict(t, server, "shop")
	server.SaveCSVSource(t, "feed", "", "id,note\n1,a\n2,b\n3,c,"+classified+"\n")
	failure, _, _ := strings.Cut(server.RunSource(t, "feed").Error, ". Nothing was loaded")
	server.Call(t, server.OwnerKey, "PUT /v3/bulk_loads/feed", object{"database": "open"}).Expect(t, 200)
	server.Admin(t).Get("/").Expect(t, 200, "feed", failure)
	outsider.Get("/").Expect(t, 200, "feed", "!"+failure)

	refused := server.Call(t, outsider.key, "POST /v3/bulk_loads", sourceOf("mine", object{"type": "upload"}))
	refused.Expect(t, 422, "database: this is not a name that you can use")
}

func TestABackupInAServerFolderIsNoSource(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin, editor, folder := server.Admin(t), join(t, server, "editor", "editor"), t.TempDir()
	admin.Post("/settings/backups", url.Values{"folder": {folder}, "keep": {"1"}, "frequency": {"off"}}).Expect(t, 200)
	admin.Post("/settings/backups/start", nil)
	server.Await(t, "1").Expect(t, 200, `"status":"success"`)
	admin.Post("/authentications/new?type=file", url.Values{"name": {"disk"}, "folder": {folder}, "step": {"done"}}).Expect(t, 200, "Saved")
	admin.Post("/authentications/1/share", url.Values{"shared": {"true"}})
	backups, _ := filepath.Glob(filepath.Join(folder, "*"))
	if len(backups) != 1 {
		t.Fatalf("the folder holds %q", backups)
	}
	if err := os.WriteFile(filepath.Join(folder, "rows.csv"), []byte("id,note\n1,a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	server.Call(t, editor.key, "POST /v3/bulk_loads", sourceOf("all", object{"td_authentication_id": "disk"})).Expect(t, 200)
	runSource(t, server, editor.key, "all").Expect(t, 200, `"status":"success"`, `"loaded":1,`)
	server.Call(t, editor.key, "POST /v3/bulk_loads", sourceOf("one", object{"td_authentication_id": "disk", "paths": backups})).Expect(t, 200)
	runSource(t, server, editor.key, "one").Expect(t, 200, "never a source")
}
