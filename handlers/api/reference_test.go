package api_test

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"sluice/handlers/route"
	"sluice/web"
	"sluice/web/webtest"
	"sluice/web/webtest/manual"
)

const referenceStart = `# Routes

These are the routes that programs call. [Call the API](../tasks/api.md) explains keys, parameters and errors. The role is the
lowest that a route answers. A route for a restricted database answers only its members and admins.
`

func TestReferenceOfRoutes(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	text := server.Call(t, server.OwnerKey, "GET /api/openapi.yaml", nil).Expect(t, http.StatusOK).Body
	var description struct {
		Paths map[string]map[string]yaml.Node
	}
	if err := yaml.Unmarshal([]byte(text), &description); err != nil {
		t.Fatal(err)
	}
	page := referenceStart + manual.Heading("Route", "Role", "Purpose")
	for _, r := range server.App.Handler.(*route.Router).Routes() {
		if r.Door != route.API {
			continue
		}
		path := regexp.MustCompile(`:(\w+)`).ReplaceAllString(r.Path, "{$1}")
		var operation struct{ Summary string }
		node := description.Paths[strings.TrimPrefix(path, "/api")][strings.ToLower(r.Method)]
		if err := node.Decode(&operation); err != nil {
			t.Fatal(err)
		}
		role := cmp.Or(string(r.Role), "anyone")
		if r.ImportKeys {
			role += ", or an import-only key"
		}
		page += manual.Row(manual.Code(r.Method+" "+path), role, cmp.Or(operation.Summary, r.Action.Sentence))
	}
	manual.ExpectGenerated(t, "reference/routes.md", "handlers/api", page)
}
