package web

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
)

// What one address may ask of the pages that need no account.
const (
	openRequestsPerSecond = 5
	openRequestsAtOnce    = 100
)

// openPages start the routes on which a stranger can cause a write or a password's hashing.
var openPages = []string{"/login", "/setup", "/join"}

// limitOpenPages leaves all else unlimited: members' work is bounded by the
// queue, and a wrong key or session costs one read.
func limitOpenPages() echo.MiddlewareFunc {
	return middleware.RateLimiterWithConfig(middleware.RateLimiterConfig{
		Skipper: func(c echo.Context) bool {
			return !slices.ContainsFunc(openPages, func(start string) bool { return strings.HasPrefix(c.Path(), start) })
		},
		Store: middleware.NewRateLimiterMemoryStoreWithConfig(middleware.RateLimiterMemoryStoreConfig{Rate: openRequestsPerSecond, Burst: openRequestsAtOnce}),
		DenyHandler: func(c echo.Context, _ string, _ error) error {
			c.Response().Header().Set(echo.HeaderRetryAfter, "1")
			return echo.NewHTTPError(http.StatusTooManyRequests,
				fmt.Sprintf("your address sent more than %d requests a second to the sign-in pages; wait a moment", openRequestsPerSecond))
		},
	})
}
