package web

import (
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
)

// trustProxies decides who a request is from and how it came. Anyone can write
// X-Forwarded headers, so they count only from the proxies named.
func trustProxies(e *echo.Echo, baseURL string, proxies []*net.IPNet) {
	scheme, host, _ := strings.Cut(baseURL, "://")
	trusted := []echo.TrustOption{echo.TrustLoopback(false), echo.TrustLinkLocal(false), echo.TrustPrivateNet(false)}
	for _, proxy := range proxies {
		trusted = append(trusted, echo.TrustIPRange(proxy))
	}
	e.IPExtractor, e.SchemeExtractor = echo.ExtractIPFromXFFHeader(trusted...), echo.ExtractSchemeFromHeaders(trusted...)
	if scheme == "https" {
		// Cookies are then secure, whatever a proxy forgets to say.
		e.SchemeExtractor = func(*http.Request) string { return "https" }
	}
	peerOf := echo.ExtractIPDirect()
	e.Pre(func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			// A proxy may put Sluice's own address here, which would end up in links.
			peer := net.ParseIP(peerOf(c.Request()))
			if slices.ContainsFunc(proxies, func(proxy *net.IPNet) bool { return proxy.Contains(peer) }) {
				c.Request().Host = host
			}
			return next(c)
		}
	})
}
