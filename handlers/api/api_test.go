package api_test

import (
	"net/http"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

type object = webtest.Object

// shop is a server with the table shop.orders, which job 1 loaded from the source "orders".
type shop struct {
	*testing.T
	server *webtest.Server
}

func startShop(t *testing.T) shop {
	server := webtest.Start(t, web.Config{})
	server.SaveCSVSource(t, "orders", "0 0 29 2 *", "id,buyer\n1,ana\n2,bo\n")
	server.RunSource(t, "orders")
	return shop{T: t, server: server}
}

func (s shop) call(route string, body any) webtest.Page {
	s.Helper()
	return s.server.Call(s, s.server.OwnerKey, route, body)
}

func (s shop) ok(route string, body any, texts ...string) webtest.Page {
	s.Helper()
	return s.call(route, body).Expect(s, http.StatusOK, texts...)
}

// finish calls a route that starts a job, and returns the job's id once it has succeeded.
func (s shop) finish(route string, body any) string {
	s.Helper()
	id := s.call(route, body).Field(s, "job_id")
	s.server.Await(s, id).Expect(s, http.StatusOK, `"status":"success"`)
	return id
}

func (s shop) expectRows(sql, want string) {
	s.Helper()
	id := s.finish("POST /api/queries", object{"database": "shop", "query": sql})
	if got := s.ok("GET /api/jobs/"+id+"/export", nil).Body; got != want {
		s.Errorf("%s gave %q, want %q", sql, got, want)
	}
}

func TestAnUploadIsPreviewedLoadedAndUndone(t *testing.T) {
	s := startShop(t)
	upload := s.call("POST /api/uploads?name=more.csv", []byte("id,buyer\n3,cy\n")).Field(t, "id")
	load := object{"database": "shop", "table": "orders", "in": object{"type": "upload", "uploads": upload}}

	s.ok("GET /api/previews/"+s.finish("POST /api/previews", load), nil, "cy")
	s.expectRows("SELECT count(*) n FROM orders", "n\n2\n")
	job := s.finish("POST /api/loads", load)
	s.expectRows("SELECT count(*) n FROM orders", "n\n3\n")
	s.ok("POST /api/jobs/"+job+"/undo", nil, `"table":"orders"`)
	s.expectRows("SELECT count(*) n FROM orders", "n\n2\n")
}

func TestATableIsRetypedAndRestored(t *testing.T) {
	s := startShop(t)
	s.call("POST /api/tables/shop/orders/retype", object{"column": "buyer", "type": "long"}).Expect(t, http.StatusUnprocessableEntity, "ana")
	s.ok("POST /api/tables/shop/orders/retype", object{"column": "id", "type": "string"})
	s.ok("GET /api/tables/shop/orders/columns", nil, `{"name":"id","type":"string"}`)

	s.ok("POST /v3/table/delete/shop/orders", nil)
	s.ok("POST /api/tables/shop/orders/restore", object{"as": "back"}, `"table":"back"`)
	s.expectRows("SELECT buyer FROM back ORDER BY id", "buyer\nana\nbo\n")
}

func TestEraseOnlyCountsUntilItIsConfirmed(t *testing.T) {
	s := startShop(t)
	s.ok("POST /api/tables/shop/orders/erase", object{"column": "buyer", "value": "ana"})
	s.expectRows("SELECT count(*) n FROM orders", "n\n2\n")
	s.ok("GET /api/audit", nil, "Count the rows of shop.orders that match by buyer", "!Erase")

	s.ok("POST /api/tables/shop/orders/erase", object{"column": "buyer", "value": "ana", "confirm": true})
	s.expectRows("SELECT buyer FROM orders", "buyer\nbo\n")
	s.ok("GET /api/audit", nil, "Erase rows of shop.orders by buyer", "!ana")
}

func TestAuditEntriesCarryOldAndNewValues(t *testing.T) {
	s := startShop(t)
	s.ok("POST /v3/table/update/shop/orders", object{"expire_days": 30})
	s.ok("GET /api/audit?q=expire+days+30", nil,
		`"fields":[{"setting":"expire_days","from":"0","to":"30"}]`,
		`"sentence":"Change the settings of the table shop.orders: expire days from 0 to 30"`, "!source")

	s.call("POST /v3/table/create/shop/orders/log", nil).Expect(t, http.StatusConflict)
	s.ok("GET /api/audit?limit=1", nil, "Create the table shop.orders", `"outcome":"refused"`)
}

func TestMistakesNameTheirCause(t *testing.T) {
	s := startShop(t)
	for _, test := range []struct {
		route  string
		body   any
		status int
		cause  string
	}{
		{"GET /api/jobs/99", nil, http.StatusNotFound, "99"},
		{"GET /api/jobs/1?wait_ms=soon", nil, http.StatusUnprocessableEntity, "whole number"},
		{"GET /api/audit?kind=gossip", nil, http.StatusUnprocessableEntity, "export"},
		{"GET /api/nothing", nil, http.StatusNotFound, `"error"`},
		{"POST /api/queries", []byte("{not json"), http.StatusUnprocessableEntity, "JSON"},
		{"POST /api/sources/absent/pause", nil, http.StatusNotFound, "absent"},
		{"POST /api/users", object{"email": "ana@example.com", "role": "king"}, http.StatusUnprocessableEntity, "admin, editor or viewer"},
		{"POST /api/databases/shop/access", object{"restricted": "maybe"}, http.StatusUnprocessableEntity, "true or false"},
	} {
		s.call(test.route, test.body).Expect(t, test.status, test.cause)
	}
}
