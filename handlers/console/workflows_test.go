package console_test

import (
	"net/url"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestRunsArePagedAlsoBesideARefusedForm(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	files := webtest.Object{"files": webtest.Object{"daily.dig": "+greet:\n  echo>: hello\n"}}
	server.Call(t, server.OwnerKey, "PUT /api/projects/shop", files).Expect(t, 200)
	for range 21 {
		server.Await(t, server.Call(t, server.OwnerKey, "POST /api/projects/shop/workflows/daily/start", nil).Field(t, "job_id"))
	}
	admin.Get("/workflows").Expect(t, 200, `id="run-2"`, `!id="run-1"`, `href="/workflows?after=2"`)
	admin.Get("/workflows?after=2").Expect(t, 200, `id="run-1"`, `!id="run-2"`, "21–21")
	admin.Post("/workflows/projects/shop/secrets", url.Values{"key": {"no good"}, "value": {"x"}}).
		Expect(t, 422, `value="no good"`, `href="/workflows/projects/shop?after=2"`)
}
