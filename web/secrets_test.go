package web_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"sluice/connectors/all"
	"sluice/connectors/option"
	"sluice/web"
	"sluice/web/webtest"
)

// marked is in every secret. It looks the same after any escaping.
const marked = "MARKED0SECRET0VALUE"

// transcript gathers all that Sluice gives out.
type transcript struct {
	mu sync.Mutex
	bytes.Buffer
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Buffer.Write(text)
}

// tattler serves a file, and at any other path refuses and quotes the whole request.
func tattler(t *testing.T) (service *httptest.Server, heard *transcript) {
	heard = &transcript{}
	service = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		quote := fmt.Sprint(r.Header.Get("Authorization"), r.Header.Get("X-Shopify-Access-Token"), r.URL, string(body))
		_, _ = heard.Write([]byte(quote))
		if r.URL.Path == "/rows.csv" {
			_, _ = fmt.Fprint(w, "id,note\n1,a\n")
		} else {
			http.Error(w, quote, http.StatusForbidden)
		}
	}))
	t.Cleanup(service.Close)
	return service, heard
}

// rudeServer hangs up on every caller.
func rudeServer(t *testing.T) (host, port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	host, port, _ = net.SplitHostPort(listener.Addr().String())
	return host, port
}

func TestASecretComesBackOutNowhere(t *testing.T) {
	var said transcript
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&said, &slog.HandlerOptions{Level: slog.LevelDebug})))
	server := webtest.Start(t, web.Config{})
	server.Transcript = &said
	admin := join(t, server, "admin", "admin")
	call := func(route string, body any) webtest.Page { return server.Call(t, admin.key, route, body) }
	service, heard := tattler(t)
	host, port := rudeServer(t)

	// Every connector, with the mark in each secret that it has. All talk to servers of this test.
	ways := map[string][]option.Values{
		"batch": {{"api_key": marked}}, "s3": {{"region": "us-east-1", "access_key_id": "AKIAEXAMPLE"}},
		"shopify": {{"store_name": "store", "client_secret": "", "apikey": "", "password": ""}},
		"email":   {{"host": host, "port": port, "security": "tls", "username": "sluice", "from": "sluice@example.com"}},
		"webhook": {{"url": service.URL + "/" + marked}},
		"http": {
			{"auth_method": "bearer"}, {"auth_method": "basic"}, {"auth_method": "header", "header_name": "Authorization"},
			{"auth_method": "oauth2", "token_url": service.URL + "/token", "client_id": "sluice"},
		},
	}
	saved := 0
	for _, connector := range all.New() {
		spec := connector.Spec()
		if len(spec.Authentication.Secrets()) == 0 {
			continue
		}
		if ways[spec.Type] == nil {
			ways[spec.Type] = []option.Values{{"host": host, "port": port, "user": "reader", "database": "shop", "host_key": "SHA256:" + strings.Repeat("A", 43)}}
		}
		for _, way := range ways[spec.Type] {
			form := url.Values{"endpoint": {service.URL}, "name": {fmt.Sprint("Account ", saved)}, "step": {"done"}}
			for _, name := range spec.Authentication.Secrets().Names() {
				form.Set(name, marked)
			}
			for name, value := range way {
				form.Set(name, value)
			}
			saved++
			admin.Post("/authentications/new/check?type="+spec.Type, form)
			admin.Post("/authentications/new?type="+spec.Type, form).Expect(t, 200, "Saved Account")
			form.Set("step", "back")
			admin.Post(fmt.Sprint("/authentications/", saved), form).Expect(t, 200)
		}
	}

	// Inline, in a config that works and one that fails.
	for name, path := range map[string]string{"good": "/rows.csv", "bad": "/refused"} {
		in := object{"type": "http", "endpoint": service.URL + path, "auth_method": "bearer", "token": marked}
		source := sourceOf(name, in)
		call("POST /v3/bulk_loads", source).Expect(t, 200)
		call("PUT /v3/bulk_loads/"+name, source).Expect(t, 200)
		call("POST /v3/bulk_loads/preview", source)
		for _, route := range []string{"POST /api/loads", "POST /api/previews", "POST /api/dry-runs"} {
			server.Await(t, call(route, source).Field(t, "job_id"))
		}
		admin.Post("/jobs/"+runSource(t, server, admin.key, name).Field(t, "id")+"/again", nil)
		call("GET /v3/bulk_loads/"+name, nil).Expect(t, 200, "***")

		in = maps.Clone(in)
		in["token"] = "${secret:feed." + name + "}"
		call("PUT /api/projects/"+name+"/secrets/feed."+name, object{"value": marked}).Expect(t, 200)
		admin.Post("/workflows/projects/"+name+"/secrets", url.Values{"key": {"other"}, "value": {marked}}).Expect(t, 200)
		call("PUT /api/projects/"+name, object{"files": object{
			"daily.dig": "+load:\n  td_load>: feed.yml\n  database: shop\n  table: good\n",
			"feed.yml":  fmt.Sprintf("in:\n  type: http\n  endpoint: %s\n  auth_method: bearer\n  token: %s\n", in["endpoint"], in["token"]),
		}}).Expect(t, 200)
		server.Await(t, call("POST /api/projects/"+name+"/workflows/daily/start", nil).Field(t, "job_id"))
	}
	call("POST /api/loads", object{"database": "shop", "table": "t", "config": "in: {type: http, token: " + marked + ", auth_method: [}"}).Expect(t, 422)
	admin.Get(strings.Replace(admin.Post("/wizard", url.Values{"clone": {"1"}}).Expect(t, 200).Path, "/name", "/source", 1))

	// In result URLs, of which each export fails.
	login := "sluice:" + marked + "@" + net.JoinHostPort(host, port)
	for i, to := range []string{
		"postgresql://" + login + "/db/t", "mysql://" + login + "/db/t", "sftp://" + login + "/a.csv",
		"smtp://" + login + "?security=tls&from=a@example.com&to=b@example.com", service.URL + "/" + marked,
		"s3://AKIAEXAMPLE:" + marked + "@/bucket/a.csv?endpoint=" + service.URL,
	} {
		call(fmt.Sprint("POST /v3/result/create/out", i), object{"url": to}).Expect(t, 200)
		job := call("POST /api/queries", object{"database": "shop", "query": "SELECT 1", "result": to}).Expect(t, 200).Field(t, "job_id")
		server.Await(t, job).Expect(t, 200, `"status":"error"`)
	}

	// A warehouse takes a password only over https.
	cluster := httptest.NewTLSServer(http.NotFoundHandler())
	defer cluster.Close()
	call("POST /api/warehouses/lake", object{"yaml": fmt.Sprintf("{type: trino, url: %q, user: sluice, password: %q, catalog: iceberg, "+
		"staging_catalog: hive, staging_location: 's3://lake/staging', endpoint: %q, access_key_id: AKIAEXAMPLE, secret_access_key: %[2]q}",
		cluster.URL, marked, service.URL)}).Expect(t, 200)
	call("POST /api/warehouses/lake/test", nil)
	call("GET /api/warehouses", nil).Expect(t, 200, "***")
	admin.Get("/settings/warehouses/lake").Expect(t, 200)

	admin.Post("/settings/alerts/webhook", url.Values{"webhook.url": {service.URL + "/" + marked}}).Expect(t, 200, "alerts are on")
	admin.Post("/settings/alerts/webhook/test", nil)
	admin.Post("/settings/alerts/email", url.Values{
		"email.host": {host}, "email.port": {port}, "email.security": {"tls"}, "email.username": {"sluice"}, "email.password": {marked},
		"email.from": {"sluice@example.com"}, "email.to": {"data@example.com"},
	}).Expect(t, 200, "alerts are on")
	admin.Post("/settings/alerts/email/test", nil)

	p := startProvider(t, marked)
	admin.Post("/team/sso", p.settings()).Expect(t, 200, "Single sign-on is on")
	p.signIn(server.Visitor(t), object{"email": "new@example.com"}, nil).Expect(t, 200)
	p.signIn(server.Visitor(t), object{"email": "new@example.com"}, url.Values{"code": {"another"}}).Expect(t, 401)

	admin.Post("/settings/password", url.Values{"current": {webtest.AdminPassword}, "password": {marked}}).Expect(t, 200, "is changed")
	signIn(t, server, admin.email, marked+" mistyped").Expect(t, 401)
	server.Call(t, server.OwnerKey, "POST /api/users", object{"email": "other@example.com", "role": "viewer", "password": marked}).Expect(t, 200)
	server.Call(t, marked, "POST /v3/database/create/shop", nil).Expect(t, 401)

	pages := crawl(admin.Visitor)
	for _, route := range []string{"/v3/job/list", "/v3/result/list", "/v3/bulk_loads", "/api/projects", "/api/projects/good/secrets", "/api/audit?limit=1000", "/metrics", "/api/backup"} {
		call("GET "+route, nil).Expect(t, 200)
	}
	for job := 1; call(fmt.Sprint("GET /v3/job/show/", job), nil).Status == 200; job++ {
		server.Await(t, fmt.Sprint(job))
		call(fmt.Sprint("GET /api/jobs/", job), nil)
	}
	if pages < 40 || !strings.Contains(heard.String(), marked) {
		t.Fatalf("only %d pages were read, or the secret was never used", pages)
	}

	server.Stop()
	said.mu.Lock()
	defer said.mu.Unlock()
	search := func(where string, content []byte, secrets ...string) {
		// Basic authentication sends a secret in base64.
		for _, secret := range append(secrets, marked, base64.StdEncoding.EncodeToString([]byte(marked[:18]))) {
			if at := bytes.Index(content, []byte(secret)); at >= 0 {
				t.Errorf("%s holds a secret: %q", where, content[max(at-200, 0):at+len(secret)])
			}
		}
	}
	search("a page, a reply or the log", said.Bytes())
	err := filepath.WalkDir(string(server.Config.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		search(path, content, admin.key)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

// crawl reads every page that links lead to from the home page, and counts them.
func crawl(visitor *webtest.Visitor) int {
	link := regexp.MustCompile(`href="(/[^"?#]*)`)
	seen := map[string]bool{"/": true}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		for _, found := range link.FindAllStringSubmatch(visitor.Get(queue[0]).Body, -1) {
			if path := found[1]; !seen[path] && !strings.HasPrefix(path, "/assets/") {
				seen[path], queue = true, append(queue, path)
			}
		}
	}
	return len(seen)
}
