package httpio

import (
	"errors"
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
)

// StatusOf returns the status that answers an error.
func StatusOf(err error) int {
	if status, known := statuses[fault.KindOf(err)]; known {
		return status
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		return refusal.Code
	}
	return http.StatusInternalServerError
}
