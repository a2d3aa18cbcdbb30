package webtest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// Member adds a user with the admin's password, and signs them in.
func (s *Server) Member(t testing.TB, email, role string) *Visitor {
	t.Helper()
	s.Call(t, s.OwnerKey, "POST /api/users", Object{"email": email, "role": role, "password": AdminPassword}).Expect(t, http.StatusOK)
	v := s.Visitor(t)
	v.Post("/login", url.Values{"email": {email}, "password": {AdminPassword}}).Expect(t, http.StatusOK)
	return v
}

// Key makes an API key that acts as a user.
func (s *Server) Key(t testing.TB, email string, importOnly bool) string {
	t.Helper()
	return s.Call(t, s.OwnerKey, "POST /api/keys", Object{"name": "test", "user": email, "import_only": importOnly}).Field(t, "key")
}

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

// Field returns the text or number under a key of a reply that succeeded.
func (p Page) Field(t testing.TB, key string) string {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(p.Expect(t, http.StatusOK).Body), &fields); err != nil || fields[key] == nil {
		t.Fatalf("%s has no %s: %s", p.Path, key, p.Body)
	}
	return strings.Trim(string(fields[key]), `"`)
}

// Await returns the API's account of a job, once it has ended.
func (s *Server) Await(t testing.TB, job string) Page {
	t.Helper()
	for {
		page := s.Call(t, s.OwnerKey, "GET /api/jobs/"+job+"?wait_ms=5000&after=1000000000", nil)
		if status := page.Field(t, "status"); status != "queued" && status != "running" && status != "waiting" {
			return page
		}
	}
}
