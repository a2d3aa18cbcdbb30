package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"sluice/db/fault"
)

const (
	headerTimeout = 2 * time.Minute
	stallTimeout  = 2 * time.Minute
	idleTimeout   = 30 * time.Second
)

// NewHTTPClient returns a client that connects only through dial: it ignores
// proxy variables and follows no redirect. A reply may take any time while it
// keeps coming; a body that stalls or breaks off fails with a fault.Temporary.
// Features use Proxy.HTTPClient, which adds the admin's proxy.
func NewHTTPClient(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport:     watchedTransport{newTransport(dial)},
	}
}

func newTransport(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:           dial,
		ForceAttemptHTTP2:     true,
		TLSHandshakeTimeout:   connectTimeout,
		ResponseHeaderTimeout: headerTimeout,
		IdleConnTimeout:       idleTimeout,
	}
}

type watchedTransport struct{ *http.Transport }

func (t watchedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(request.Context())
	response, err := t.Transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = Watch(response.Body, cancel)
	return response, nil
}

// Watch makes a stream that stalls or breaks off fail with a fault.Temporary.
// cancel must end a read that is under way.
func Watch(body io.ReadCloser, cancel func()) io.ReadCloser {
	return &watchedBody{body: body, cancel: cancel}
}

// watchedBody times each read alone, so a slow reader is never taken for a stall.
type watchedBody struct {
	body   io.ReadCloser
	cancel context.CancelFunc
}

func (b *watchedBody) Read(p []byte) (int, error) {
	stall := time.AfterFunc(stallTimeout, b.cancel)
	n, err := b.body.Read(p)
	stalled := !stall.Stop()
	switch {
	case err == nil, errors.Is(err, io.EOF):
		return n, err
	case stalled:
		return n, fault.New(fault.Temporary, "the reply stalled for %s", stallTimeout)
	default:
		return n, fault.New(fault.Temporary, "the reply was cut off: %w", err)
	}
}

func (b *watchedBody) Close() error {
	defer b.cancel()
	return b.body.Close()
}
