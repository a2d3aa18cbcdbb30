package webtest

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

// Object is a JSON object.
type Object = map[string]any

// Call sends a request such as "GET /v3/job/list" with a key. A body is sent as
// it is if it is bytes, and otherwise as JSON.
func (s *Server) Call(t testing.TB, key, call string, body any) Page {
	t.Helper()
	content, raw := body.([]byte)
	if !raw && body != nil {
		var err error
		content, err = json.Marshal(body)
		must(t, err)
	}
	method, path, _ := strings.Cut(call, " ")
	return s.Visitor(t).Do(method, path, http.Header{"Authorization": {"TD1 " + key}}, strings.NewReader(string(content)))
}

// OwnerCaller returns a function that is Call with the owner's key, and fails the test unless the request succeeds.
func (s *Server) OwnerCaller(t testing.TB) func(call string, body any) Page {
	return func(call string, body any) Page {
		t.Helper()
		return s.Call(t, s.OwnerKey, call, body).Expect(t, http.StatusOK)
	}
}

// Await returns the API's account of a job, once it has ended.
func (s *Server) Await(t testing.TB, job string) Page {
	t.Helper()
	for {
		page := s.Call(t, s.OwnerKey, "GET /api/jobs/"+job+"?wait_ms=5000", nil)
		if status := page.Field(t, "status"); status != "queued" && status != "running" && status != "waiting" {
			return page
		}
	}
}
