package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/time/rate"

	"sluice/connectors"
	"sluice/db/fault"
)

const maxRedirects = 10

// Client makes one run's calls to one service.
type Client struct {
	Run *connectors.Run
	// Service names the other end in messages.
	Service string
	// Origin is any address of the service. Credentials are sent only to its
	// scheme, host and port.
	Origin      string
	Credentials http.Header
	// Secrets are blanked in errors and logs, even where the service echoes them.
	Secrets []string
	// Retry is DefaultRetry if left out.
	Retry Retry
	// Limiter, if set, paces the requests to the origin.
	Limiter *rate.Limiter
	// Explain picks the message out of an error's body. If it is nil or returns
	// "", the start of the body is quoted.
	Explain func(body []byte) string
	// Code, if set, picks the service's name for the error out of the same body.
	Code func(body []byte) string
}

// Request is a call that can be made again.
type Request struct {
	// Method is GET if left out. Only a GET follows redirects, since a body may
	// hold credentials.
	Method string
	URL    string
	Header http.Header
	Body   []byte
	// Temporary, if set, marks further refusals as worth another try.
	Temporary func(*StatusError) bool
}

// Do makes a request and gives a 2xx response to handle. It tries again after
// a network error, a status that may pass, or a fault.Temporary from handle,
// so handle must leave nothing behind when it fails. Any other status is a
// fault that wraps a *StatusError.
func (c *Client) Do(ctx context.Context, request Request, handle func(*http.Response) error) error {
	return c.Retrying(ctx, func() error {
		response, err := c.follow(ctx, request, nil)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		return handle(response)
	})
}

// Send makes one try at a request that a library has built and signed, and
// returns a 2xx response or an error like Do's. A redirect gets no credentials.
func (c *Client) Send(signed *http.Request) (*http.Response, error) {
	onward := Request{Method: signed.Method, URL: signed.URL.String(), Header: http.Header{}}
	for _, name := range []string{"Range", "Accept-Encoding"} {
		if value := signed.Header.Get(name); value != "" {
			onward.Header.Set(name, value)
		}
	}
	return c.follow(signed.Context(), onward, signed)
}

// follow returns the 2xx response at the end of a request's redirects. first, if set, stands in for its first hop.
func (c *Client) follow(ctx context.Context, request Request, first *http.Request) (*http.Response, error) {
	address, err := url.Parse(request.URL)
	if err != nil || !isWeb(address) {
		return nil, fault.New(fault.Invalid, "the address of %s must start with https:// or http://", c.Service)
	}
	for hops := range maxRedirects {
		outgoing := first
		if hops > 0 || first == nil {
			outgoing, err = c.build(ctx, request, address)
			if err != nil {
				return nil, err
			}
		}
		response, err := c.Run.HTTP.Do(outgoing)
		if err != nil {
			return nil, Unreachable(c.Service, err)
		}
		if response.StatusCode/100 == 2 {
			return response, nil
		}
		next, err := response.Location()
		if err != nil || response.StatusCode/100 != 3 || cmp.Or(request.Method, http.MethodGet) != http.MethodGet {
			defer response.Body.Close()
			return nil, c.refusal(request, response, hops > 0)
		}
		response.Body.Close()
		if !isWeb(next) || (address.Scheme == "https" && next.Scheme != "https") {
			return nil, fault.New(fault.Invalid, "%s redirected to an address that is not https", c.Service)
		}
		address = next
	}
	return nil, fault.New(fault.Invalid, "%s redirected %d times without an answer", c.Service, maxRedirects)
}

func (c *Client) build(ctx context.Context, request Request, address *url.URL) (*http.Request, error) {
	outgoing, err := http.NewRequestWithContext(ctx, request.Method, address.String(), bytes.NewReader(request.Body))
	if err != nil {
		return nil, Unreachable(c.Service, err)
	}
	outgoing.Header.Set("User-Agent", "Sluice")
	maps.Copy(outgoing.Header, request.Header)
	if c.IsOrigin(address) {
		if err := c.pace(ctx); err != nil {
			return nil, err
		}
		if err := c.authorize(outgoing); err != nil {
			return nil, err
		}
	}
	return outgoing, nil
}

func (c *Client) authorize(request *http.Request) error {
	for name, values := range c.Credentials {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldValue(value) {
				return fault.New(fault.Invalid, "the credentials for %s hold a line break or control character; enter them again", c.Service)
			}
			request.Header.Add(name, value)
		}
	}
	return nil
}

// Unreachable explains a failure to connect, and says whether it may pass.
func Unreachable(service string, err error) error {
	// A url.Error quotes the address, which may be a signed link.
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if refused, ok := errors.AsType[*fault.Error](err); ok {
		return fault.New(refused.Kind, "cannot connect to %s: %w", service, refused)
	}
	kind := fault.Temporary
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		kind = fault.Invalid
	}
	return fault.New(kind, "cannot reach %s: %w", service, err)
}

// Broke reports whether a connection failed or ended, rather than carried a refusal.
func Broke(err error) bool {
	_, failed := errors.AsType[net.Error](err)
	return failed || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.ErrClosedPipe)
}

// IsOrigin reports whether an address is one that gets the credentials.
func (c *Client) IsOrigin(address *url.URL) bool {
	origin, err := url.Parse(c.Origin)
	return err == nil && origin.Scheme == address.Scheme &&
		strings.EqualFold(origin.Hostname(), address.Hostname()) && port(origin) == port(address)
}

func port(address *url.URL) string {
	if address.Scheme == "https" {
		return cmp.Or(address.Port(), "443")
	}
	return cmp.Or(address.Port(), "80")
}

func isWeb(address *url.URL) bool {
	return address.Host != "" && (address.Scheme == "https" || address.Scheme == "http")
}
