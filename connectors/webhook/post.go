package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"sluice/connectors"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const longestReply = 4 << 10

// Request is JSON for a webhook.
type Request struct {
	// Method is POST if left out.
	Method string
	// URL is a secret, as is the Authorization in Header. No error holds any part of them.
	URL    string
	Header http.Header
	Body   []byte
}

// Post sends a request once. Its error is connectors.Refused if the other end cannot have acted on it.
func Post(ctx context.Context, client *http.Client, r Request) error {
	var sent atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, http.MethodPost), r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return connectors.Refused(fault.New(fault.Invalid, "the webhook's URL is not valid; save it again"))
	}
	maps.Copy(request.Header, r.Header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Sluice")
	redactor := remote.Client{Secrets: append(partsOf(request.URL), strings.Fields(r.Header.Get("Authorization"))...)}
	response, err := client.Do(request)
	if err != nil {
		kind := fault.KindOf(remote.Unreachable("", err))
		// The outer error only adds the URL.
		failure := fault.New(kind, "cannot reach the webhook: %s", redactor.Quote(errors.Unwrap(err).Error()))
		if sent.Load() {
			return failure
		}
		return connectors.Refused(failure)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	reply, _ := io.ReadAll(io.LimitReader(response.Body, longestReply)) // The status is enough without it.
	failure := fault.New(fault.Invalid, "the webhook answered %w", &remote.StatusError{Status: response.StatusCode, Message: redactor.Quote(string(reply))})
	switch status := response.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return connectors.Refused(failure.WithKind(fault.Temporary))
	case status < http.StatusInternalServerError:
		return connectors.Refused(failure)
	default:
		return failure
	}
}

// partsOf lists each piece of an address that may be its token, since replies and errors echo pieces.
func partsOf(address *url.URL) []string {
	isSeparator := func(r rune) bool { return strings.ContainsRune("/?&= ", r) }
	return strings.FieldsFunc(address.Hostname()+" "+address.RequestURI()+" "+address.Path, isSeparator)
}
