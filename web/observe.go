package web

import (
	"fmt"
	"log/slog"
	"time"

	"github.com/labstack/echo/v4"

	"sluice/handlers/httpio"
	"sluice/jobs/health/monitor"
)

// observe logs and times each request. It names the route's pattern and never
// the address, whose path or query may hold a token.
func observe(monitor *monitor.Service) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			start := time.Now()
			// Deferred, since a reply that fails half way ends in a panic.
			defer func() {
				took, response := time.Since(start), c.Response()
				monitor.CountRequest(c.Path(), response.Status, took)
				ctx, actor := httpio.Caller(c)
				slog.InfoContext(ctx, "request", "method", c.Request().Method, "route", c.Path(), "status", response.Status,
					"bytes", response.Size, "ms", took.Milliseconds(), "client", c.RealIP(), "user", actor.Email)
			}()
			if err := next(c); err != nil {
				c.Error(err)
			}
			return nil
		}
	}
}

// logPanic hands the stack to the error handler, which logs what it cannot explain.
func logPanic(_ echo.Context, cause error, stack []byte) error {
	return fmt.Errorf("panic: %w\n%s", cause, stack)
}
