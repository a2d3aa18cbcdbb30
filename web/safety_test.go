package web_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/labstack/echo/v4"

	"sluice/handlers/route"
	"sluice/web"
	"sluice/web/webtest"
)

var pathParameter = regexp.MustCompile(`:\w+|\*`)

// eachRoute visits every route that is not for anyone, with its parameters filled in.
func eachRoute(server *webtest.Server, visit func(method, path string, api bool)) {
	for _, r := range routesOf(server) {
		if r.Role != "" {
			visit(r.Method, pathParameter.ReplaceAllString(r.Path, "1"), r.Door == route.API)
		}
	}
}

func TestEveryRouteRefusesNobody(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.Admin(t)
	nobody := server.Visitor(t)
	eachRoute(server, func(method, path string, api bool) {
		page := nobody.Do(method, path, nil, nil)
		if sentToSignIn := !api && page.Path == "/login"; page.Status != http.StatusUnauthorized && !sentToSignIn {
			t.Errorf("%s %s answered %d", method, path, page.Status)
		}
	})
}

func TestCookiesOpenNoAPIAndWritesNeedTheToken(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	admin := server.Admin(t)
	eachRoute(server, func(method, path string, api bool) {
		want := http.StatusForbidden
		if api {
			want = http.StatusUnauthorized
		} else if method == http.MethodGet {
			return
		}
		if page := admin.Do(method, path, nil, nil); page.Status != want {
			t.Errorf("%s %s answered %d, want %d", method, path, page.Status, want)
		}
	})
}

func TestSignIn(t *testing.T) {
	server := webtest.Start(t, web.Config{})
	server.Admin(t)
	credentials := url.Values{"email": {webtest.AdminEmail}, "password": {webtest.AdminPassword}}

	forged := http.Header{"Content-Type": {echo.MIMEApplicationForm}, "Sec-Fetch-Site": {"cross-site"}}
	if page := server.Visitor(t).Do(http.MethodPost, "/login", forged, strings.NewReader(credentials.Encode())); page.Status != http.StatusForbidden {
		t.Errorf("from another site: %d", page.Status)
	}
	for next, want := range map[string]string{"/jobs": "/jobs", "//127.0.0.1:1/x": "/", `/\127.0.0.1:1`: "/", "http://127.0.0.1:1/x": "/"} {
		if page := server.Visitor(t).Post("/login?next="+url.QueryEscape(next), credentials); page.Path != want {
			t.Errorf("next=%s led to %s", next, page.Path)
		}
	}

	visitor := server.Visitor(t)
	page := visitor.Post("/login", url.Values{"email": {webtest.AdminEmail}, "password": {"not the password"}})
	if page.Status != http.StatusUnauthorized || strings.Contains(page.Body, "not the password") {
		t.Errorf("wrong password: %d", page.Status)
	}
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'self';") || strings.Contains(policy, "unsafe") {
		t.Errorf("policy = %q", policy)
	}
	visitor.Post("/login", credentials)
	visitor.Post("/logout", nil)
	if page := visitor.Get("/jobs"); page.Path != "/login" {
		t.Errorf("after signing out: %s", page.Path)
	}
}
