package httpsource

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// routes answers each address with its body, and any other with 404.
func routes(bodies map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, found := bodies[strings.TrimPrefix(r.RequestURI, "/v1")]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, body)
	}
}

var helpdesk = routes(map[string]string{
	"/tickets":                              `{"tickets":[{"id":1},{"id":"a/b ?"},{"id":1},{"id":null}],"next":"?more"}`,
	"/tickets?more":                         `{"tickets":[{"id":404},{"id":9100000000000000001}],"next":null}`,
	"/tickets/1/comments":                   `{"comments":[{"id":1}],"next":"?more"}`,
	"/tickets/1/comments?more":              `{"comments":[{"id":2}],"next":null}`,
	"/tickets/a%2Fb%20%3F/comments":         `{"comments":[{"id":1}]}`,
	"/tickets/9100000000000000001/comments": `{"comments":[]}`,
	"/tickets/1/comments/2/likes":           `[{ }, 7]`,
	"/notes?ticket=1":                       `[{"tickets_id":"1"}]`,
	"/tickets/1/clashes":                    `[{"tickets_id":2}]`,
	"/dots":                                 `[{"id":".."}]`,
})

func TestAChildPathIsReadForEachParent(t *testing.T) {
	for _, test := range []struct {
		options option.Values
		want    []string
	}{
		{
			option.Values{"path": "/tickets/{id}/comments", "key": "id"},
			[]string{`{"id":1,"tickets_id":1}`, `{"id":2,"tickets_id":1}`, `{"id":1,"tickets_id":"a/b ?"}`},
		},
		{
			option.Values{"path": "/tickets/{id}/comments/{id}/likes"},
			[]string{`{"tickets_id":1,"comments_id":2}`, `{"value":7,"tickets_id":1,"comments_id":2}`},
		},
		{option.Values{"path": "/notes?ticket={id}", "parent_path": "/tickets"}, []string{`{"tickets_id":"1"}`}},
	} {
		h := open(t, helpdesk, test.options.With(option.Values{"next_path": "next"}))
		if got := h.MustFetch().Lines; !slices.Equal(got, test.want) {
			t.Errorf("%v: got %q", test.options, got)
		}
	}
}

func TestAWrongChildPathNeverPassesForNoChildren(t *testing.T) {
	for path, want := range map[string]string{
		"/tickets/{id}/coments": "404", "/tickets/{number}/comments": "no record of /tickets", "/tickts/{id}/comments": "404",
		"/tickets/{id}/clashes": "has another value", "/dots/{id}/comments": "would lead to another path",
	} {
		_, err := open(t, helpdesk, option.Values{"path": path, "next_path": "next"}).Fetch(t.Context())
		if fault.KindOf(err) == fault.Internal || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", path, err, want)
		}
	}
}

func TestConformanceOfChildrenWithoutPages(t *testing.T) {
	conformance.Suite{New: New, Many: 4, Setup: func(h *conformance.Harness, records int) {
		attach(h, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/notes") {
				fmt.Fprint(w, `[{"id":1}]`)
				return
			}
			paged(records)(w, r)
		}), option.Values{
			"path": "items/{id}/notes", "parent_records_path": "data.items", "key": "id", "paging": "offset", "children_unpaged": "true",
		})
	}}.Run(t)
}

func TestEachPathIsATable(t *testing.T) {
	h := open(t, helpdesk, option.Values{"paths": "/tickets\n/tickets/{id}/comments\nnoted = /notes?ticket=1", "next_path": "next"})
	delete(h.Options, "path")
	delete(h.Options, "content")
	describe := func() (got []string) {
		listing, err := h.ListTables(t.Context())
		if err != nil {
			return []string{err.Error()}
		}
		for _, table := range listing.Tables {
			line := fmt.Sprint(table.Name, " ", table.Method, " ", table.Key)
			if table.Key == nil {
				line += fmt.Sprint(" ", len(h.ForTable(table).MustFetch().Lines))
			}
			got = append(got, line)
		}
		return got
	}
	for _, test := range []struct {
		options option.Values
		want    []string
	}{
		{nil, []string{"tickets whole [] 6", "tickets_comments whole [] 3", "noted whole [] 1"}},
		{
			option.Values{"incremental": "true", "time_field": "at", "key": "id"},
			[]string{"tickets changes [id]", "tickets_comments changes [tickets_id id]", "noted changes [id]"},
		},
		{option.Values{"paths": "/users.json\n/users?all"}, []string{"paths: two paths would be the table users; write another_name = /users?all"}},
	} {
		h.Set(test.options)
		if got := describe(); !slices.Equal(got, test.want) {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}
