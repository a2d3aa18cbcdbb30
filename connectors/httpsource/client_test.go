package httpsource

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/option"
)

// TestConformanceOfAPublishedFile redirects to another host, as Google Sheets does.
func TestConformanceOfAPublishedFile(t *testing.T) {
	conformance.Suite{New: New, Many: 3, Setup: func(h *conformance.Harness, records int) {
		elsewhere := h.Listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if key := r.Header.Get("X-Key"); key != "" {
				h.T.Errorf("the other host got %q", key)
			}
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, "a\nb\nc\n"[:2*records])
		}))
		h.Set(option.Values{
			"endpoint":    h.Listen(http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect)) + "/pub?output=csv",
			"auth_method": "header", "header_name": "X-Key", "header_value": "s3cret", "incremental": "true",
		})
	}}.Run(t)
}

func TestAPathStaysOnItsOrigin(t *testing.T) {
	c := newClient(&connectors.Run{Options: option.Values{"endpoint": "https://api.example/v1/?v=2"}}, nil)
	for path, want := range map[string]string{
		"":                            "https://api.example/v1/?v=2",
		"/a%2Fb/c d/?q=x y":           "https://api.example/v1/a%2Fb/c%20d/?v=2&q=x%20y",
		"../../v2":                    "https://api.example/v2?v=2",
		"@other.example":              "https://api.example/v1/@other.example?v=2",
		"https://API.example:443/x":   "https://API.example:443/x",
		"//other.example/x":           "",
		"http://api.example/v1":       "",
		"https://api.example.org/v1":  "",
		"https://api.example@other/x": "",
	} {
		got, err := c.address("path", path)
		if (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q: got %v, %v", path, got, err)
		}
	}
}

func TestBasicCredentialsAreSentAndHidden(t *testing.T) {
	h := open(t, func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, "[%q]", user+" "+password)
	}, option.Values{"auth_method": "basic", "user": "sk_live", "password": "pa:ss"})
	if got := h.MustFetch().Lines.Column(t, "value"); !slices.Equal(got, []string{"sk_live pa:ss"}) {
		t.Errorf("got %q", got)
	}
	h.Inject(conformance.Between(0, math.MaxInt, conformance.Echo(http.StatusUnauthorized)))
	err := h.Test(t.Context())
	if err == nil || strings.Contains(err.Error(), basic("sk_live", "pa:ss")) || !strings.HasSuffix(err.Error(), "Check the way of signing in, and its credentials") {
		t.Errorf("got %v", err)
	}
}

// provider gives tokens that are good for two pages.
type provider struct{ issued, uses atomic.Int32 }

func (p *provider) attach(h *conformance.Harness, records int, place string) {
	tokens := h.Listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, secret, _ := r.BasicAuth()
		secret, _ = url.QueryUnescape(secret)
		if place == "body" {
			secret = r.PostFormValue("client_secret")
		}
		if secret != "s3c+ret" || r.PostFormValue("grant_type") != "client_credentials" || r.PostFormValue("scope") != "a b" {
			http.Error(w, `{"error":"invalid_client"}`, http.StatusUnauthorized)
			return
		}
		p.issued.Add(1)
		p.uses.Store(0)
		fmt.Fprint(w, `{"access_token":"t0ken","expires_in":"3600"}`)
	}))
	attach(h, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.uses.Add(1) > 2 {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		paged(records)(w, r)
	}), option.Values{
		"auth_method": "oauth2", "token": "", "token_url": tokens, "client_id": "me", "client_secret": "s3c+ret", "scope": "a b",
		"client_auth": place, "records_path": "data.items",
	})
}

func TestOAuth2(t *testing.T) {
	t.Run("conformance", conformance.Suite{New: New, Many: 3, Setup: func(h *conformance.Harness, records int) {
		new(provider).attach(h, records, "body")
	}}.Run)
	h, p := conformance.New(t, New()), new(provider)
	p.attach(h, 15, "header")
	if got := h.MustFetch().Lines; len(got) != 15 || p.issued.Load() != 5 {
		t.Errorf("got %d records with %d tokens", len(got), p.issued.Load())
	}
}

func TestRequestsArePaced(t *testing.T) {
	h := open(t, paged(9), option.Values{"records_path": "data.items", "requests_per_minute": "6", "paging": "cursor", "cursor_path": "meta.cursor"})
	h.MustFetch()
	if h.Clock.Since(conformance.Epoch).Round(time.Second) != 20*time.Second {
		t.Errorf("three pages took the waits %v", h.Waits)
	}
}
