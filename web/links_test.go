package web_test

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

func TestAPublishedLink(t *testing.T) {
	t.Parallel()
	e := newExporter(t)
	e.Call(t, e.OwnerKey, "POST /v3/database/create/pay", nil)
	e.mustSend("SELECT 'classified' AS note", "td://@/pay/salaries")
	e.mustSend("SELECT '=1+1' AS note, -2 AS n", "td://@/shop/notes")
	admin, editor, other := e.Admin(t), join(t, e.Server, "editor", "editor"), join(t, e.Server, "other", "editor")
	stranger := e.Visitor(t)
	save := func(who person, address, sql string) string {
		return who.Post(address, url.Values{"name": {"Notes"}, "database": {"shop"}, "query": {sql}, "frequency": {"off"}}).Expect(t, 200, "Saved").Path
	}
	query := save(editor, "/queries/new", "SELECT note, n FROM notes")
	run := func(job string) {
		editor.Post(query+"/run", nil)
		e.Await(t, job).Expect(t, 200, `"status":"success"`)
	}
	link := capture(t, editor.Post(query+"/links", nil).Expect(t, 200).Body, `(/published/\w+\.csv)`)
	e.Await(t, "3")

	// A link gives what the query last found, and starts no job.
	e.mustSend("SELECT 'new' AS note, 3 AS n", "td://@/shop/notes?mode=replace")
	if got := stranger.Get(link).Expect(t, 200).Body; got != "note,n\n'=1+1,-2\n" {
		t.Errorf("got %q", got)
	}
	run("5")
	stranger.Get(link).Expect(t, 200, "new,3")
	stranger.Get(strings.Replace(link, "/published/", "/published/X", 1)).Expect(t, 404)
	if list := admin.Get("/queries/links").Expect(t, 200, "Published by editor@example.com"); strings.Contains(list.Body, link) {
		t.Error("the list shows the token again")
	}
	e.Call(t, e.OwnerKey, "GET /api/audit", nil).Expect(t, 200, `"action":"read a link of the query","target":"Notes"`)

	// Someone who may not read a database cannot have the link read it for them.
	e.Call(t, e.OwnerKey, "POST /api/databases/pay/access", object{"restricted": true, "members": []string{editor.email}}).Expect(t, 200)
	save(other, query, "SELECT note FROM pay.salaries")
	run("6")
	stranger.Get(link).Expect(t, 403, "has stopped")
	save(editor, query, "SELECT note FROM pay.salaries")
	stranger.Get(link).Expect(t, 200, "classified")
	e.Call(t, e.OwnerKey, "POST /api/databases/pay/access", object{"restricted": true, "members": []string{}}).Expect(t, 200)
	stranger.Get(link).Expect(t, 403, "has stopped")

	admin.Post("/queries/links/1/revoke", nil).Expect(t, 200, "revoked", "No links yet")
	stranger.Get(link).Expect(t, 404, "does not exist")
	e.expectNowhere(strings.TrimSuffix(path.Base(link), ".csv"))
}

func TestExportResultsInTheEditor(t *testing.T) {
	t.Parallel()
	e, dir := newExporter(t), t.TempDir()
	admin := e.Admin(t)
	admin.Get("/queries/new").Expect(t, 200, "create an authentication")
	admin.Post("/authentications/new?type=file", url.Values{"name": {"Reports"}, "folder": {dir}, "writable": {"true"}, "step": {"done"}}).Expect(t, 200, "Saved")
	form := url.Values{
		"name": {"One"}, "database": {"shop"}, "query": {"SELECT 1 AS n"}, "frequency": {"off"}, "do": {"write"},
		"td_authentication_id": {"1"}, "file_path": {"{today}.csv"},
	}
	admin.Post("/queries/new", form).Expect(t, 422, "which is none of", `value="{today}.csv"`)
	form.Set("file_path", "one.csv")
	form.Set("do", "save")
	admin.Post("/queries/new", form).Expect(t, 200, "Saved One", `value="one.csv"`, "Save & Export")
	admin.Get("/queries").Expect(t, 200, "Reports:one.csv")
	admin.Post("/queries/1/run", nil)
	e.Await(t, "1")
	admin.Get("/queries/1?job=1").Expect(t, 200, "Sent 1 row to Reports:one.csv.")
	if got := string(fileIn(t, dir, "one.csv")); got != "n\n1\n" {
		t.Errorf("got %q", got)
	}
	admin.Get("/jobs/1").Expect(t, 200, "Result goes to", "Reports:one.csv")
	admin.Post("/authentications/1/delete", nil).Expect(t, 200, "still exports")
}
