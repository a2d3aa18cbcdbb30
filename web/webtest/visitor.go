package webtest

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"sluice/views/kit"
)

// The account that Admin makes.
const (
	AdminEmail    = "admin@example.com"
	AdminPassword = "correct horse"
)

// Visitor uses the console as a browser without scripts would.
type Visitor struct {
	t      testing.TB
	base   string
	client *http.Client
	csrf   string
	// transcript may be nil.
	transcript io.Writer
}

// Page is where a request ended, after any redirects.
type Page struct {
	Status int
	Path   string
	Header http.Header
	Body   string
}

// Visitor returns someone who is not signed in.
func (s *Server) Visitor(t testing.TB) *Visitor {
	jar, err := cookiejar.New(nil)
	must(t, err)
	return &Visitor{t: t, base: s.URL, client: &http.Client{Jar: jar}, transcript: s.Transcript}
}

// Admin signs in, after setting Sluice up if nobody has.
func (s *Server) Admin(t testing.TB) *Visitor {
	t.Helper()
	v, path := s.Visitor(t), "/login"
	if s.SetupURL != "" {
		path, s.SetupURL = strings.TrimPrefix(s.SetupURL, s.URL), ""
	}
	if page := v.Post(path, url.Values{"email": {AdminEmail}, "password": {AdminPassword}}); page.Path != "/" {
		t.Fatalf("signing in led to %s (%d)", page.Path, page.Status)
	}
	return v
}

// Cookies returns those that the visitor holds.
func (v *Visitor) Cookies() []*http.Cookie {
	base, err := url.Parse(v.base)
	must(v.t, err)
	return v.client.Jar.Cookies(base)
}

func (v *Visitor) Get(path string) Page {
	v.t.Helper()
	return v.Do(http.MethodGet, path, nil, nil)
}

// Post submits a form with the CSRF token of the last page.
func (v *Visitor) Post(path string, form url.Values) Page {
	v.t.Helper()
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	header.Set(kit.CSRFHeader, v.csrf)
	return v.Do(http.MethodPost, path, header, strings.NewReader(form.Encode()))
}

// Upload sends a file as the drop zone does.
func (v *Visitor) Upload(path, content string) Page {
	v.t.Helper()
	header := http.Header{}
	header.Set(kit.CSRFHeader, v.csrf)
	return v.Do(http.MethodPost, path, header, strings.NewReader(content))
}

var csrfMeta = regexp.MustCompile(`<meta name="csrf"[^>]* content="(\w+)"`)

// Do sends a request with only the visitor's cookies added.
func (v *Visitor) Do(method, path string, header http.Header, body io.Reader) Page {
	v.t.Helper()
	request, err := http.NewRequestWithContext(v.t.Context(), method, v.base+path, body)
	must(v.t, err)
	maps.Copy(request.Header, header)
	response, err := v.client.Do(request)
	must(v.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(v.t, err)
	if v.transcript != nil {
		_, _ = fmt.Fprintf(v.transcript, "%s %v\n%s\n", path, response.Header, content)
	}
	if token := csrfMeta.FindSubmatch(content); token != nil {
		v.csrf = string(token[1])
	}
	return Page{Status: response.StatusCode, Path: response.Request.URL.Path, Header: response.Header, Body: string(content)}
}
