package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/web"
	"sluice/web/webtest"
)

func signIn(t *testing.T, server *webtest.Server, email, password string) webtest.Page {
	return server.Visitor(t).Post("/login", url.Values{"email": {email}, "password": {password}})
}

func about(email string, pairs ...string) url.Values {
	form := url.Values{"email": {email}}
	for i := 0; i < len(pairs); i += 2 {
		form.Add(pairs[i], pairs[i+1])
	}
	return form
}

func TestALinkWorksOnceAndNotForLong(t *testing.T) {
	clock := clockwork.NewFakeClock()
	server := webtest.Start(t, web.Config{Clock: clock})
	admin, password := server.Admin(t), url.Values{"password": {"a new password"}}
	link := func(from *webtest.Visitor, path string, form url.Values) string {
		return capture(t, from.Post(path, form).Body, `(/join\?token=\w+)`)
	}
	admin.Post("/team", about("not an email", "role", "king")).Expect(t, 422, "Must be an address", "Must be admin, editor or viewer")
	replaced := link(admin, "/team", about("new@example.com", "role", "editor"))
	admin.Post("/team", about("NEW@example.com", "role", "admin")).Expect(t, 409, "already has an account")
	current := link(admin, "/team/people/reset", about("new@example.com"))
	server.Visitor(t).Post(replaced, password).Expect(t, 403, "has been used")
	server.Visitor(t).Post(current, url.Values{"password": {"short"}}).Expect(t, 422, "at least 8 characters")
	server.Visitor(t).Post(current, url.Values{"password": {strings.Repeat("合", 30)}}).Expect(t, 422, "90 bytes", "at most 72")
	newcomer := server.Visitor(t)
	newcomer.Post(current, password).Expect(t, 200, "Welcome")
	server.Visitor(t).Post(current, password).Expect(t, 403, "has been used")

	late := link(admin, "/team/people/reset", about("new@example.com"))
	newcomer.Get("/jobs").Expect(t, 200, "Sign in")
	signIn(t, server, "new@example.com", "a new password").Expect(t, 401)
	clock.Advance(7 * 24 * time.Hour)
	server.Visitor(t).Post(late, password).Expect(t, 403, "has expired")

	// An admin who is shown out cannot come back by a link that they made.
	planted := link(server.Member(t, "second@example.com", "admin"), "/team", about("back@example.com", "role", "admin"))
	admin.Post("/team/people/disable", about("second@example.com"))
	server.Visitor(t).Post(planted, password).Expect(t, 403)
}

func TestTheLastAdminStays(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	admin.Post("/team", about("invited@example.com", "role", "admin")).Expect(t, 200, "!owner")
	for _, verb := range []string{"role", "disable", "remove"} {
		admin.Post("/team/people/"+verb, about(webtest.AdminEmail, "role", "editor")).Expect(t, 200, "is the last admin")
		admin.Post("/team/people/"+verb, about("owner", "role", "editor")).Expect(t, 200, "User owner does not exist")
	}
	server.Member(t, "second@example.com", "admin")
	admin.Post("/team/people/role", about(webtest.AdminEmail, "role", "editor")).Expect(t, 200, "is now editor")
	admin.Get("/team").Expect(t, 403)
}

func TestChangingAPasswordEndsOtherSessions(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	here, elsewhere := server.Admin(t), server.Admin(t)
	here.Post("/settings/password", url.Values{"current": {"a guess"}, "password": {"a new password"}}).Expect(t, 422, "is not your password")
	here.Post("/settings/password", url.Values{"current": {webtest.AdminPassword}, "password": {"a new password"}}).Expect(t, 200, "is changed")
	elsewhere.Get("/jobs").Expect(t, 200, "Sign in")
	signIn(t, server, webtest.AdminEmail, webtest.AdminPassword).Expect(t, 401)
	signIn(t, server, webtest.AdminEmail, "a new password").Expect(t, 200, "Welcome")
}

// guardedFile serves a CSV file on loopback, and counts the requests for it.
func guardedFile(t *testing.T) (address string, requests *atomic.Int64) {
	requests = new(atomic.Int64)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = fmt.Fprint(w, "id,note\n1,a\n")
	}))
	t.Cleanup(service.Close)
	return service.URL + "/rows.csv", requests
}

func sourceOf(name string, in object) object {
	return object{"name": name, "database": "shop", "table": name, "config": object{"in": in, "out": object{"mode": "replace"}}}
}

