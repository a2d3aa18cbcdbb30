package api_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"sluice/handlers/route"
	"sluice/web"
	"sluice/web/webtest"
)

func TestOpenAPIDescribesEveryRouteAndNoOther(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	text := server.Call(t, server.OwnerKey, "GET /api/openapi.yaml", nil).Expect(t, http.StatusOK).Body
	var description struct {
		Paths      map[string]map[string]any
		Components map[string]map[string]any
	}
	if err := yaml.Unmarshal([]byte(text), &description); err != nil {
		t.Fatal(err)
	}
	described := map[string]bool{}
	for path, item := range description.Paths {
		delete(item, "parameters")
		for method := range item {
			described[strings.ToUpper(method)+" /api"+strings.NewReplacer("{", ":", "}", "").Replace(path)] = true
		}
	}
	for _, route := range server.App.Handler.(*route.Router).Routes() {
		call := route.Method + " " + route.Path
		if strings.HasPrefix(route.Path, "/api/") && !described[call] {
			t.Errorf("handlers/api/openapi.yaml lacks %s", call)
		}
		delete(described, call)
	}
	for call := range described {
		t.Errorf("%s is described but not served", call)
	}
	for _, ref := range regexp.MustCompile(`#/components/(\w+)/(\w+)`).FindAllStringSubmatch(text, -1) {
		if description.Components[ref[1]][ref[2]] == nil {
			t.Errorf("%s leads nowhere", ref[0])
		}
	}
}
