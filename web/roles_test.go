package web_test

import (
	"cmp"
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

	"sluice/db/catalog"
	"sluice/handlers/route"
	"sluice/web"
	"sluice/web/webtest"
)

type object = webtest.Object

func routesOf(server *webtest.Server) []route.Route {
	return server.App.Handler.(*route.Router).Routes()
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
	call("PUT /v3/bulk_import/upload_part/"+name+"/first", webtest.Packed(object{"time": 1, "note": classified}))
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
		"name": strings.Replace(e.name, "vault", "fresh", 1), "database": e.name, "table": hiddenTable, "config": e.config, "query": "SELECT 1", "do": "try", "step": "back", "frequency": "off",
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

// address fills in a route's parameters. One that the estate has nothing for gets a value that may name nothing.
func (e estate) address(route string, importing bool) string {
	parts := strings.Split(strings.Fields(route)[1], "/")
	for i, part := range parts {
		switch name, is := strings.CutPrefix(part, ":"); {
		case !is:
		case name == "table" && strings.HasSuffix(route, "/restore"):
			parts[i] = "gone"
		case (name == "job" || parts[i-1] == "jobs") && strings.HasPrefix(route, "POST") && e.ids["job to change"] != "":
			parts[i] = e.ids["job to change"]
		case name == "job" && importing:
			parts[i] = e.ids["perform"]
		case name == "job" && (strings.Contains(route, "/result/") || strings.HasSuffix(route, "/export")):
			parts[i] = e.ids["query"]
		case name == "job" && (parts[i-1] == "previews" || parts[i-1] == "dry-runs"):
			parts[i] = e.ids["preview"]
		case name == "job" || parts[i-1] == "jobs":
			parts[i] = e.ids["load"]
		case name == "id" || parts[i-1] == "catalog" || parts[i-1] == "alerts" || parts[i-1] == "warehouses":
			parts[i] = cmp.Or(e.ids[parts[i-1]], "1")
		default:
			parts[i] = cmp.Or(e.ids[name], e.name)
		}
	}
	return strings.Join(parts, "/")
}

func (e estate) visit(t *testing.T, server *webtest.Server, who person, r route.Route, importing bool) webtest.Page {
	t.Helper()
	method, pattern := r.Method, r.String()
	if strings.Contains(pattern, "/keys/:id") && who.email != "" {
		key := who.Post("/settings", url.Values{"name": {"spare"}})
		e.ids = maps.Clone(e.ids)
		e.ids["keys"] = capture(t, key.Body, `/settings/keys/(\d+)/revoke`)
	}
	address, form := e.address(pattern, importing), url.Values{}
	for name, value := range e.fields(pattern) {
		if text, is := value.(string); is {
			form.Set(name, text)
		}
	}
	switch {
	case method == http.MethodGet && r.Door == route.API:
		return server.Call(t, who.key, "GET "+address, nil)
	case method == http.MethodGet:
		return who.Get(address + "?column=note&name=note&database=" + e.name)
	case method == http.MethodPut && strings.Contains(pattern, "import"):
		return server.Call(t, who.key, method+" "+address, webtest.Packed(object{"time": 1}))
	case r.Door == route.API:
		return server.Call(t, who.key, method+" "+address+"?name="+form.Get("name"), e.fields(pattern))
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

// roles are in order, from the fewest rights to the most.
var roles = []catalog.Role{"", catalog.Viewer, catalog.Editor, catalog.Admin}

func reaches(role, needed catalog.Role) bool {
	return slices.Index(roles, role) >= slices.Index(roles, needed)
}

// walk returns the routes behind a sign-in or key, with those that spoil an estate last, so that few estates are needed.
func walk(server *webtest.Server) []route.Route {
	var harmless, spoiling []route.Route
	for _, r := range routesOf(server) {
		switch {
		case r.Role == "", r.Action.Kind == catalog.AuditLogin:
		case spoils.MatchString(r.String()):
			spoiling = append(spoiling, r)
		default:
			harmless = append(harmless, r)
		}
	}
	return append(harmless, spoiling...)
}

func TestEveryRouteKeepsItsPolicy(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin, editor, viewer := join(t, server, "admin", "admin"), join(t, server, "editor", "editor"), join(t, server, "viewer", "viewer")
	shipper := person{key: server.Key(t, editor.email, true)}
	server.Call(t, admin.key, "POST /v3/database/create/elsewhere", nil)
	router := server.App.Handler.(*route.Router)
	made := 0
	for _, caller := range []struct {
		person
		maker person
		role  catalog.Role
	}{{viewer, editor, catalog.Viewer}, {shipper, editor, catalog.Editor}, {editor, editor, catalog.Editor}, {admin, admin, catalog.Admin}} {
		importing := caller.Visitor == nil
		var e estate
		for _, r := range walk(server) {
			if importing && r.Door != route.API {
				continue
			}
			if e.ids == nil {
				made++
				e = newEstate(t, server, caller.maker, made)
				if caller.role == catalog.Viewer {
					// The only jobs that a viewer may cancel or rerun are their own queries.
					e.ids["job to change"] = server.Call(t, viewer.key, "POST /api/queries", e.fields("")).Field(t, "job_id")
				}
			}
			page := e.visit(t, server, caller.person, r, importing)
			allowed := reaches(caller.role, r.Role) && (r.ImportKeys || !importing)
			if refused(page) == allowed || page.Status == http.StatusInternalServerError {
				t.Errorf("%s as %q: allowed is %t, but the answer is %d %.300s", r, caller.email, allowed, page.Status, alertOf(page))
			}
			if importing && strings.Contains(page.Body, classified) {
				t.Errorf("%s shows rows to an import-only key", r)
			}
			for _, link := range shownLink.FindAllStringSubmatch(page.Body, -1) {
				if !reaches(caller.role, router.Find(http.MethodGet, link[1]).Role) {
					t.Errorf("%s offers %q a link to %s, which they may not open", r, caller.email, link[1])
				}
			}
			// The editor has been through each route with a whole estate, so the admin goes on with the remains.
			if allowed && spoils.MatchString(r.String()) && caller.role != catalog.Admin {
				e = estate{}
			}
		}
	}
}

// This holds whatever the routes declare, so it catches a policy that is too open.
func TestStrangersAndViewersChangeNothing(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	editor, viewer := join(t, server, "editor", "editor"), join(t, server, "viewer", "viewer")
	stranger := person{Visitor: server.Visitor(t)}
	e := newEstate(t, server, editor, 1)
	state := func() (all string) {
		for _, list := range []string{"/v3/table/list/" + e.name, "/v3/bulk_loads", "/v3/bulk_import/list", "/api/projects", "/api/warehouses"} {
			all += server.Call(t, server.OwnerKey, "GET "+list, nil).Expect(t, 200).Body
		}
		return all
	}
	before := state()
	for _, r := range routesOf(server) {
		page := e.visit(t, server, stranger, r, false)
		if strings.Contains(page.Body, classified) || strings.Contains(page.Body, editor.email) {
			t.Errorf("%s shows a stranger what is inside", r)
		}
	}
	for _, r := range walk(server) {
		e.visit(t, server, viewer, r, false)
	}
	if after := state(); after != before {
		t.Errorf("it changed from\n%s\nto\n%s", before, after)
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
	mayName := regexp.MustCompile(`/queries/tables|workflow|projects|/api/setup|/authentications|/uploads|/keys|/settings|/wizard`)
	for _, r := range walk(server) {
		page := e.visit(t, server, outsider, r, false)
		route := r.String()
		address := e.address(route, false)
		if r.Method == http.MethodPost {
			// A form that was refused holds what the outsider typed.
			page.Body = strings.ReplaceAll(page.Body, `value="`+hiddenTable+`"`, "")
		}
		switch {
		case strings.Contains(page.Body, classified):
			t.Errorf("%s shows its rows", route)
		case strings.Contains(page.Body, hiddenTable) && !strings.Contains(address, hiddenTable):
			t.Errorf("%s names its table", route)
		case strings.HasPrefix(route, "GET") && page.Status == 200 && strings.Contains(route, ":") && !mayName.MatchString(route) && !strings.Contains(route, "/catalog"):
			t.Errorf("%s answers", route)
		case regexp.MustCompile(`:(id|job|run|name)\b`).MatchString(route) && !regexp.MustCompile(`:(database|db)\b`).MatchString(route) && regexp.MustCompile(`Database \S+`+e.name).MatchString(page.Body):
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
