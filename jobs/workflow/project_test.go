package workflow_test

import (
	"net/http"
	"testing"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/web"
)

// as returns a client for a new user with a role.
func (s *sluice) as(email string, role catalog.Role) *sluice {
	stored, err := catalog.Open(s.Context(), s.server.Config.Dir.Catalog())
	s.must(err)
	defer stored.Close()
	s.must(stored.CreateUser(s.Context(), &catalog.User{Email: email, Role: role, State: catalog.Active}))
	return &sluice{T: s.T, Client: client.New(s.server.URL, s.server.Key(s, email, false)), server: s.server}
}

func TestOnlyItsOwnerOrAnAdminChangesAProject(t *testing.T) {
	t.Parallel()
	s := start(t, web.Config{})
	owner, files := s.as("owner@example.com", catalog.Editor), texts{"w.dig": "td>:\nquery: SELECT 1\ndatabase: absent"}
	owner.push(files)
	owner.ends(owner.begin(nil, nil), catalog.Failed)
	for want, other := range map[string]*sluice{
		"belongs to someone else": s.as("editor@example.com", catalog.Editor),
		"is a viewer":             s.as("viewer@example.com", catalog.Viewer),
	} {
		for path, method := range map[string]string{
			"projects/p": http.MethodPut, "projects/P": http.MethodDelete,
			"projects/p/secrets": http.MethodGet, "projects/p/secrets/key": http.MethodPut,
			"projects/p/workflows/w/start": http.MethodPost, "projects/p/workflows/w/pause": http.MethodPost,
			"workflow_runs/1/rerun": http.MethodPost,
		} {
			s.refused(other.call(method, "/api/"+path, client.Params{"files": files, "workflow": "w", "value": "x"}), want)
		}
		other.hasTasks(1, "+w=error")
	}
	s.as("admin@example.com", catalog.Admin).push(files)
}
