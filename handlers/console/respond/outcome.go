package respond

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/handlers/wire"
)

// Outcome is for a page that shows its own failure. It returns the status for
// err, and if there is one, words it in failure.
func Outcome(c echo.Context, err error, failure *string) (status int) {
	if err == nil {
		return http.StatusOK
	}
	status, *failure = wire.Explain(c, err)
	return status
}
