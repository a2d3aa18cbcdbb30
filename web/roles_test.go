package web_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"sluice/web"
	"sluice/web/webtest"
)

type object = webtest.Object

// rank orders those who call, from the fewest rights to the most.
type rank int

const (
	anyone rank = iota
	viewers
	editors
	admins
)

// rules has every route, under the lowest rank that it answers. A * stands for
// one route that an import-only key opens too.
var rules = map[rank]string{
	anyone: `GET /login  POST /login  GET /login/sso  GET /login/sso/callback  GET /setup  POST /setup  GET /join  POST /join
		GET /assets/*  GET /healthz  GET /v3/system/server_status`,

	viewers: `GET /  POST /logout  GET /settings  POST /settings  POST /settings/keys/:id/revoke  GET /settings/password  POST /settings/password
		GET /sources  GET /sources/:id  GET /imports  GET /imports/:name  GET /workflows  GET /workflows/projects/:project  GET /workflows/runs/:run
		GET /jobs  GET /jobs/:id  GET /jobs/:id/rejects.csv  GET /jobs/:job/export
		GET /databases  GET /databases/:db  GET /databases/:database/-/export  GET /databases/:database/:table/export
		GET /databases/:db/:table  GET /databases/:db/:table/timeline  GET /databases/:db/:table/loads
		GET /databases/:db/:table/schema  GET /queries  GET /queries/tables  GET /queries/:id  POST /queries/:id  POST /queries/:id/run

		GET /metrics  GET /api/openapi.yaml  POST /api/keys  POST /api/queries  *GET /api/jobs/:job  GET /api/jobs/:job/rejects  GET /api/jobs/:job/export
		GET /api/databases/:database/-/export  GET /api/databases/:database/:table/export  GET /api/projects  GET /api/workflow_runs/:run
		*GET /api/tables/:database/:table/columns
		GET /v3/account/show  *GET /v3/database/list  *GET /v3/database/show/:database  *GET /v3/table/list/:database  *GET /v3/table/show/:database/:table
		GET /v3/table/tail/:database/:table  POST /v3/table/tail/:database/:table  POST /v3/job/issue/:engine/:database
		GET /v3/job/list  *GET /v3/job/show/:job  *GET /v3/job/status/:job  GET /v3/job/status_by_domain_key/:key  GET /v3/job/result/:job
		GET /v3/bulk_loads  GET /v3/bulk_loads/:name  GET /v3/bulk_loads/:name/jobs
		*GET /v3/bulk_import/list  *GET /v3/bulk_import/show/:name  *GET /v3/bulk_import/list_parts/:name  GET /v3/bulk_import/error_records/:name`,

	editors: `GET /catalog  GET /catalog/:type  POST /uploads  GET /authentications  GET /authentications/:id  POST /authentications/:id
		POST /authentications/:id/check  POST /authentications/:id/test  POST /authentications/:id/share  POST /authentications/:id/delete
		POST /wizard  GET /wizard/:draft/:step  POST /wizard/:draft/:step  POST /wizard/:draft/:step/keep  POST /wizard/:draft/:step/check
		POST /sources/:id/run  POST /sources/:id/pause  POST /sources/:id/resume  POST /sources/:id/reset  POST /sources/:id/backfill
		POST /sources/:id/upload  POST /sources/:id/delete  POST /jobs/:id/again  POST /jobs/:id/cancel  POST /jobs/:id/undo  POST /queries/:id/delete
		POST /imports/:name/freeze  POST /imports/:name/unfreeze  POST /imports/:name/perform  POST /imports/:name/commit
		POST /imports/:name/delete_part  POST /imports/:name/delete
		POST /databases  POST /databases/:db  POST /databases/:db/-/rename  POST /databases/:db/-/delete  POST /databases/:db/-/undo/:entry
		POST /databases/:db/:table/settings  POST /databases/:db/:table/rename  POST /databases/:db/:table/delete  POST /databases/:db/:table/erase
		POST /databases/:db/:table/column/rename  POST /databases/:db/:table/column/retype  POST /databases/:db/:table/column/index
		POST /databases/:db/:table/column/unindex  POST /workflows/projects/:project/delete  POST /workflows/projects/:project/secrets
		POST /workflows/projects/:project/secrets/delete  POST /workflows/projects/:project/workflows/:workflow/start
		POST /workflows/projects/:project/workflows/:workflow/pause  POST /workflows/projects/:project/workflows/:workflow/resume
		POST /workflows/runs/:run/cancel  POST /workflows/runs/:run/rerun
		GET /databases/:db/-/settings  GET /databases/:db/:table/settings  GET /databases/:db/:table/column  GET /databases/:db/:table/erase
		GET /databases/:db/-/undo/:entry  GET /jobs/:id/undo  GET /sources/:id/backfill  GET /sources/:id/upload

		POST /api/uploads  POST /api/loads  POST /api/previews  GET /api/previews/:job  POST /api/dry-runs  GET /api/dry-runs/:job  POST /api/jobs/:job/undo
		POST /api/warehouses/:name/databases/:database
		POST /api/sources/:name/pause  POST /api/sources/:name/resume  POST /api/sources/:name/backfill  POST /api/jobs/:job/rerun
		POST /api/tables/:database/:table/retype  POST /api/tables/:database/:table/restore  POST /api/tables/:database/:table/erase
		PUT /api/projects/:project  DELETE /api/projects/:project  GET /api/projects/:project/secrets  PUT /api/projects/:project/secrets/:key
		DELETE /api/projects/:project/secrets/:key  POST /api/projects/:project/workflows/:workflow/start
		POST /api/projects/:project/workflows/:workflow/pause  POST /api/projects/:project/workflows/:workflow/resume  POST /api/workflow_runs/:run/rerun

		*POST /v3/database/create/:database  POST /v3/database/delete/:database  *POST /v3/table/create/:database/:table/:type
		POST /v3/table/delete/:database/:table  POST /v3/table/swap/:database/:table/:other  POST /v3/table/rename/:database/:table/:other
		POST /v3/table/change_database/:database/:table  POST /v3/table/update/:database/:table  POST /v3/table/update-schema/:database/:table
		*POST /v3/table/append-schema/:database/:table  *PUT /v3/table/import/:database/:table/msgpack.gz
		*PUT /v3/table/import_with_id/:database/:table/:unique_id/msgpack.gz  POST /v3/job/issue/bulkload/:database  POST /v3/job/kill/:job
		POST /v3/bulk_loads  POST /v3/bulk_loads/guess  POST /v3/bulk_loads/preview  PUT /v3/bulk_loads/:name  DELETE /v3/bulk_loads/:name
		POST /v3/bulk_loads/:name/jobs  *POST /v3/bulk_import/create/:name/:database/:table  *PUT /v3/bulk_import/upload_part/:name/:part
		*POST /v3/bulk_import/delete_part/:name/:part  *POST /v3/bulk_import/freeze/:name  *POST /v3/bulk_import/unfreeze/:name
		*POST /v3/bulk_import/perform/:name  *POST /v3/bulk_import/commit/:name  *POST /v3/bulk_import/delete/:name`,

	admins: `GET /team  POST /team  POST /team/people/reset  POST /team/people/role  POST /team/people/disable  POST /team/people/enable
		POST /team/people/remove  GET /team/access  GET /team/access/:database  POST /team/access/:database
		GET /team/sso  POST /team/sso  POST /team/sso/off  GET /team/audit  GET /team/audit/export
		GET /settings/alerts  POST /settings/alerts/:type  POST /settings/alerts/:type/test  POST /settings/alerts/:type/remove
		GET /settings/warehouses  POST /settings/warehouses  GET /settings/warehouses/:name  POST /settings/warehouses/:name
		POST /settings/warehouses/:name/test  POST /settings/warehouses/:name/delete  GET /api/warehouses  POST /api/warehouses/:name
		PUT /api/warehouses/:name  DELETE /api/warehouses/:name  POST /api/warehouses/:name/test
		POST /api/warehouses/:name/databases/:database/move  DELETE /api/databases/:database/old_file
		GET /settings/retention  POST /settings/retention  POST /databases/-/undo
		GET /settings/backups  POST /settings/backups  POST /settings/backups/start  GET /settings/backups/:name
		GET /api/users  POST /api/users  POST /api/users/reset_password  POST /api/databases/:database/access  GET /api/audit  GET /api/backup`,
}

