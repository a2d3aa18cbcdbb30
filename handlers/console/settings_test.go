package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"sync/atomic"
	"testing"

	"sluice/web"
	"sluice/web/webtest"
)

func TestAKeyIsShownOnceAndWorksUntilRevoked(t *testing.T) {
	admin := webtest.Start(t, web.Config{}).Admin(t)
	admin.Post("/settings", url.Values{"name": {" "}}).Expect(t, 422, "No API keys yet", "!Copy your new key")
	created := admin.Post("/settings", url.Values{"name": {"Nightly script"}}).Expect(t, 200, "Copy your new key", "Never")
	key := regexp.MustCompile(`1/[0-9a-f]{40}`).FindString(created.Body)
	use := func() webtest.Page {
		return admin.Do(http.MethodGet, "/v3/database/list", http.Header{"Authorization": {"TD1 " + key}}, nil)
	}

	use().Expect(t, 200)
	created.Expect(t, 200, " -k "+key+" db:list")
	admin.Post("/settings", url.Values{"name": {"nightly SCRIPT"}}).Expect(t, 422, "taken by another key")
	admin.Get("/settings").Expect(t, 200, "Nightly script", "!Never", "!"+key)
	admin.Post("/settings/keys/1/revoke", nil).Expect(t, 200, "No API keys yet")
	use().Expect(t, 401)
}

func TestAWebhookIsSavedTestedAndNeverShown(t *testing.T) {
	var received atomic.Int64
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if received.Add(1) > 1 {
			w.WriteHeader(http.StatusGone)
		}
	}))
	t.Cleanup(hook.Close)
	admin := webtest.Start(t, web.Config{}).Admin(t)
	const path, hidden = "/settings/alerts/webhook", "!planted-token"

	admin.Post(path, url.Values{"webhook.url": {"planted-token"}}).Expect(t, 422, `aria-invalid="true"`, "!Turn Off", hidden)
	admin.Post(path, url.Values{"webhook.url": {hook.URL + "/planted-token"}}).Expect(t, 200, "Turn Off", hidden)
	admin.Post(path, url.Values{"webhook.url": {""}}).Expect(t, 200, "alerts are on")
	admin.Post(path, url.Values{"test": {"true"}}).Expect(t, 200, "The test message was sent", "Last sent <time", hidden)
	admin.Post(path, url.Values{"test": {"true"}}).Expect(t, 200, "410", hidden)
	admin.Post(path+"/remove", nil).Expect(t, 200, "!Turn Off")
	admin.Post("/settings/alerts/pigeon", nil).Expect(t, 404)
}

func TestRetentionTakesOnlyDays(t *testing.T) {
	admin := webtest.Start(t, web.Config{}).Admin(t)
	admin.Post("/settings/retention", url.Values{"retention_days": {"a week"}}).Expect(t, 422, "number of days", `value="a week"`)
	admin.Get("/settings/retention").Expect(t, 200, `value="30"`)
	admin.Post("/settings/retention", url.Values{"retention_days": {"7"}}).Expect(t, 200, "kept for 7 days", `value="7"`)
}

func TestTheProxysPasswordIsNeverShown(t *testing.T) {
	admin := webtest.Start(t, web.Config{}).Admin(t)
	form := url.Values{"url": {"127.0.0.1:3128"}, "username": {"sluice"}, "password": {"planted"}}
	admin.Post("/settings/proxy", form).Expect(t, 422, "start with http://", "!planted")
	form.Set("url", "http://127.0.0.1:3128")
	admin.Post("/settings/proxy", form).Expect(t, 200, "The proxy is on", "!planted")
	admin.Get("/team/audit").Expect(t, 200, "Save the outbound proxy: url http://127.0.0.1:3128", "!planted")
	admin.Post("/settings/proxy/off", nil).Expect(t, 200, "connects directly", "!Turn Off")
}

func TestTheUndoPeriodIsSetBesideRetention(t *testing.T) {
	admin := webtest.Start(t, web.Config{}).Admin(t)
	admin.Post("/settings/retention/undo", url.Values{"undo_days": {"ever"}}).Expect(t, 422, "from 0 to 365", `value="ever"`, `value="30"`)
	admin.Post("/settings/retention/undo", url.Values{"undo_days": {"12"}}).Expect(t, 200, "undone for 12 days", `value="12"`)
}
