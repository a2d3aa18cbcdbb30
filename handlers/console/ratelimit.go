package console

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
)

// What one address may ask of the pages that need no account.
const (
	openRequestsPerSecond = 5
	openRequestsAtOnce    = 100
)

// limitStrangers is for the pages on which a stranger can cause a write or a password's hashing.
// All else is unlimited: members' work is bounded by the queue, and a wrong key or session costs one read.
func limitStrangers() echo.MiddlewareFunc {
	return middleware.RateLimiterWithConfig(middleware.RateLimiterConfig{
		Store: middleware.NewRateLimiterMemoryStoreWithConfig(middleware.RateLimiterMemoryStoreConfig{Rate: openRequestsPerSecond, Burst: openRequestsAtOnce}),
		DenyHandler: func(c echo.Context, _ string, _ error) error {
			c.Response().Header().Set(echo.HeaderRetryAfter, "1")
			return echo.NewHTTPError(http.StatusTooManyRequests,
				fmt.Sprintf("your address sent more than %d requests a second to the sign-in pages; wait a moment", openRequestsPerSecond))
		},
	})
}
