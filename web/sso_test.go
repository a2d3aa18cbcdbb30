package web_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"sluice/web"
	"sluice/web/webtest"
)

// provider is an OpenID Connect provider that signs in whoever it is told to.
type provider struct {
	*httptest.Server
	secret string

	mu sync.Mutex
	// claims go over those of a good token, and answer over the parameters of a good redirect.
	claims object
	answer url.Values
	asked  url.Values
}

func startProvider(t *testing.T, secret string) *provider {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	discovery := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "key", Algorithm: oidc.ES256}}}
	mux := http.NewServeMux()
	p := &provider{Server: httptest.NewServer(mux), secret: secret}
	t.Cleanup(p.Close)
	discovery.SetIssuer(p.URL)
	mux.Handle("/", discovery)
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.asked = r.URL.Query()
		answer := url.Values{"code": {"the code"}, "state": p.asked["state"]}
		maps.Copy(answer, p.answer)
		http.Redirect(w, r, p.asked.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		defer p.mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		_, sent, _ := r.BasicAuth()
		proved := oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) == p.asked.Get("code_challenge")
		if sent != p.secret || r.FormValue("code") != "the code" || !proved {
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(object{"error": "invalid_grant", "error_description": sent + r.FormValue("client_secret")})
			return
		}
		claims := object{
			"iss": p.URL, "aud": "sluice", "sub": p.claims["email"], "exp": time.Now().Add(time.Hour).Unix(),
			"nonce": p.asked.Get("nonce"), "email_verified": true,
		}
		maps.Copy(claims, p.claims)
		encoded, _ := json.Marshal(claims)
		_ = json.NewEncoder(w).Encode(object{"access_token": "a token", "id_token": oidctest.SignIDToken(key, "key", oidc.ES256, string(encoded))})
	})
	return p
}

func (p *provider) settings() url.Values {
	return url.Values{"issuer": {p.URL}, "client_id": {"sluice"}, "client_secret": {p.secret}, "domains": {"example.com"}, "role": {"viewer"}}
}

func (p *provider) signIn(visitor *webtest.Visitor, claims object, answer url.Values) webtest.Page {
	p.mu.Lock()
	p.claims, p.answer = claims, answer
	p.mu.Unlock()
	return visitor.Get("/login/sso?next=/settings/password")
}

func TestSingleSignOn(t *testing.T) {
	server, p := webtest.Start(t, web.Config{}), startProvider(t, "the-client-secret")
	admin, settings := server.Admin(t), p.settings()
	server.Visitor(t).Get("/login").Expect(t, 200, "!single sign-on")
	settings.Set("issuer", p.URL+"/elsewhere")
	admin.Post("/team/sso", settings).Expect(t, 422, "No OpenID Connect provider answered")
	admin.Post("/team/sso", p.settings()).Expect(t, 200, "Single sign-on is on", server.URL+"/login/sso/callback")
	settings.Del("client_secret")
	admin.Post("/team/sso", settings).Expect(t, 422, "Must be typed again")
	server.Visitor(t).Get("/login?next=/jobs").Expect(t, 200, "Use Single Sign-On", "/login/sso?next=%2Fjobs")

	const email = "new@Example.com"
	for want, claims := range map[string]object{
		"not in a domain":       {"email": "new@example.com.test"},
		"has not verified":      {"email": email, "email_verified": false},
		"for another sign-in":   {"email": email, "nonce": "an earlier one"},
		"expected audience":     {"email": email, "aud": "another client"},
		"token is expired":      {"email": email, "exp": 1},
		"by a different provid": {"email": email, "iss": p.URL + "/other"},
	} {
		p.signIn(server.Visitor(t), claims, nil).Expect(t, 401, want)
	}
	for want, answer := range map[string]url.Values{
		"not begun in this browser": {"state": {"another"}}, "(access_denied)": {"error": {"access_denied"}}, "status 400": {"code": {"another"}},
	} {
		p.signIn(server.Visitor(t), object{"email": email}, answer).Expect(t, 401, want)
	}
	server.Visitor(t).Get("/login/sso/callback?code=the+code&state=").Expect(t, 401, "not begun in this browser")
	admin.Get("/team").Expect(t, 200, "!new@")

	newcomer := server.Visitor(t)
	p.signIn(newcomer, object{"email": email}, nil).Expect(t, 200, "Sluice has no password of yours")
	newcomer.Get("/catalog").Expect(t, 403, "is a viewer")
	p.signIn(server.Visitor(t), object{"email": email, "sub": "a successor"}, nil).Expect(t, 401, "another account of the provider")
	for _, verb := range []string{"disable", "remove"} {
		admin.Post("/team/people/"+verb, about(email))
		p.signIn(server.Visitor(t), object{"email": email}, nil).Expect(t, 403, "not in use")
	}

	link := capture(t, admin.Post("/team", about(email, "role", "admin")).Body, `(/join\?token=\w+)`)
	p.signIn(newcomer, object{"email": email, "sub": "a successor"}, nil).Expect(t, 200)
	server.Visitor(t).Get(link).Expect(t, 403)
	newcomer.Post("/team/sso/off", nil).Expect(t, 200, "You have no password")
	admin.Post("/team/sso/off", nil).Expect(t, 200, "Single sign-on is off")
	server.Visitor(t).Get("/login/sso").Expect(t, 404, "not set up")
}
