package remote

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpproxy"
	"golang.org/x/net/publicsuffix"

	"sluice/db/fault"
)

// lookupTimeout is short, since a network with a proxy may never answer for an outside name.
const lookupTimeout = 5 * time.Second

// Proxy holds the admin's outbound proxy, which may change while Sluice runs. A nil or zero Proxy connects directly.
type Proxy struct {
	config atomic.Pointer[httpproxy.Config]
	// lookUp, if set, replaces the system's resolver.
	lookUp func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Set takes effect for the clients made after it. A nil address turns the proxy
// off. Each exception is a host, which stands for its subdomains too.
func (p *Proxy) Set(address *url.URL, exceptions []string) {
	if address == nil {
		p.config.Store(nil)
		return
	}
	p.config.Store(&httpproxy.Config{HTTPProxy: address.String(), HTTPSProxy: address.String(), NoProxy: strings.Join(exceptions, ",")})
}

// HTTPClient is NewHTTPClient, with requests to the internet going through the proxy. The dialer's rules hold either way.
func (p *Proxy) HTTPClient(dialer Dialer) *http.Client {
	client := NewHTTPClient(dialer.DialContext)
	if p == nil {
		return client
	}
	config := p.config.Load()
	if config == nil {
		return client
	}
	choose := config.ProxyFunc()
	// This transport dials nothing but the proxy, whose address an admin set.
	proxied := newTransport(Dialer{AllowPrivate: true}.DialContext)
	proxied.Proxy = func(request *http.Request) (*url.URL, error) { return choose(request.URL) }
	proxied.OnProxyConnectResponse = explainRefusal
	client.Transport = &proxyTransport{
		direct: watchedTransport{newTransport(dialer.DialContext)}, proxied: watchedTransport{proxied},
		usesProxy: func(request *http.Request) (bool, error) {
			address, err := choose(request.URL)
			if address == nil {
				return false, err
			}
			return p.isOutside(request.Context(), dialer, request.URL)
		},
	}
	return client
}

// isOutside reports whether an address is one to hand to the proxy. The rest are dialled directly, and so judged by the dialer.
func (p *Proxy) isOutside(ctx context.Context, dialer Dialer, address *url.URL) (bool, error) {
	// The proxy resolves the name again, and may get another answer. With https, the
	// certificate then proves that it reached the named host. Plain http has no such proof.
	if address.Scheme != "https" && !dialer.AllowPrivate {
		return false, nil
	}
	lookUp := p.lookUp
	if lookUp == nil {
		lookUp = net.DefaultResolver.LookupNetIP
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	resolved, err := lookUp(ctx, "ip", address.Hostname())
	if err != nil {
		// Many offices resolve only their own names.
		return isPublicName(address.Hostname()), nil
	}
	outside := true
	for _, ip := range resolved {
		target := netip.AddrPortFrom(ip, 0).String()
		if err := dialer.check(target); err != nil {
			return false, err
		}
		if (Dialer{}).check(target) != nil {
			outside = false
		}
	}
	return outside, nil
}

// isPublicName rules out what only a proxy might resolve, such as wiki, db.internal or an IP address in hexadecimal.
func isPublicName(host string) bool {
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(host), "."), ".")
	_, public := publicsuffix.PublicSuffix("a." + labels[len(labels)-1])
	return public && len(labels) > 1
}

func explainRefusal(_ context.Context, _ *url.URL, connect *http.Request, response *http.Response) error {
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		return nil
	case status == http.StatusProxyAuthRequired:
		return fault.New(fault.Forbidden, "the outbound proxy wants a user name and password that it accepts; an admin sets them")
	case status >= http.StatusInternalServerError:
		return fault.New(fault.Temporary, "the outbound proxy could not reach %s (status %d)", connect.Host, status)
	default:
		return fault.New(fault.Forbidden, "the outbound proxy refused to connect to %s (status %d)", connect.Host, status)
	}
}

type proxyTransport struct {
	direct, proxied watchedTransport
	usesProxy       func(*http.Request) (bool, error)
}

func (t *proxyTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	usesProxy, err := t.usesProxy(request)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // A RoundTripper must, even when it fails.
		}
		return nil, err
	}
	if usesProxy {
		return t.proxied.RoundTrip(request)
	}
	return t.direct.RoundTrip(request)
}

func (t *proxyTransport) CloseIdleConnections() {
	t.direct.CloseIdleConnections()
	t.proxied.CloseIdleConnections()
}