// runSource returns how a run of a source ended.
func runSource(t *testing.T, server *webtest.Server, key, name string) webtest.Page {
	t.Helper()
	return server.Await(t, server.Call(t, key, "POST /v3/bulk_loads/"+name+"/jobs", nil).Field(t, "job_id"))
}

func TestDisablingEndsEverythingAtOnce(t *testing.T) {
	clock := clockwork.NewFakeClockAt(time.Date(2026, 9, 21, 14, 30, 0, 0, time.UTC))
	server := webtest.Start(t, web.Config{Clock: clock})
	admin, leaver := server.Admin(t), join(t, server, "leaver", "admin")
	address, requests := guardedFile(t)
	hourly := sourceOf("hourly", object{"type": "http", "endpoint": address})
	hourly["cron"] = "@hourly"
	server.Call(t, leaver.key, "POST /v3/bulk_loads", hourly).Expect(t, 200)
	// A job that has not yet begun its work may end as refused instead, so this one is seen to be under way.
	reading := make(chan struct{}, 1)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		reading <- struct{}{}
		<-r.Context().Done()
	}))
	t.Cleanup(silent.Close)
	server.Call(t, leaver.key, "POST /v3/bulk_loads", sourceOf("endless", object{"type": "http", "endpoint": silent.URL})).Expect(t, 200)
	endless := server.Call(t, leaver.key, "POST /v3/bulk_loads/endless/jobs", nil)
	select {
	case <-reading:
	case <-time.After(time.Minute):
		t.Fatal("the job never began to read")
	}

	admin.Post("/team/people/disable", about(leaver.email)).Expect(t, 200, "is disabled")
	server.Await(t, endless.Field(t, "job_id")).Expect(t, 200, `"status":"killed"`)
	leaver.Get("/jobs").Expect(t, 200, "Sign in")
	signIn(t, server, leaver.email, webtest.AdminPassword).Expect(t, 403, "not in use")
	server.Call(t, leaver.key, "GET /v3/job/list", nil).Expect(t, 401)
	for server.Call(t, server.OwnerKey, "GET /api/jobs/2", nil).Status != 200 {
		clock.Advance(time.Minute)
	}
	server.Await(t, "2").Expect(t, 200, "whose account is disabled")
	if requests.Load() != 0 {
		t.Error("the scheduled run read its source")
	}

	server.Call(t, server.OwnerKey, "PUT /v3/bulk_loads/hourly", object{"cron": ""}).Expect(t, 200)
	runSource(t, server, server.OwnerKey, "hourly").Expect(t, 200, `"status":"success"`)
	admin.Post("/team/people/enable", about(leaver.email))
	signIn(t, server, leaver.email, webtest.AdminPassword).Expect(t, 200)
	server.Call(t, leaver.key, "GET /v3/job/list", nil).Expect(t, 401)
}

func TestAnAuthenticationIsPrivateUntilShared(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	maker, admin, editor := join(t, server, "maker", "admin"), join(t, server, "admin", "admin"), join(t, server, "editor", "editor")
	address, _ := guardedFile(t)
	form := url.Values{"name": {"Feed"}, "endpoint": {address}, "auth_method": {"bearer"}, "token": {"a token"}, "step": {"done"}}
	maker.Post("/authentications/new?type=http", form).Expect(t, 200, "Saved Feed")
	using := sourceOf("feed", object{"td_authentication_id": "Feed"})

	editor.Get("/authentications").Expect(t, 200, "!Feed")
	server.Call(t, editor.key, "POST /v3/bulk_loads", using).Expect(t, 422, "Authentication 'Feed' does not exist")
	admin.Get("/authentications").Expect(t, 200, "Someone else's", "Delete", "!New Source", "!Edit")
	server.Call(t, admin.key, "POST /v3/bulk_loads", using).Expect(t, 422, "is private")

	maker.Post("/authentications/1/share", url.Values{"shared": {"true"}})
	editor.Get("/authentications").Expect(t, 200, "Shared", "New Source", "!Edit", "!Delete")
	server.Call(t, editor.key, "POST /v3/bulk_loads", using).Expect(t, 200)
	runSource(t, server, editor.key, "feed").Expect(t, 200, `"status":"success"`)
	for _, other := range []person{editor, admin} {
		other.Get("/authentications/1").Expect(t, 403, "!"+address)
		other.Post("/authentications/1", form).Expect(t, 403)
		other.Post("/authentications/1/share", nil).Expect(t, 200, "only its owner")
	}
	maker.Post("/authentications/1/share", url.Values{"shared": {"false"}})
	runSource(t, server, editor.key, "feed").Expect(t, 200, "Authentication 1 does not exist")
}

