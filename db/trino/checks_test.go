package trino_test

import (
	"net/http"
	"net/url"

	"sluice/web"
	"sluice/web/webtest"
)

func checksAfterEachLoad(s *shop) {
	t, server := s.T, webtest.Start(s.T, web.Config{})
	admin := server.Admin(t)
	call := func(call string, body any) webtest.Page { return server.Call(t, server.OwnerKey, call, body) }
	run := func(sql string) webtest.Page {
		job := call("POST /v3/job/issue/presto/checked", webtest.Object{"query": sql}).Field(t, "job_id")
		return server.Await(t, job).Expect(t, http.StatusOK, `"success"`)
	}
	admin.Post("/settings/warehouses", url.Values{
		"name": {"lake"}, "url": {s.cluster.URL}, "user": {"sluice"}, "catalog": {"iceberg"}, "staging_catalog": {"hive"}, "staging_location": {t.TempDir()},
	}).Expect(t, http.StatusOK)
	call("POST /v3/database/create/checked", nil).Expect(t, http.StatusOK)
	run("CREATE TABLE parts AS SELECT 1 id, 1 parent, 'new' state")
	const add = "POST /api/tables/checked/parts/checks"
	id := []string{"id"}
	call(add, webtest.Object{"kind": "unique", "columns": id}).Expect(t, http.StatusOK)
	call("POST /api/warehouses/lake/databases/checked/move", nil).Expect(t, http.StatusOK)

	call(add, webtest.Object{"kind": "not_null", "columns": id}).Expect(t, http.StatusUnprocessableEntity, "not supported on Trino")
	call(add, webtest.Object{"kind": "values", "columns": []string{"state"}, "values": []string{"new"}, "warn": true}).Expect(t, http.StatusOK, "passing")
	call(add, webtest.Object{"kind": "references", "columns": []string{"parent"}, "references": "parts.id", "warn": true}).Expect(t, http.StatusOK, "passing")
	run("INSERT INTO parts VALUES (1, 7, 'odd')").Expect(t, http.StatusOK, "On Trino a check cannot stop a load")
	call("POST /api/checks/run", nil).Expect(t, http.StatusOK, "!passing", "2 rows fail it", `[["odd",1,7,`, `[[7,1,"odd",`)
	admin.Get("/databases/checked/parts/checks").Expect(t, http.StatusOK, "It cannot stop a load", "1 row fails it")
}