// rule is who may call a route.
type rule struct {
	lowest  rank
	imports bool
}

func ruleOf(route string) (rule, bool) {
	for lowest, text := range rules {
		for pair := range slices.Chunk(strings.Fields(text), 2) {
			if method, imports := strings.CutPrefix(pair[0], "*"); method+" "+pair[1] == route {
				return rule{lowest, imports}, true
			}
		}
	}
	return rule{}, false
}

func routesOf(server *webtest.Server) (routes []string) {
	for _, route := range server.App.Handler.(*echo.Echo).Routes() {
		if route.Method != echo.RouteNotFound {
			routes = append(routes, route.Method+" "+route.Path)
		}
	}
	slices.Sort(routes)
	return routes
}

func takesKey(route string) bool {
	return regexp.MustCompile(` /(v3/|api/|metrics)`).MatchString(route)
}

// person is a member with a browser and a key.
type person struct {
	*webtest.Visitor
	email, key string
}

func join(t *testing.T, server *webtest.Server, name, role string) person {
	email := name + "@example.com"
	return person{server.Member(t, email, role), email, server.Key(t, email, false)}
}

// estate is one of each thing that routes name, all made by one person in a
// database that is restricted to the editor and the viewer.
type estate struct {
	name string
	// ids has the value of each path parameter, by the word before it or by its own name.
	ids    map[string]string
	config object
}

