package web_test

import (
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

// startShop has the table shop.orders, loaded by job 1. call expects success.
func startShop(t *testing.T) (server *webtest.Server, call func(route, body string) string) {
	server = webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "orders", "", "paid\ntrue\nfalse\n")
	server.RunSource(t, "orders")
	return server, func(route, body string) string {
		t.Helper()
		return server.Call(t, server.OwnerKey, route, []byte(body)).Expect(t, http.StatusOK).Body
	}
}

func TestDownloads(t *testing.T) {
	server, call := startShop(t)
	call("POST /api/queries", `{"database":"shop","query":"SELECT '=1+1' f, paid FROM orders LIMIT 1","into_table":"made","scheduled_time":7}`)
	call("GET /api/jobs/2?wait_ms=60000", "")
	for path, want := range map[string]string{
		"/jobs/2/export": "f,paid\n=1+1,true\n",
		"/databases/shop/made/export?format=jsonl": `{"f":"=1+1","paid":true,"time":7}` + "\n",
		"/databases/shop/made/export?q=absent":     "f,paid,time\n",
	} {
		if got := call("GET /api"+path, ""); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	admin := server.Admin(t)
	call("POST /v3/table/create/shop/export/log", "")
	admin.Get("/databases/shop/export").Expect(t, http.StatusOK, "No rows yet")
	for path, start := range map[string]string{
		"/databases/shop/made/export?format=csv": "f,paid,time\n'=1+1,",
		"/jobs/2/export?format=xlsx":             "PK",
		"/databases/shop/-/export":               "SQLite format 3",
	} {
		if page := admin.Get(path); !strings.HasPrefix(page.Body, start) || !strings.HasPrefix(page.Header.Get("Content-Disposition"), "attachment") {
			t.Errorf("%s: %d %.40q", path, page.Status, page.Body)
		}
	}

	call("POST /api/queries", `{"database":"shop","query":"SELECT 1 n, '' long UNION ALL SELECT 2, rpad('', 40000, '0')"}`)
	call("GET /api/jobs/3?wait_ms=60000", "")
	for path, cause := range map[string]string{
		"/jobs/3/export?format=xlsx":                              "column long has more in row 2",
		"/jobs/3/export?format=pdf":                               "csv, tsv, jsonl, parquet or xlsx",
		"/databases/shop/made/export?column=absent&op=eq&value=1": "absent",
		"/databases/absent/-/export":                              "absent",
	} {
		if page := admin.Get(path); page.Status < 400 || !strings.Contains(page.Body, cause) || page.Header.Get("Content-Disposition") != "" {
			t.Errorf("%s: %d %v", path, page.Status, page.Header)
		}
	}
}

func TestADownloadThatFailsMidwayIsNotWhole(t *testing.T) {
	server, call := startShop(t)
	call("POST /api/queries", `{"database":"shop","query":"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50000) SELECT i FROM n"}`)
	call("GET /api/jobs/2?wait_ms=60000", "")
	if err := os.Truncate(server.Config.Dir.Result(2), 60_000); err != nil {
		t.Fatal(err)
	}
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/api/jobs/2/export", nil)
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "TD1 "+server.OwnerKey)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err == nil || len(body) == 0 {
		t.Errorf("read %d bytes, and then %v", len(body), err)
	}
}
