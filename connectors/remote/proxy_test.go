package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"sluice/db/fault"
)

// officeDNS stands in for the resolver, so that no test asks a real one.
func officeDNS(_ context.Context, _, host string) ([]netip.Addr, error) {
	answers := map[string][]string{
		"public.example.com": {"203.0.113.7"}, "wiki.example.com": {"10.0.0.7"},
		"mixed.example.com": {"203.0.113.7", "10.0.0.7"}, "reserved.example.com": {"169.254.0.7"},
	}
	var found []netip.Addr
	for _, answer := range answers[host] {
		found = append(found, netip.MustParseAddr(answer))
	}
	if found == nil {
		return nil, errors.New("no such host")
	}
	return found, nil
}

func TestTheAddressRulesHoldBehindAProxy(t *testing.T) {
	const proxied, direct, refused = "proxied", "direct", "refused"
	proxy := &Proxy{lookUp: officeDNS}
	for _, test := range []struct{ address, forEditors, forAdmins string }{
		{"https://public.example.com", proxied, proxied},
		{"https://unresolved.example.com", proxied, proxied},
		{"https://shop.myshopify.com", proxied, proxied},
		{"http://public.example.com", direct, proxied},
		{"https://wiki.example.com", refused, direct},
		{"https://mixed.example.com", refused, direct},
		{"https://reserved.example.com", refused, refused},
		{"https://wiki", direct, direct},
		{"https://db.internal", direct, direct},
		{"https://0x0a.7", direct, direct},
	} {
		address, _ := url.Parse(test.address)
		for dialer, want := range map[Dialer]string{{}: test.forEditors, {AllowPrivate: true}: test.forAdmins} {
			outside, err := proxy.isOutside(t.Context(), dialer, address)
			got := direct
			if err != nil {
				got = refused
			} else if outside {
				got = proxied
			}
			if got != want {
				t.Errorf("%s with %+v is %s, want %s", test.address, dialer, got, want)
			}
		}
	}
}

// startProxy tunnels every request that has its password to one server on loopback, whatever host was asked for.
func startProxy(t *testing.T, service *httptest.Server) *url.URL {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Authorization", r.Header.Get("Proxy-Authorization"))
		if _, password, _ := r.BasicAuth(); password != "right" || r.Host != "example.com:443" {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		upstream, err := new(net.Dialer).DialContext(t.Context(), "tcp", service.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer upstream.Close()
		client, _, _ := http.NewResponseController(w).Hijack()
		defer client.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	t.Cleanup(server.Close)
	address, _ := url.Parse(server.URL)
	return address
}

func TestRequestsGoThroughTheProxy(t *testing.T) {
	service := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "rows") }))
	t.Cleanup(service.Close)
	address := startProxy(t, service)
	proxy := &Proxy{lookUp: officeDNS}
	get := func(password string) (string, error) {
		address.User = url.UserPassword("sluice", password)
		proxy.Set(address, []string{"example.org"})
		client := proxy.HTTPClient(Dialer{})
		defer client.CloseIdleConnections()
		transport := client.Transport.(*proxyTransport)
		transport.proxied.TLSClientConfig = service.Client().Transport.(*http.Transport).TLSClientConfig
		transport.direct.DialContext = func(context.Context, string, string) (net.Conn, error) {
			return nil, errors.New("went around the proxy")
		}

		excepted := httptest.NewRequest(http.MethodGet, "https://files.example.org", nil)
		if uses, _ := transport.usesProxy(excepted); uses {
			t.Error("an exception goes through the proxy")
		}
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://example.com", nil)
		response, err := client.Do(request)
		if err != nil {
			return "", Unreachable("the shop", err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	if body, err := get("right"); body != "rows" {
		t.Errorf("got %q, %v", body, err)
	}
	_, err := get("mistyped")
	if fault.KindOf(err) != fault.Forbidden || !strings.Contains(err.Error(), "proxy wants a user name") || strings.Contains(err.Error(), "mistyped") {
		t.Errorf("got %v", err)
	}
}
