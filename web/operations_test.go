package web_test

import (
	"bytes"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"sluice/db/datadir"
	"sluice/jobs/maintenance/backup"
	"sluice/web"
	"sluice/web/webtest"
)

func getWithKey(t *testing.T, server *webtest.Server, path string) webtest.Page {
	return server.Visitor(t).Do(http.MethodGet, path, http.Header{"Authorization": {"Bearer " + server.OwnerKey}}, nil)
}

func TestHealthMetricsAndLogs(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	server := webtest.Start(t, web.Config{})
	_, token, _ := strings.Cut(server.SetupURL, "token=")
	server.Admin(t).Get("/no/such/marked-path?marked-query")
	server.Visitor(t).Get("/healthz").Expect(t, http.StatusOK, "ok")
	server.Visitor(t).Get("/metrics").Expect(t, http.StatusUnauthorized, "!sluice_")

	server.SaveCSVSource(t, "good", "", "n\n1\n2\n")
	server.SaveCSVSource(t, "bad", "", "n,m\n1,2\n\"3\n")
	server.RunSource(t, "good")
	server.RunSource(t, "bad")
	getWithKey(t, server, "/metrics").Expect(t, http.StatusOK, "!marked",
		`sluice_jobs{kind="load",status="success"} 1`, `sluice_jobs{kind="load",status="error"} 1`, `sluice_jobs{kind="load",status="running"} 0`,
		"sluice_rows_loaded_total 2\n", "sluice_sources_failing 1\n", "sluice_queue_depth 0\n", "go_memstats_sys_bytes",
		`sluice_request_duration_seconds_count{route="/healthz",code="2xx"} 1`)
	server.Stop()

	logged := webtest.Page{Path: "the log", Body: log.String()}
	logged.Expect(t, 0, "route=/metrics status=401", "job=1 kind=load status=success", `WARN msg="job ended" job=2`,
		"!marked", "!"+token, "!"+server.OwnerKey, "!"+webtest.AdminPassword)
}

func TestForwardedHeadersCountOnlyFromTrustedProxies(t *testing.T) {
	_, proxies, _ := net.ParseCIDR("10.0.0.0/24")
	server := webtest.Start(t, web.Config{TrustedProxies: []*net.IPNet{proxies}})
	server.Admin(t)
	// send hands the handler a request as if from a peer; nothing is dialled.
	send := func(method, peer, client string) *httptest.ResponseRecorder {
		form := url.Values{"email": {webtest.AdminEmail}, "password": {webtest.AdminPassword}}
		request, reply := httptest.NewRequest(method, "/login", strings.NewReader(form.Encode())), httptest.NewRecorder()
		request.RemoteAddr = peer + ":1"
		request.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "X-Forwarded-Proto": {"https"}, "X-Forwarded-For": {client}}
		server.App.Handler.ServeHTTP(reply, request)
		return reply
	}
	for peer, trusted := range map[string]bool{"10.0.0.1": true, "10.0.1.1": false, "127.0.0.2": false} {
		if cookie := send(http.MethodPost, peer, "192.0.2.1").Header().Get("Set-Cookie"); cookie == "" || strings.Contains(cookie, "Secure") != trusted {
			t.Errorf("from %s: %s", peer, cookie)
		}
		for tries := 0; send(http.MethodGet, peer, "192.0.2.1").Code != http.StatusTooManyRequests; tries++ {
			if tries == 10000 {
				t.Fatal("there is no limit")
			}
		}
		// Another client has an allowance of its own only if the header is believed.
		limited := false
		for range 50 {
			limited = limited || send(http.MethodGet, peer, "192.0.2.2").Code == http.StatusTooManyRequests
		}
		if limited == trusted {
			t.Errorf("another client behind %s is limited: %t", peer, limited)
		}
	}
}

func TestARestoreWithoutTheKeyOpensTheDataAndAsksForSecrets(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	server.SaveCSVSource(t, "orders", "@daily", "item\nteapot\n")
	server.RunSource(t, "orders")
	form := url.Values{"name": {"Local"}, "step": {"done"}, "host": {"127.0.0.1"}, "port": {"1"}, "database": {"shop"}, "user": {"me"}, "password": {"typed once"}}
	admin.Get("/authentications/new?type=postgresql")
	admin.Post("/authentications/new?type=postgresql", form).Expect(t, http.StatusOK, "Saved Local")

	admin.Post("/settings/backups", url.Values{"repeat": {"true"}, "frequency": {"custom"}, "cron": {"often"}, "keep": {"3"}}).Expect(t, http.StatusUnprocessableEntity, "five fields")
	admin.Post("/settings/backups", url.Values{"repeat": {"true"}, "frequency": {"custom"}, "cron": {"@weekly"}, "keep": {"3"}}).Expect(t, http.StatusOK, "on Sunday", "No backups yet")
	admin.Post("/settings/backups/start", nil)
	server.AwaitJob(t, 2)
	link := regexp.MustCompile(`/settings/backups/sluice-[^"]+`).FindString(admin.Get("/settings/backups").Body)
	archive := admin.Get(link).Expect(t, http.StatusOK).Body

	dir, err := datadir.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	lock, err := dir.Lock("test")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = lock.Release() }()
	result, err := backup.Restore(t.Context(), strings.NewReader(archive), backup.Target{Dir: dir, Lock: lock, Now: time.Now()})
	if err != nil || result.HasKey() || len(result.Unreadable) != 1 || result.Paused != 2 {
		t.Fatalf("restored = %+v, %v", result, err)
	}
	admin = webtest.Start(t, web.Config{Dir: dir}).Admin(t)
	admin.Get("/databases/shop/orders").Expect(t, http.StatusOK, "teapot")
	admin.Get("/settings/backups").Expect(t, http.StatusOK, "Save and Resume", "!failed")
	admin.Get("/").Expect(t, http.StatusOK, "A restore paused 2 schedules", "Resume All", "Nothing is scheduled")
	admin.Post("/schedules/resume", nil).Expect(t, http.StatusOK, "Resumed 2 schedules", "!Resume All", "!Nothing is scheduled")
	admin.Get("/settings/backups").Expect(t, http.StatusOK, "!Save and Resume")
	admin.Get("/authentications").Expect(t, http.StatusOK, "type the credentials again")
	form.Del("password")
	admin.Post("/authentications/1", form).Expect(t, http.StatusUnprocessableEntity, "type the credentials again")
	form.Set("password", "typed again")
	admin.Post("/authentications/1", form).Expect(t, http.StatusOK, "Saved Local", "!type the credentials again")
}