func TestASourceLendsNobodyItsSaversRights(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	maker, admin, editor := join(t, server, "maker", "admin"), join(t, server, "admin", "admin"), join(t, server, "editor", "editor")
	address, requests := guardedFile(t)
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, []byte("id,note\n1,a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	maker.Post("/authentications/new?type=http", url.Values{"name": {"Feed"}, "endpoint": {address}, "step": {"done"}})
	inline := object{"type": "http", "endpoint": address, "auth_method": "bearer", "token": "a token"}
	onDisk := object{"type": "file", "path_prefix": path}

	for i, source := range []struct {
		name, key string
		in        object
	}{{"inline", maker.key, inline}, {"private", maker.key, object{"td_authentication_id": 1}}, {"local", server.OwnerKey, onDisk}} {
		server.Call(t, source.key, "POST /v3/bulk_loads", sourceOf(source.name, source.in)).Expect(t, 200)
		job, id := runSource(t, server, source.key, source.name).Expect(t, 200, `"status":"success"`).Field(t, "id"), fmt.Sprint(i+1)
		editor.Get("/sources/"+id).Expect(t, 200, "not shared", "!Run Now", "!Clone")
		editor.Get("/jobs/"+job).Expect(t, 200, "!Run Again")
		for what, page := range map[string]webtest.Page{
			"edit": editor.Post("/wizard", url.Values{"edit": {id}}), "clone": editor.Post("/wizard", url.Values{"clone": {id}}),
			"run": editor.Post("/sources/"+id+"/run", nil), "again": editor.Post("/jobs/"+job+"/again", nil), "reset": editor.Post("/sources/"+id+"/reset", nil),
			"update":   server.Call(t, editor.key, "PUT /v3/bulk_loads/"+source.name, object{"cron": "@daily"}),
			"backfill": server.Call(t, editor.key, "POST /api/sources/"+source.name+"/backfill", object{"from": "2020-01-01", "to": "2020-01-02"}),
		} {
			if !refused(page) {
				t.Errorf("%s of the %s source: %d %s", what, source.name, page.Status, alertOf(page))
			}
		}
	}
	server.Call(t, admin.key, "PUT /v3/bulk_loads/inline", object{"cron": "@daily"}).Expect(t, 422, "put the real value")
	// Someone alone on a laptop schedules in the console what a command has made.
	server.Call(t, admin.key, "PUT /v3/bulk_loads/local", object{"cron": "@daily"}).Expect(t, 200)
	runSource(t, server, admin.key, "local").Expect(t, 200, `"status":"success"`)
	server.Call(t, admin.key, "PUT /v3/bulk_loads/local", object{"config": object{"in": object{"type": "file", "path_prefix": filepath.Dir(path)}}, "cursor": "keep"}).Expect(t, 200)
	runSource(t, server, admin.key, "local").Expect(t, 200, "not in a folder that an admin has opened")

	// What an editor has named stays out of reach, though the owner saves it after them.
	before := requests.Load()
	for name, in := range map[string]object{"address": inline, "path": onDisk} {
		server.Call(t, editor.key, "POST /v3/bulk_loads", sourceOf(name, in)).Expect(t, 200)
		runSource(t, server, editor.key, name).Expect(t, 200, `"status":"error"`, "admin")
		server.Call(t, server.OwnerKey, "PUT /v3/bulk_loads/"+name, object{"cron": "@daily"}).Expect(t, 200)
		runSource(t, server, server.OwnerKey, name).Expect(t, 200, `"status":"error"`, "admin")
	}
	if requests.Load() != before {
		t.Error("an editor's source reached a private address")
	}
}

func TestOnlyAnAdminOpensAFolder(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin, editor, folder := join(t, server, "admin", "admin"), join(t, server, "editor", "editor"), t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "rows.csv"), []byte("id,note\n1,a\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, who := range []person{admin, editor} {
		who.Post("/authentications/new?type=file", url.Values{"name": {who.email}, "folder": {folder}, "step": {"done"}}).Expect(t, 200, "Saved")
	}
	keys := map[string]string{"editor": editor.key, "owner": server.OwnerKey}
	for name, key := range keys {
		server.Call(t, key, "POST /v3/bulk_loads", sourceOf(name, object{"td_authentication_id": editor.email})).Expect(t, 200)
		runSource(t, server, key, name).Expect(t, 200, "not in a folder that an admin has opened")
	}
	admin.Post("/authentications/1/share", url.Values{"shared": {"true"}})
	for name, key := range keys {
		runSource(t, server, key, name).Expect(t, 200, `"status":"success"`)
	}
}