// classified is a value of an estate's rows, and hiddenTable the name of their table.
const classified, hiddenTable = "classified-row", "ledger_of_pay"

func newEstate(t *testing.T, server *webtest.Server, maker person, number int) estate {
	t.Helper()
	name := fmt.Sprint("vault", number)
	call := func(route string, body any) webtest.Page {
		t.Helper()
		return server.Call(t, maker.key, route, body).Expect(t, 200)
	}
	finish := func(job string) string {
		t.Helper()
		server.Await(t, job).Expect(t, 200, `"status":"success"`)
		return job
	}
	server.Call(t, server.OwnerKey, "POST /api/databases/"+name+"/access",
		object{"restricted": true, "members": []string{"editor@example.com", "viewer@example.com"}}).Expect(t, 200)

	upload := call("POST /api/uploads?name=pay.csv", []byte("id,note\n1,"+classified+"\n")).Field(t, "id")
	e := estate{name: name, config: object{"in": object{"type": "upload", "uploads": upload}}}
	e.ids = map[string]string{
		"database": name, "db": name, "name": name, "project": name, "table": hiddenTable, "other": "spare", "workflow": "daily", "key": name,
		"part": "first", "unique_id": "chunk", "engine": "presto", "step": "name", "entry": "1", "upload": upload,
		"catalog": "http", "alerts": "webhook", "type": "log",
	}
	placed := object{"name": name, "database": name, "table": hiddenTable, "config": e.config}
	call("POST /v3/bulk_loads", placed)
	e.ids["sources"] = capture(t, maker.Get("/sources?q="+name).Body, `/sources/(\d+)"[^>]*>`+name+`<`)
	e.ids["load"] = finish(call("POST /v3/bulk_loads/"+name+"/jobs", nil).Field(t, "job_id"))
	e.ids["preview"] = finish(call("POST /api/previews", placed).Field(t, "job_id"))
	e.ids["query"] = finish(call("POST /v3/job/issue/presto/"+name, object{"query": "SELECT * FROM " + hiddenTable, "domain_key": name}).Field(t, "job_id"))
	call("POST /v3/table/create/"+name+"/spare/log", nil)
	call("POST /v3/table/create/"+name+"/gone/log", nil)
	call("POST /v3/table/delete/"+name+"/gone", nil)
	call("POST /v3/bulk_import/create/"+name+"/"+name+"/"+hiddenTable, nil)
	call("PUT /v3/bulk_import/upload_part/"+name+"/first", packed(object{"time": 1, "note": classified}))
	e.ids["perform"] = finish(call("POST /v3/bulk_import/perform/"+name, nil).Field(t, "job_id"))
	call("PUT /api/projects/"+name, e.fields(""))
	call("PUT /api/projects/"+name+"/secrets/"+name, object{"value": "a secret"})
	e.ids["run"] = finish(call("POST /api/projects/"+name+"/workflows/daily/start", nil).Field(t, "job_id"))

	nowhere := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nowhere.Close)
	e.ids["endpoint"] = nowhere.URL
	e.ids["warehouses"] = fmt.Sprint("lake", number)
	server.Call(t, server.OwnerKey, "POST /api/warehouses/"+e.ids["warehouses"], object{
		"yaml": fmt.Sprintf("{url: %q, user: sluice, catalog: iceberg, staging_catalog: hive, staging_location: %q}", nowhere.URL, t.TempDir()),
	}).Expect(t, 200)
	page := maker.Post("/authentications/new?type=http", url.Values{"name": {name}, "endpoint": {nowhere.URL}, "step": {"done"}})
	e.ids["authentications"] = capture(t, page.Body, `/authentications/(\d+)"[^>]*>`+name+`<`)
	e.ids["draft"] = path.Base(path.Dir(maker.Post("/wizard", url.Values{"type": {"upload"}}).Path))
	e.ids["queries"] = path.Base(maker.Post("/queries/new", url.Values{"name": {name}, "database": {name}, "query": {"SELECT * FROM " + hiddenTable}, "frequency": {"off"}}).Expect(t, 200, "Saved").Path)
	return e
}

