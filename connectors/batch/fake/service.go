// Package fake is a stand-in for Batch's Profile Export API, for tests and the
// demo. It enforces the documented rules. Its records have the layout that the
// connector assumes, so it proves nothing about the real ones.
package fake

import (
	"encoding/json"
	"net/http"
	"regexp"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"sluice/connectors/option"
)

const (
	APIKey     = "fake-rest-key-7f3a9c"
	ProjectKey = "project_fake4d2e81"

	// requestSpacing is Batch's one request a second, less some network jitter.
	requestSpacing = 900 * time.Millisecond
)

// Credentials returns an authentication that the service accepts, less its endpoint.
func Credentials() option.Values {
	return option.Values{"rest_api_key": APIKey, "project_key": ProjectKey}
}

// Service is the API, with or without a version in the path, and its file store.
// Set its fields only while no request is in flight.
type Service struct {
	// PerFile is the most records in a file.
	PerFile int
	// Takes is how long an export needs.
	Takes time.Duration
	// Store is the address of another server for this handler, for download
	// links to lead to. It then refuses a download that brings credentials.
	Store string
	// Lines writes a record a line in place of an array; Gzip compresses files.
	Lines, Gzip bool
	// Files, if not nil, are the files of every export, byte for byte.
	Files []string
	// Failure, if set, is the reason for which exports end in ERROR.
	Failure string
	// UnknownAttributes are refused, one at a time and by name.
	UnknownAttributes []string
	// IgnoreOrchestrations skips that filter; HideOrchestrations leaves it out
	// of the echoed request.
	IgnoreOrchestrations, HideOrchestrations bool

	now      func() time.Time
	requests *rate.Limiter
	segments *rate.Limiter

	mu      sync.Mutex
	data    data
	exports []*export
	orders  []Order
	links   map[string]link
}

// New returns a service without records.
func New(now func() time.Time) *Service {
	return &Service{
		PerFile: 50_000, Takes: 3 * time.Second, now: now, links: map[string]link{},
		requests: rate.NewLimiter(rate.Every(requestSpacing), 1),
		segments: rate.NewLimiter(rate.Every(12*time.Minute), 10),
	}
}

var version = regexp.MustCompile(`^/2\.\d+`)

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route := r.Method + " " + version.ReplaceAllString(r.URL.Path, "")
	if route == "GET /store" {
		s.serveFile(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case r.Header.Get("Authorization") != "Bearer "+APIKey, r.Header.Get("X-Batch-Project") != ProjectKey:
		refuse(w, http.StatusUnauthorized, "AUTHENTICATION_INVALID", "The API key is not valid for this project")
	case !s.requests.AllowN(s.now(), 1):
		refuse(w, http.StatusTooManyRequests, "TOO_MANY_REQUESTS", "Too many requests")
	case route == "POST /profiles/export":
		s.create(w, r)
	case route == "GET /exports/view":
		s.view(w, r)
	case route == "GET /exports/list":
		s.list(w, r)
	case route == "GET /exports/download":
		s.download(w, r)
	default:
		refuse(w, http.StatusNotFound, "ROUTE_NOT_FOUND", "No such route")
	}
}

func refuse(w http.ResponseWriter, status int, code, message string) {
	reply(w, status, map[string]string{"error_code": code, "error_message": message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // fails only if the client has gone
}
