package web_test

import (
	"net/url"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestPagesFollowATableThatComesAndGoes(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	const link = `href="/databases/shop/stock"`
	server.SaveCSVSource(t, "stock", "", "sku\na\n")
	// The API makes a source's table at once, which the wizard does not.
	server.Call(t, server.OwnerKey, "POST /v3/table/delete/shop/stock", nil).Expect(t, 200)
	admin.Get("/sources/1").Expect(t, 200, "shop.stock", "!"+link)
	server.RunSource(t, "stock")
	admin.Get("/sources/1").Expect(t, 200, link)
	admin.Get("/jobs/1").Expect(t, 200, link, "/jobs/1/undo", "!undone")

	server.Call(t, server.OwnerKey, "POST /v3/bulk_import/create/late/shop/stock", nil).Expect(t, 200)
	server.Call(t, server.OwnerKey, "PUT /v3/bulk_import/upload_part/late/one", webtest.Packed(object{"time": 1, "sku": "b"})).Expect(t, 200)
	server.Await(t, server.Call(t, server.OwnerKey, "POST /v3/bulk_import/perform/late", nil).Field(t, "job_id"))
	admin.Get("/imports/late").Expect(t, 200, "/imports/late/commit")

	admin.Post("/jobs/1/undo", nil).Expect(t, 200, "is gone")
	admin.Get("/jobs/1").Expect(t, 200, `data-status="undone"`, "!/jobs/1/undo", "!"+link)
	admin.Get("/jobs?type=load").Expect(t, 200, `data-status="undone"`, `!data-status="success"`)
	admin.Get("/imports/late").Expect(t, 200, "shop.stock is gone", "!/imports/late/commit")

	admin.Post("/sources/1/delete", nil)
	admin.Get("/jobs/1").Expect(t, 200, "!/sources/1")
}

func TestAViewerIsOfferedOnlyTheQueriesThatOnlyRead(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	admin, viewer := server.Admin(t), server.Member(t, "viewer@example.com", "viewer")
	server.Call(t, server.OwnerKey, "POST /v3/database/create/shop", nil)
	form := url.Values{"name": {"Reads"}, "database": {"shop"}, "query": {"SELECT nothing"}, "frequency": {"off"}}
	admin.Post("/queries/new", form)
	form.Set("name", "Writes")
	form.Set("query", "CREATE TABLE one AS SELECT 1 AS n")
	admin.Post("/queries/new", form)
	admin.Post("/queries/1/run", nil)
	admin.Post("/queries/2/run", nil)
	server.Await(t, "1")
	server.Await(t, "2")

	viewer.Get("/queries").Expect(t, 200, "/queries/1/run", "!/queries/2/run")
	viewer.Get("/jobs/2").Expect(t, 200, "!Run Again")
	admin.Get("/jobs/2").Expect(t, 200, "Run Again")
	// The one row of a statement's result is no count of rows.
	admin.Get("/jobs").Expect(t, 200, `!<td class="num optional">1</td>`)
	// The failed run leads back to its saved query, also from a list that does not know of it.
	viewer.Get("/jobs/1").Expect(t, 200, "Run Again", `href="/queries/1"`, `href="/queries/1?job=1"`)
	if page := admin.Get("/queries/new?job=1").Expect(t, 200, "!New Query"); page.Path != "/queries/1" {
		t.Errorf("the run opens at %s", page.Path)
	}
}

func TestARunInARestrictedDatabaseIsNoLinkForOthers(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, web.Config{})
	editor, _, outsider := join(t, server, "editor", "editor"), join(t, server, "viewer", "viewer"), join(t, server, "outsider", "editor")
	e := newEstate(t, server, editor, 1)
	for _, list := range []string{"/workflows", "/workflows/projects/" + e.name} {
		editor.Get(list).Expect(t, 200, "/workflows/runs/"+e.ids["run"])
		outsider.Get(list).Expect(t, 200, "daily", "!/workflows/runs/")
	}
}