func capture(t *testing.T, text, pattern string) string {
	t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if found == nil {
		t.Fatalf("no %s in:\n%s", pattern, text)
	}
	return found[1]
}

// fields fill in any route's form well enough to reach the question of permission.
func (e estate) fields(route string) object {
	fields := object{
		"name": e.name + "_new", "database": e.name, "table": hiddenTable, "config": e.config, "query": "SELECT 1", "do": "try", "step": "back", "frequency": "off",
		"column": "note", "type": "string", "value": "1", "key": e.name, "part": "first", "schema": `[["id","long"],["note","string"]]`,
		"dest_database_name": "elsewhere", "from": "2020-01-01", "to": "2020-01-02", "confirmed": e.name, "endpoint": e.ids["endpoint"],
		"email": "newcomer@example.com", "role": "viewer", "restricted": "true", "retention_days": "30", "days": "7", "uploads": e.ids["upload"],
		"files": object{"daily.dig": "+ask:\n  td>:\n  query: SELECT * FROM " + hiddenTable + "\n  database: " + e.name + "\n  preview: true\n"},
	}
	if strings.Contains(route, "/wizard") {
		fields["type"] = "upload"
	}
	if strings.Contains(route, "/bulk_loads/:name") {
		delete(fields, "name")
	}
	if strings.HasSuffix(route, "/start") {
		delete(fields, "files")
	}
	return fields
}

