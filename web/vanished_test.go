package web_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestAColumnThatVanishesAtTheSourceAlerts(t *testing.T) {
	alerts := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A short body fails the check below.
		alerts <- string(body)
	}))
	t.Cleanup(hook.Close)
	server := webtest.Start(t, web.Config{})
	server.Admin(t).Post("/settings/alerts/webhook", url.Values{"webhook.url": {hook.URL}}).Expect(t, http.StatusOK)

	path := filepath.Join(t.TempDir(), "people.csv")
	server.SaveSource(t, webtest.Source{Name: "people", Config: "in: {type: file, path_prefix: '" + path + "'}\nout: {mode: merge, merge_keys: [id]}"})
	for _, content := range []string{"id,name,city\n1,Ann,Oslo\n", "id,name\n1,Ann\n"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		server.RunSource(t, "people")
	}
	if alert := <-alerts; !strings.Contains(alert, "no longer has 1 column: city") {
		t.Errorf("the alert is %s", alert)
	}
}
