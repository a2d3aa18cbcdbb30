package httpio

import (
	"io"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
)

// Body returns the reply's body, and a function that fails a write which is waiting for the client.
func Body(c echo.Context) (out io.Writer, cutOff func()) {
	connection := http.NewResponseController(c.Response())
	return c.Response(), func() {
		// This fails only without a connection, where no write can wait.
		_ = connection.SetWriteDeadline(time.Now())
	}
}