// address fills in a route's parameters.
func (e estate) address(route string, importing bool) string {
	parts := strings.Split(strings.Fields(route)[1], "/")
	for i, part := range parts {
		switch name, is := strings.CutPrefix(part, ":"); {
		case !is:
		case name == "table" && strings.HasSuffix(route, "/restore"):
			parts[i] = "gone"
		case name == "job" && importing:
			parts[i] = e.ids["perform"]
		case name == "job" && (strings.Contains(route, "/result/") || strings.HasSuffix(route, "/export")):
			parts[i] = e.ids["query"]
		case name == "job" && (parts[i-1] == "previews" || parts[i-1] == "dry-runs"):
			parts[i] = e.ids["preview"]
		case name == "job" || parts[i-1] == "jobs":
			parts[i] = e.ids["load"]
		case name == "id" || parts[i-1] == "catalog" || parts[i-1] == "alerts" || parts[i-1] == "warehouses":
			parts[i] = e.ids[parts[i-1]]
		default:
			parts[i] = e.ids[name]
		}
	}
	return strings.Join(parts, "/")
}

func (e estate) visit(t *testing.T, server *webtest.Server, who person, route string, importing bool) webtest.Page {
	t.Helper()
	method, _, _ := strings.Cut(route, " ")
	if strings.Contains(route, "/keys/:id") {
		key := who.Post("/settings", url.Values{"name": {"spare"}})
		e.ids = maps.Clone(e.ids)
		e.ids["keys"] = capture(t, key.Body, `/settings/keys/(\d+)/revoke`)
	}
	address, form := e.address(route, importing), url.Values{}
	for name, value := range e.fields(route) {
		if text, is := value.(string); is {
			form.Set(name, text)
		}
	}
	switch {
	case method == http.MethodGet && takesKey(route):
		return server.Call(t, who.key, "GET "+address, nil)
	case method == http.MethodGet:
		return who.Get(address + "?column=note&name=note&database=" + e.name)
	case method == http.MethodPut && strings.Contains(route, "import"):
		return server.Call(t, who.key, method+" "+address, packed(object{"time": 1}))
	case takesKey(route):
		return server.Call(t, who.key, method+" "+address+"?name="+form.Get("name"), e.fields(route))
	default:
		return who.Post(address+"?column=note&name="+form.Get("name"), form)
	}
}

// refused also knows a refusal that the console shows on the next page.
func refused(page webtest.Page) bool {
	return page.Status == http.StatusForbidden || strings.Contains(page.Body, "is not allowed to")
}

// spoils matches the routes after which an estate lacks something.
var spoils = regexp.MustCompile(`^DELETE |^POST .*(/delete|/rename|/swap|/change_database|/undo|/access)`)

var shownLink = regexp.MustCompile(`<a href="(/[^"?]*)`)

// lacking are the routes whose object an estate does not have, so that "not found" is their answer.
var lacking = []string{"GET /settings/backups/:name", "POST /team/people/reset", "GET /api/dry-runs/:job", "DELETE /api/databases/:database/old_file"}

