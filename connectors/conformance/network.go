package conformance

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strconv"
	"sync"
	"time"

	"sluice/connectors/remote"
	"sluice/db/fault"
)

// Fault answers a request in place of a service, which it may call.
type Fault func(w http.ResponseWriter, r *http.Request, service http.Handler)

// network counts the requests to a harness's servers and injects its faults.
type network struct {
	mu       sync.Mutex
	requests []string
	pick     func(n int, r *http.Request) Fault
}

// Serve starts a fake service on loopback and makes it the endpoint.
func (h *Harness) Serve(service http.Handler) { h.Options[remote.EndpointOption] = h.Listen(service) }

// Listen starts a server on loopback, subject to Inject, and returns its address.
func (h *Harness) Listen(service http.Handler) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answer := h.admit(r); answer != nil {
			answer(w, r, service)
		} else {
			service.ServeHTTP(w, r)
		}
	}))
	h.T.Cleanup(server.Close)
	return server.URL
}

func (n *network) admit(r *http.Request) Fault {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.requests = append(n.requests, r.Method+" "+r.URL.Path)
	if n.pick == nil {
		return nil
	}
	return n.pick(len(n.requests)-1, r)
}

// Requests lists the method and path of each request so far.
func (n *network) Requests() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.requests)
}

// Inject has pick choose a fault, or nil, for each request from now on; n is
// the request's index in Requests. A nil pick ends all faults.
func (n *network) Inject(pick func(n int, r *http.Request) Fault) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.pick = pick
}

// Between picks a fault for the requests from first to last.
func Between(first, last int, answer Fault) func(int, *http.Request) Fault {
	return func(n int, _ *http.Request) Fault {
		if n < first || n > last {
			return nil
		}
		return answer
	}
}

// Answer replies with a fixed status and body.
func Answer(status int, body string) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Throttle replies 429 with a Retry-After.
func Throttle(wait time.Duration) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After", fmt.Sprint(wait.Seconds()))
		w.WriteHeader(http.StatusTooManyRequests)
	}
}

// CutOff lets the service act, then drops the connection half way through its body.
func CutOff(w http.ResponseWriter, r *http.Request, service http.Handler) {
	reply := httptest.NewRecorder()
	service.ServeHTTP(reply, r)
	maps.Copy(w.Header(), reply.Header())
	w.Header().Set("Content-Length", strconv.Itoa(reply.Body.Len()))
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
}

// Echo replies with a status and the whole request, credentials included.
func Echo(status int) Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		request := describe(r)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, request)
	}
}

func describe(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	return fmt.Sprintf("%s %v %s", r.URL, r.Header, body)
}

// dialLoopback keeps a test that forgot its endpoint from calling the real service.
func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	if ip, err := netip.ParseAddrPort(address); err != nil || !ip.Addr().IsLoopback() {
		return nil, fault.New(fault.Forbidden, "tests reach only loopback IP addresses, not %s", address)
	}
	return remote.Dialer{AllowPrivate: true}.DialContext(ctx, network, address)
}
