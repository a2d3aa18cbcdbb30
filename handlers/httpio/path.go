package httpio

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"
)

// PathText returns a part of the path, decoded.
func PathText(c echo.Context, name string) string {
	// Echo routes on the raw path only when that differs from the decoded one.
	if decoded, err := url.PathUnescape(c.Param(name)); err == nil && c.Request().URL.RawPath != "" {
		return decoded
	}
	return c.Param(name)
}

// PathID returns a numeric part of the path. Text that is no number gives 0,
// which names nothing.
func PathID(c echo.Context, name string) int64 {
	id, _ := strconv.ParseInt(strings.TrimSpace(c.Param(name)), 10, 64)
	return id
}
