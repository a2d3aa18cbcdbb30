package trino_test

import (
	"net/http"
	"net/url"

	"sluice/web"
	"sluice/web/webtest"
)

// keepsDerivedTables moves a database with a view and a derived table to a warehouse, and goes on there.
func keepsDerivedTables(s *shop) {
	t, server := s.T, webtest.Start(s.T, web.Config{})
	admin := server.Admin(t)
	call := func(call string) webtest.Page { return server.Call(t, server.OwnerKey, call, nil) }
	run := func(sql, outcome string) string {
		t.Helper()
		job := server.Call(t, server.OwnerKey, "POST /v3/job/issue/presto/kept", webtest.Object{"query": sql}).Field(t, "job_id")
		server.Await(t, job).Expect(t, http.StatusOK, outcome)
		return job
	}
	expectTotal := func(total string) {
		t.Helper()
		must(server.App.Settle(t.Context()))
		s.equal(s.outside("SELECT n FROM iceberg.kept.total"), "["+total+"]")
	}
	const success = `"success"`
	admin.Post("/settings/warehouses", url.Values{
		"name": {"lake"}, "url": {s.cluster.URL}, "user": {"sluice"}, "catalog": {"iceberg"}, "staging_catalog": {"hive"}, "staging_location": {t.TempDir()},
	}).Expect(t, http.StatusOK)
	call("POST /v3/database/create/kept").Expect(t, http.StatusOK)
	run(`CREATE TABLE sales AS SELECT 'tea' item, 2 n, DATE '2026-03-04' sold; CREATE VIEW big AS SELECT item, n, sold FROM sales WHERE n > 1;
		CREATE MATERIALIZED VIEW total AS SELECT sum(n) n FROM big`, success)
	call("POST /api/warehouses/lake/databases/kept/move").Expect(t, http.StatusOK)

	inserted := run("INSERT INTO sales VALUES ('jam', 30, DATE '2026-03-05')", success)
	expectTotal("32")
	admin.Get("/databases/kept/big?q=JA&sort=n&column=sold&op=gt&value=2026-03-04").Expect(t, http.StatusOK, "jam", "1 matching row")
	call("POST /api/jobs/"+inserted+"/undo").Expect(t, http.StatusOK)
	expectTotal("2")
	redefined := run("CREATE OR REPLACE MATERIALIZED VIEW total AS SELECT -sum(n) n FROM big", success)
	expectTotal("-2")
	call("POST /api/jobs/"+redefined+"/undo").Expect(t, http.StatusOK)
	expectTotal("2")
	run("DELETE FROM sales", "not supported on Trino")
	run("CREATE VIEW more AS SELECT n FROM total; CREATE TABLE copied AS SELECT n FROM more; DROP VIEW more; DROP MATERIALIZED VIEW total", success)
	call("POST /api/tables/kept/more/restore").Expect(t, http.StatusOK)
	s.equal(s.outside("SELECT n FROM iceberg.kept.copied"), "[2]")
}
