package webtest

import (
	"encoding/json"
	"html"
	"net/http"
	"strings"
	"testing"
)

// Expect fails the test unless the page has a status and holds each text. One
// that starts with ! must be absent.
func (p Page) Expect(t testing.TB, status int, texts ...string) Page {
	t.Helper()
	body := html.UnescapeString(p.Body)
	if _, main, found := strings.Cut(body, "<main"); found {
		body = main
	}
	if p.Status != status {
		t.Fatalf("%s answered %d, want %d:\n%s", p.Path, p.Status, status, body)
	}
	for _, text := range texts {
		if text, absent := strings.CutPrefix(text, "!"); strings.Contains(body, text) == absent {
			t.Fatalf("%s holds %q: %t\n%s", p.Path, text, absent, body)
		}
	}
	return p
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