func TestEveryRouteHasARuleAndKeepsIt(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin, editor, viewer := join(t, server, "admin", "admin"), join(t, server, "editor", "editor"), join(t, server, "viewer", "viewer")
	shipper := person{key: server.Key(t, editor.email, true)}
	server.Call(t, admin.key, "POST /v3/database/create/elsewhere", nil)
	routes := routesOf(server)
	if listed := len(strings.Fields(strings.Join(slices.Collect(maps.Values(rules)), " "))) / 2; listed != len(routes) {
		t.Errorf("there are %d rules for %d routes", listed, len(routes))
	}
	// What spoils an estate comes last, so that few need to be made.
	slices.SortStableFunc(routes, func(a, b string) int { return len(spoils.FindAllString(a, 1)) - len(spoils.FindAllString(b, 1)) })
	made := 0
	for _, caller := range []struct {
		person
		maker person
		rank  rank
	}{{viewer, editor, viewers}, {shipper, editor, editors}, {editor, editor, editors}, {admin, admin, admins}} {
		var e estate
		var spoilt bool
		for _, route := range routes {
			r, known := ruleOf(route)
			importing := caller.Visitor == nil
			if !known {
				t.Errorf("%s has no rule", route)
			}
			if !known || r.lowest == anyone || route == "POST /logout" || (importing && !takesKey(route)) {
				continue
			}
			if e.ids == nil {
				made++
				e = newEstate(t, server, caller.maker, made)
			}
			page := e.visit(t, server, caller.person, route, importing)
			allowed := caller.rank >= r.lowest && (r.imports || !importing)
			lost := page.Status == http.StatusNotFound && !slices.Contains(lacking, route) && !spoilt
			if refused(page) == allowed || lost || page.Status == http.StatusInternalServerError {
				t.Errorf("%s as %q: allowed is %t, but the answer is %d %.300s", route, caller.email, allowed, page.Status, alertOf(page))
			}
			for _, link := range shownLink.FindAllStringSubmatch(page.Body, -1) {
				if r, known := ruleOf("GET " + link[1]); known && caller.rank < r.lowest {
					t.Errorf("%s offers %q a link to %s, which they may not open", route, caller.email, link[1])
				}
			}
			// The editor has shown that each route finds its object, so the admin goes on with the remains.
			spoilt = allowed && spoils.MatchString(route)
			if spoilt && caller.rank != admins {
				e, spoilt = estate{}, false
			}
		}
	}
}

func alertOf(page webtest.Page) string {
	if found := regexp.MustCompile(`(?s)role="alert".*?<p[^>]*>(.*?)</p>`).FindStringSubmatch(page.Body); found != nil {
		return found[1]
	}
	return page.Body
}

func TestNoRouteShowsARestrictedDatabaseToOthers(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	editor, _, outsider := join(t, server, "editor", "editor"), join(t, server, "viewer", "viewer"), join(t, server, "outsider", "editor")
	e := newEstate(t, server, editor, 1)
	before := server.Call(t, editor.key, "GET /v3/table/list/"+e.name, nil).Expect(t, 200, hiddenTable).Body
	// Projects are open to the team, so the name that this one shares with the database is no secret.
	mayName := regexp.MustCompile(`/queries/tables|workflow|projects|/authentications|/uploads|/keys|/settings|/wizard`)
	for _, route := range routesOf(server) {
		if r, _ := ruleOf(route); r.lowest == anyone || route == "POST /logout" {
			continue
		}
		page := e.visit(t, server, outsider, route, false)
		address := e.address(route, false)
		switch {
		case strings.Contains(page.Body, classified):
			t.Errorf("%s shows its rows", route)
		case strings.Contains(page.Body, hiddenTable) && !strings.Contains(address, hiddenTable):
			t.Errorf("%s names its table", route)
		case strings.HasPrefix(route, "GET") && page.Status == 200 && strings.Contains(route, ":") && !mayName.MatchString(route) && !strings.Contains(route, "/catalog"):
			t.Errorf("%s answers", route)
		case regexp.MustCompile(`:(id|job|run|name)\b`).MatchString(route) && !strings.Contains(route, ":database") && regexp.MustCompile(`Database \S+`+e.name).MatchString(page.Body):
			t.Errorf("%s tells an outsider which database the thing is in", route)
		case strings.HasPrefix(route, "GET") && strings.Contains(page.Body, e.name) && !strings.Contains(address, e.name) && !mayName.MatchString(route):
			t.Errorf("%s names it: %.200s", route, alertOf(page))
		}
	}
	if after := server.Call(t, editor.key, "GET /v3/table/list/"+e.name, nil).Body; after != before {
		t.Errorf("it changed from\n%s\nto\n%s", before, after)
	}
	server.Call(t, editor.key, "GET /v3/bulk_loads/"+e.name, nil).Expect(t, 200)
	server.Call(t, editor.key, "GET /v3/bulk_import/show/"+e.name, nil).Expect(t, 200, `"status":"ready"`)
}
