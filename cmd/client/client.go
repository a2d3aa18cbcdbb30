// Package client calls Sluice's HTTP API, over a network or in memory. Commands
// reach every feature through it.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"sluice/db/fault"
	"sluice/handlers/httpio"
)

// Client talks to one Sluice as one user.
type Client struct {
	endpoint string
	key      string
	http     *http.Client
}

// New returns a client of the server at an address such as http://127.0.0.1:8765.
func New(endpoint, key string) *Client {
	// The key goes to this address and no other.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{endpoint: strings.TrimRight(endpoint, "/"), key: key, http: &http.Client{CheckRedirect: stay}}
}

// Params are a request's parameters, sent as a JSON object.
type Params map[string]any

// Error is the server's refusal.
type Error struct {
	Status int
	httpio.Failure
}

// Error leaves the remedies out, for the command to word.
func (e *Error) Error() string {
	if len(e.Problems) == 0 {
		return e.Message
	}
	return e.Unwrap().Error()
}

// Unwrap returns the refusal's problems as faults, if it has any.
func (e *Error) Unwrap() error { return fault.ErrorOf(fault.Invalid, e.Problems) }

// HasStatus reports whether err is a refusal with that status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status
}

// Path fills the %s in a route with escaped parts.
func Path(route string, parts ...string) string {
	escaped := make([]any, len(parts))
	for i, part := range parts {
		escaped[i] = url.PathEscape(part)
	}
	return fmt.Sprintf(route, escaped...)
}

// Get reads a JSON reply.
func Get[Reply any](ctx context.Context, c *Client, path string) (Reply, error) {
	return Call[Reply](ctx, c, http.MethodGet, path, nil)
}

// Post sends parameters and reads a JSON reply.
func Post[Reply any](ctx context.Context, c *Client, path string, params Params) (Reply, error) {
	return Call[Reply](ctx, c, http.MethodPost, path, params)
}

// Call is Get or Post for any method.
func Call[Reply any](ctx context.Context, c *Client, method, path string, params Params) (reply Reply, err error) {
	var body []byte
	if params != nil {
		if body, err = json.Marshal(params); err != nil {
			return reply, err
		}
	}
	return Send[Reply](ctx, c, method, path, bytes.NewReader(body))
}

// Send streams a body and reads a JSON reply.
func Send[Reply any](ctx context.Context, c *Client, method, path string, body io.Reader) (reply Reply, err error) {
	content, err := c.open(ctx, method, path, body)
	if err != nil {
		return reply, err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(&reply); err != nil {
		return reply, fmt.Errorf("%s did not answer as Sluice does: %w", c.endpoint, err)
	}
	return reply, nil
}

// Download returns a reply's body, which the caller closes.
func (c *Client) Download(ctx context.Context, path string) (io.ReadCloser, error) {
	return c.open(ctx, http.MethodGet, path, nil)
}

func (c *Client) open(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.endpoint+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "TD1 "+c.key)
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach Sluice at %s: %w", c.endpoint, failure.Err)
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	refusal := &Error{Status: response.StatusCode}
	if json.NewDecoder(io.LimitReader(response.Body, httpio.MaxBodyBytes)).Decode(&refusal.Failure) != nil || refusal.Message == "" {
		refusal.Message = fmt.Sprintf("%s answered %s; is that Sluice's address?", c.endpoint, response.Status)
	}
	return nil, refusal
}
