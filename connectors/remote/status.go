package remote

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"sluice/db/fault"
)

const maxErrorBytes = 64 << 10

// StatusError is a response that was not a success.
type StatusError struct {
	Status int
	Header http.Header
	// Message is what the service said, shortened and without secrets.
	Message string
	// Code is the service's own name for the error, if the client has a way to find it.
	Code string
	// Redirected says that the answer came from a link that the service gave.
	Redirected bool
	// MovedTo is the host named by a redirect that was not followed.
	MovedTo string
}

func (e *StatusError) Cause() fault.Cause { return fault.NewCause(e.Status, e.Code) }

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("%d %s", e.Status, http.StatusText(e.Status)))
	if e.MovedTo != "" {
		text += " to " + e.MovedTo
	}
	if e.Redirected {
		text += " after a redirect"
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// StatusOf returns the HTTP status behind an error, or 0.
func StatusOf(err error) int {
	if refused, ok := errors.AsType[*StatusError](err); ok {
		return refused.Status
	}
	return 0
}

func (c *Client) refusal(request Request, response *http.Response, redirected bool) error {
	refused := &StatusError{Status: response.StatusCode, Header: response.Header, Redirected: redirected}
	if location, err := response.Location(); err == nil {
		refused.MovedTo = c.Redact(location.Host)
	} else if !redirected { // file stores echo a link's signature in their errors
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBytes)) // half an explanation will do
		refused.Message = c.explain(body)
		if c.Code != nil {
			refused.Code = c.Code(body)
		}
	}
	kind := kindOfStatus(refused.Status)
	if request.Temporary != nil && request.Temporary(refused) {
		kind = fault.Temporary
	}
	err := fault.New(kind, "%s answered %w", c.Service, refused)
	if wait := retryAfter(response.Header.Get("Retry-After"), c.Run.Now()); wait > 0 && kind == fault.Temporary {
		return RetryAfter(wait, err)
	}
	return err
}

func (c *Client) explain(body []byte) string {
	if c.Explain != nil {
		if message := c.Explain(body); message != "" {
			return c.Quote(message)
		}
	}
	return c.Quote(string(body))
}

// kindOfStatus never gives Unauthenticated or NotFound, which would say that
// the person's own login, or the thing they asked Sluice for, is at fault.
func kindOfStatus(status int) fault.Kind {
	switch {
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests,
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return fault.Temporary
	default:
		return fault.Invalid
	}
}

// retryAfter reads seconds, which some services give with a fraction, or a date.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		const year = 365 * 24 * 60 * 60 // keeps the product within a Duration
		return time.Duration(min(seconds, year) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return date.Sub(now)
	}
	return 0
}
