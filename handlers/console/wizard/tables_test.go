package wizard_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"

	"sluice/web"
)

// runTables sends the page of tables, with some fields in place of those that it shows.
func (p *person) runTables(changes url.Values) {
	p.Helper()
	form := url.Values{}
	for node := range p.document().Descendants() {
		if node.Data == "main" {
			gather(node, form)
		}
	}
	for name, values := range changes {
		form[name] = values
	}
	form.Set("go", "run")
	address, _ := url.Parse(p.page.Path)
	p.page = p.Post(address.Path, form)
}

func TestAnAPIsPathsAreTypedBeforeItsTablesAreTicked(t *testing.T) {
	p := arrive(t, web.Config{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprintf(w, `[{"id":1,"path":%q}]`, r.URL.Path) }))
	defer server.Close()
	p.Post("/authentications/new?type=http", url.Values{"step": {"done"}, "name": {"Desk"}, "endpoint": {server.URL}}).Expect(t, http.StatusOK, "Saved Desk")
	p.page = p.Post("/wizard", url.Values{"authentication": {"1"}, "many": {"true"}})
	p.runTables(nil)
	p.sees("is required")

	// Saving waits until the tables have been seen.
	paths := url.Values{"in.paths": {"/tickets\n/tickets/{id}/comments\n/users"}}
	p.runTables(paths)
	p.sees("Look them over", "3 of 3 ticked")
	p.runTables(url.Values{"in.paths": paths["in.paths"], "ticked": nil})
	p.sees("Tick at least one table", "0 of 3 ticked")
	p.runTables(url.Values{"in.paths": paths["in.paths"], "ticked": {"tickets", "tickets_comments"}})
	p.await("1")
	p.finds("http", "SELECT path FROM tickets_comments", "/tickets/1/comments")
	source, saved := p.saved("Desk")
	if *source.Cron != "@hourly" || !slices.Equal(saved.In.Tables, []string{"*"}) || !slices.Equal(saved.In.Exclude, []string{"users"}) {
		t.Errorf("saved %+v with %+v", source, saved.In.Selection)
	}
}
