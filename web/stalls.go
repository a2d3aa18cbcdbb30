package web

import (
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"
)

const (
	// longestStall is how long a client may take no part of a reply.
	longestStall = time.Minute
	// writeBytes is small enough for a slow line to carry within longestStall.
	writeBytes = 64 << 10
)

// dropStalledClients ends a reply that its client has stopped reading, which frees the
// snapshot or file behind it. A reply that keeps moving may take any time.
func dropStalledClients(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Response().Writer = stallWriter{c.Response().Writer}
		return next(c)
	}
}

type stallWriter struct{ http.ResponseWriter }

func (w stallWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w stallWriter) Write(data []byte) (written int, err error) {
	connection := http.NewResponseController(w.ResponseWriter)
	for part := range slices.Chunk(data, writeBytes) {
		// This fails only without a connection, where nothing can stall.
		_ = connection.SetWriteDeadline(time.Now().Add(longestStall))
		n, err := w.ResponseWriter.Write(part)
		written += n
		if err != nil {
			return written, err
		}
	}
	// The handler may now work for long, and the server flushes after it.
	_ = connection.SetWriteDeadline(time.Time{})
	return written, nil
}
