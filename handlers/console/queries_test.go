package console_test

import (
	"net/url"
	"regexp"
	"testing"

	view "sluice/views/pages/queries"
	"sluice/web"
	"sluice/web/webtest"
)

func TestASavedQueryFollowsItsTableAndAnOpenFormUndoesNothing(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	server.Call(t, server.OwnerKey, "POST /v3/database/create/shop", nil).Expect(t, 200)
	form := url.Values{
		"name": {"fill"}, "database": {"shop"}, "query": {"SELECT 1 AS n"}, "frequency": {"off"},
		"writes": {"true"}, "into_database": {"reports"}, "into_table": {"daily"},
	}
	path := admin.Post("/queries/new", form).Path
	form.Set("do", "write")
	admin.Post(path, form)
	server.AwaitJob(t, 1)
	admin.Get("/jobs/1").Expect(t, 200, "will be written to reports.daily again", `href="/jobs/1/undo"`)

	form.Set("seen", regexp.MustCompile(`name="seen" value="(\w+)"`).FindStringSubmatch(admin.Get(path).Body)[1])
	form.Set("do", "save")
	admin.Post(path, form).Expect(t, 200, "Saved fill")
	admin.Post("/databases/reports/daily/rename", url.Values{"name": {"nightly"}}).Expect(t, 200, "Table renamed")
	admin.Post(path, form).Expect(t, 409, "saving would undo that")
	admin.Get(path).Expect(t, 200, `value="nightly"`)
}

func TestWritingANewQuerySavesItOnlyIfItHasAName(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.Call(t, server.OwnerKey, "POST /v3/database/create/shop", nil)
	admin := server.Admin(t)
	form := url.Values{
		"database": {"shop"}, "query": {"SELECT 1 AS n"}, "frequency": {"@weekly"}, "do": {"write"},
		"writes": {"true"}, "into_table": {"one"}, "mode": {"replace"},
	}
	admin.Post("/queries/new", form).Expect(t, 200, "New Query")
	admin.Get("/queries").Expect(t, 200, "No saved queries yet")
	form.Set("name", "Weekly one")
	admin.Post("/queries/new", form).Expect(t, 200, "Weekly one", "on Sunday")
	server.Await(t, "2").Expect(t, 200, `"status":"success"`)
}

func TestARunInASavedQuerysEditorLeadsBackToIt(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.Call(t, server.OwnerKey, "POST /v3/database/create/shop", nil)
	admin := server.Admin(t)
	form := url.Values{"name": {"Prices"}, "database": {"shop"}, "query": {"SELECT price FROM nowhere"}}
	admin.Post("/queries/new", form).Expect(t, 200, "Prices")
	form.Set(view.ButtonField, view.Try)
	admin.Post("/queries/1", form)
	server.AwaitJob(t, 1)
	admin.Get("/jobs/1").Expect(t, 200, `href="/queries/1`)
	admin.Get("/queries/new?job=1").Expect(t, 200, `value="Prices"`)
}

func TestASavedQuerysHistoryHasTheRunsFromItsEditor(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.Call(t, server.OwnerKey, "POST /v3/database/create/shop", nil)
	admin := server.Admin(t)
	for _, name := range []string{"One", "Two"} {
		admin.Post("/queries/new", url.Values{"name": {name}, "database": {"shop"}, "query": {"SELECT 1"}}).Expect(t, 200, "!History")
	}
	try := url.Values{"database": {"shop"}, "query": {"SELECT 2"}, view.ButtonField: {view.Try}}
	admin.Post("/queries/1", try).Expect(t, 200, `id="run-1"`)
	admin.Post("/queries/2", try)
	admin.Post("/queries/new", try)
	admin.Post("/queries/1/run", nil)
	admin.Get("/queries/1").Expect(t, 200, `id="run-1"`, `!id="run-2"`, `!id="run-3"`, `id="run-4"`)
	// A try says nothing about how the saved SQL stands.
	admin.Get("/queries").Expect(t, 200, "Never")
}
