package trino_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"sluice/web"
	"sluice/web/webtest"
)

// servesTheProduct adds a warehouse in the console, and moves a database with a saved source to it.
func servesTheProduct(s *shop) {
	t, server := s.T, webtest.Start(s.T, web.Config{})
	admin := server.Admin(t)
	call := func(call string) webtest.Page { return server.Call(t, server.OwnerKey, call, nil) }
	form := url.Values{
		"name": {"lake"}, "url": {s.cluster.URL}, "user": {"sluice"}, "catalog": {"hive"}, "staging_catalog": {"hive"},
		"staging_location": {t.TempDir()}, "secret_access_key": {"never-in-clear"},
	}
	admin.Post("/settings/warehouses", form).Expect(t, http.StatusOK, "Not tested")
	call("POST /api/warehouses/lake/test").Expect(t, http.StatusUnprocessableEntity, "must use iceberg")
	form.Set("catalog", "iceberg")
	admin.Post("/settings/warehouses/lake", form).Expect(t, http.StatusOK, "Saved")
	admin.Post("/databases", url.Values{"name": {"fresh"}, "warehouse": {"lake"}}).Expect(t, http.StatusOK)
	admin.Get("/databases").Expect(t, http.StatusOK, "In warehouse lake")

	inbox := t.TempDir()
	s.ok(os.WriteFile(filepath.Join(inbox, "a.csv"), []byte("id,total\n1,9.5\n2,3.25\n"), 0o600))
	server.SaveSource(t, webtest.Source{Name: "orders", Config: fmt.Sprintf("in: {type: file, path_prefix: %q, incremental: true}", inbox+"/")})
	server.RunSource(t, "orders")
	const saved = `SELECT date(DATE '2026-03-04' + INTERVAL '1' DAY * id, '+1 month') AS day, sum(total) / 2 AS half, bool_or(total > 5) AS large
		FROM orders WHERE time > '2020-01-01' GROUP BY day ORDER BY day`
	admin.Post("/queries/new", url.Values{"name": {"halves"}, "database": {"shop"}, "query": {saved}, "do": {"save"}}).Expect(t, http.StatusOK, "Saved")
	answersAsSaved := func(job string) {
		admin.Post("/queries/1/run", nil).Expect(t, http.StatusOK)
		server.Await(t, job)
		call("GET /api/jobs/"+job+"/export?format=csv").Expect(t, http.StatusOK, "2026-04-05,4.75,true", "2026-04-06,1.625,false")
	}
	answersAsSaved("2")
	old := call("POST /api/warehouses/lake/databases/shop/move").Field(t, "old_file")
	answersAsSaved("3")
	s.ok(os.WriteFile(filepath.Join(inbox, "z.csv"), []byte("id,total\n3,1\n"), 0o600))
	server.RunSource(t, "orders")
	s.equal(s.outside("SELECT id, total FROM iceberg.shop.orders ORDER BY id"), "[1,9.5 2,3.25 3,1.0]")
	admin.Get("/databases/shop/orders").Expect(t, http.StatusOK, "3.25")
	for _, tab := range []string{"schema", "loads", "settings", "column?column=total"} {
		admin.Get("/databases/shop/orders/"+tab).Expect(t, http.StatusOK)
	}
	call("GET /api/databases/shop/orders/export").Expect(t, http.StatusOK, "2,3.25")

	must(os.Stat(old))
	call("DELETE /api/databases/shop/old_file").Expect(t, http.StatusOK)
	s.equal(os.IsNotExist(errorOf(os.Stat(old))), "true")
	call("DELETE /api/warehouses/lake").Expect(t, http.StatusConflict, "fresh, shop")
	for _, path := range filesIn(string(server.Config.Dir)) {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte("never-in-clear")) {
			t.Errorf("%s holds a secret in clear", path)
		}
	}
}
