package webtest

import (
	"fmt"
	"net/http"
	"net/url"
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
	name := fmt.Sprint("test ", s.keys.Add(1))
	return s.Call(t, s.OwnerKey, "POST /api/keys", Object{"name": name, "user": email, "import_only": importOnly}).Field(t, "key")
}
