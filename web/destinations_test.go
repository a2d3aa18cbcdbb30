package web_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

// everyType is a result with the awkward values of each type, and a row of nulls.
const everyType = `SELECT id, whole, fraction, truth, words, CAST(day AS date) AS day, CAST(moment AS timestamp with time zone) AS moment, json_parse(doc) AS doc FROM (VALUES
	(1, 9223372036854775807, 0.30000000000000004e0, true, 'é😀 ''q'' "d" \N \ ,' || chr(9) || chr(13) || chr(10), '1000-01-01', '2026-09-21 23:13:20.123 +09:00', '{"n":9100000000000000001}'),
	(2, -9223372036854775807, -1.5e300, false, '', '9999-12-31', '1969-12-31 23:59:59 +00:00', '[true,null,"a\\b"]'),
	(3, 0, 2e0, false, '=1+1', '2026-09-21', '2026-09-21 00:00:00 +00:00', '"text"'),
	(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) AS t (id, whole, fraction, truth, words, day, moment, doc) ORDER BY id`

const awkwardWords = "é😀 'q' \"d\" \\N \\ ,\t\r\n"

// exporter is a Sluice with an empty database named shop.
type exporter struct {
	*testing.T
	*webtest.Server
}

func newExporter(t *testing.T) exporter {
	e := exporter{t, webtest.Start(t, web.Config{})}
	e.Call(t, e.OwnerKey, "POST /v3/database/create/shop", nil).Expect(t, 200)
	return e
}

// issue starts a query whose result goes to a URL.
func (e exporter) issue(key, sql, to string) webtest.Page {
	e.Helper()
	return e.Call(e.T, key, "POST /v3/job/issue/presto/shop", object{"query": sql, "result": to})
}

// send returns the job, once it has ended.
func (e exporter) send(sql, to string) webtest.Page {
	e.Helper()
	return e.Await(e.T, e.issue(e.OwnerKey, sql, to).Expect(e.T, 200).Field(e.T, "job_id"))
}

func (e exporter) mustSend(sql, to string) {
	e.Helper()
	if job := e.send(sql, to); job.Field(e.T, "status") != "success" {
		e.Fatalf("%s to %s: %s", sql, to, job.Body)
	}
}

func (e exporter) mustFail(sql, to string, texts ...string) {
	e.Helper()
	e.send(sql, to).Expect(e.T, 200, append(texts, `"status":"error"`)...)
}

// expectNowhere looks for a secret in every file of the data directory, and in what the API says.
func (e exporter) expectNowhere(secret string) {
	e.Helper()
	for _, call := range []string{"GET /v3/job/list", "GET /v3/result/list", "GET /api/audit"} {
		if page := e.Call(e.T, e.OwnerKey, call, nil).Expect(e.T, 200); strings.Contains(page.Body, secret) {
			e.Errorf("%s has the secret: %s", call, page.Body)
		}
	}
	e.Stop()
	err := filepath.WalkDir(string(e.Config.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "reserve" {
			return err
		}
		content, err := os.ReadFile(path)
		if bytes.Contains(content, []byte(secret)) {
			e.Errorf("%s has the secret", path)
		}
		return err
	})
	if err != nil {
		e.Fatal(err)
	}
}

// None of these URLs is ever dialled, since each is refused before there is a job.
func TestBadResultURLsAreRefusedWithoutQuotingThem(t *testing.T) {
	t.Parallel()
	e := newExporter(t)
	for to, want := range map[string]string{
		"postgresql://u:hunter2@127.0.0.1/db":                     "table: this is required",
		"postgresql://u:hunter2@127.0.0.1/db/t?mode=upsert":       "append, replace, truncate, update",
		"postgresql://u:hunter2@127.0.0.1/db/t?mode=update":       "unique: this is required",
		"mysql://u:hunter2@127.0.0.1/db/t?mdoe=replace":           "not a known option",
		"mysql://u:hunter2@127.0.0.1/db/t?unique=id":              "only with mode update",
		"mysql://u:hunter2/x@127.0.0.1/db/t":                      "%2F",
		"mysql://u:123/hunter2@127.0.0.1/db/t":                    "%2F",
		"mysql://u:hunter2#x@127.0.0.1/db/t":                      "%23",
		"mongodb://u:hunter2@127.0.0.1/db/t":                      "postgresql",
		"s3://id:hunter2@127.0.0.1:1/bucket/folder/":              "name of a file",
		"s3://id:hunter2@127.0.0.1:1/bucket/{today}.csv":          "{date}",
		"file://out/a.csv":                                        "third slash",
		"smtp://u:hunter2@127.0.0.1?from=a@example.com&to=b":      "not an email address",
		`{"type":"shopify","access_token":"hunter2"}`:             "receive results",
		`{"type":"mysql","host":"127.0.0.1","password":"hunter2"`: "not valid JSON",
		"nosuch:table": "no authentication or named URL",
	} {
		if page := e.issue(e.OwnerKey, "SELECT 1", to).Expect(t, 422, want); strings.Contains(page.Body, "hunter2") {
			t.Errorf("the refusal has the password: %s", page.Body)
		}
	}
	e.expectNowhere("hunter2")
}

func TestWhoMayExport(t *testing.T) {
	t.Parallel()
	e := newExporter(t)
	editor, viewer := join(t, e.Server, "editor", "editor"), join(t, e.Server, "viewer", "viewer")
	hook := newHook(t)
	e.issue(viewer.key, "SELECT 1", hook.URL).Expect(t, 403)
	e.Await(t, e.issue(editor.key, "SELECT 1", hook.URL).Field(t, "job_id")).Expect(t, 200, "an admin must set such an address")

	e.Call(t, e.OwnerKey, "POST /v3/result/create/team", object{"url": hook.URL + "/token"}).Expect(t, 200)
	e.Call(t, e.OwnerKey, "GET /v3/result/list", nil).Expect(t, 200, `"organization":""`)
	e.issue(editor.key, "SELECT 1", "team").Expect(t, 422, "no authentication or named URL")
	admin := e.Admin(t)
	admin.Post("/authentications/1/share", map[string][]string{"shared": {"true"}}).Expect(t, 200)
	e.Await(t, e.issue(editor.key, "SELECT 1", "team").Field(t, "job_id")).Expect(t, 200, `"status":"success"`)
	e.issue(editor.key, "SELECT 1", "team?url="+hook.URL).Expect(t, 422, "belongs to the authentication")

	secret := e.send("SELECT 'classified' AS note", "").Field(t, "id")
	e.Call(t, e.OwnerKey, "POST /api/databases/shop/access", object{"restricted": true, "members": []string{}}).Expect(t, 200)
	e.Call(t, editor.key, "POST /v3/job/result_export/"+secret, object{"result": "team"}).Expect(t, 404)
	again := e.Call(t, e.OwnerKey, "POST /v3/job/result_export/"+secret, object{"result": "team"}).Field(t, "job_id")
	e.Await(t, again).Expect(t, 200, `"status":"success"`)
	if len(hook.requests) != 2 {
		t.Errorf("the webhook got %d requests, want 2", len(hook.requests))
	}
	e.Call(t, e.OwnerKey, "GET /api/audit", nil).Expect(t, 200, `"who":"editor@example.com","via":"job","client":"","kind":"export","action":"export a result to","target":"team"`)
}