func TestOnlyAdminsSeeABackupsJob(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin, editor, starter := server.Admin(t), join(t, server, "editor", "editor"), join(t, server, "starter", "admin")
	starter.Post("/settings/backups/start", nil)
	server.Await(t, "1").Expect(t, 200, `"kind":"backup"`)
	admin.Get("/jobs/1").Expect(t, 200)
	admin.Post("/team/people/role", url.Values{"email": {starter.email}, "role": {"editor"}})
	for _, who := range []person{editor, starter} {
		server.Call(t, who.key, "GET /api/jobs/1", nil).Expect(t, 404)
		server.Call(t, who.key, "GET /v3/job/list", nil).Expect(t, 200, `"jobs":[]`)
	}
}

func TestARestrictionHidesADatabaseAndOutlivesIt(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin, member, outsider := server.Admin(t), join(t, server, "member", "editor"), join(t, server, "outsider", "editor")
	for _, path := range []string{"database/create/shop", "database/create/pay", "table/create/pay/wages/log"} {
		server.Call(t, member.key, "POST /v3/"+path, nil).Expect(t, 200)
	}
	admin.Post("/team/access/pay", url.Values{"restricted": {"true"}, "members": {member.email}}).Expect(t, 200, "Restricted", member.email)
	ask := func(who person, sql string) webtest.Page {
		return server.Await(t, server.Call(t, who.key, "POST /v3/job/issue/presto/shop", object{"query": sql}).Field(t, "job_id"))
	}
	ask(member, "SELECT 1")
	across := ask(member, "SELECT * FROM PAY.wages").Expect(t, 200, "success").Field(t, "id")
	ask(member, "SELECT * FROM pay.wages WHERE")
	hidden := func() {
		t.Helper()
		server.Call(t, outsider.key, "GET /v3/job/list?from=0&to=0", nil).Expect(t, 200, `"SELECT 1"`, "!wages")
		server.Call(t, outsider.key, "GET /v3/job/show/"+across, nil).Expect(t, 404, "Job 2 does not exist")
		server.Call(t, outsider.key, "GET /v3/job/result/"+across, nil).Expect(t, 404)
	}
	hidden()
	server.Call(t, member.key, "POST /v3/table/create/pay/other/log", nil).Expect(t, 200)

	server.Call(t, member.key, "POST /v3/database/delete/pay", nil).Expect(t, 200)
	hidden()
	server.Call(t, outsider.key, "POST /v3/database/create/pay", nil).Expect(t, 403, "name 'pay' is restricted")
	admin.Get("/team/access").Expect(t, 200, "No database has this name now")
	server.Call(t, member.key, "POST /v3/database/create/pay", nil).Expect(t, 200)
	member.Post("/databases/pay/-/rename", url.Values{"name": {"salaries"}}).Expect(t, 200, "salaries")
	hidden()
	server.Call(t, outsider.key, "GET /v3/database/list", nil).Expect(t, 200, "shop", "!salaries")

	for _, probe := range []func(database string) string{
		func(database string) string {
			return server.Call(t, outsider.key, "GET /v3/table/list/"+database, nil).Body
		},
		func(database string) string {
			return ask(outsider, "SELECT * FROM "+database+".wages").Field(t, "error")
		},
	} {
		if restricted, missing := probe("salaries"), probe("absent"); strings.ReplaceAll(restricted, "salaries", "absent") != missing {
			t.Errorf("a restricted database gives %s, and a missing one %s", restricted, missing)
		}
	}
	admin.Post("/team/access/salaries", url.Values{"restricted": {"false"}})
	server.Call(t, outsider.key, "GET /v3/database/list", nil).Expect(t, 200, "salaries")
}

func TestAnImportOnlyKeySeesOnlyItsOwnImports(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := join(t, server, "admin", "admin")
	server.Call(t, admin.key, "POST /v3/database/create/shop", nil)
	job := server.Call(t, admin.key, "POST /v3/job/issue/presto/shop", object{"query": "SELECT 1"}).Field(t, "job_id")
	server.Call(t, server.Key(t, admin.email, true), "GET /v3/job/show/"+job, nil).Expect(t, 404)
	server.Call(t, admin.key, "POST /api/keys", object{"name": "mine", "user": "owner"}).Expect(t, 403)
}
