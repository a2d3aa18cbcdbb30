package fake

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Order is a request for an export that the service accepted.
type Order struct {
	At   time.Time
	Body string
}

// Orders lists the exports that were ever created.
func (s *Service) Orders() []Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

// Forget drops every export and its files.
func (s *Service) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exports = nil
	clear(s.links)
}

type export struct {
	id        string
	request   request
	requested time.Time
	failure   string
	files     []file
}

func (s *Service) create(w http.ResponseWriter, r *http.Request) {
	now := s.now()
	body, _ := io.ReadAll(io.LimitReader(r.Body, 1<<20)) // a broken body fails to decode
	created := &export{id: "export_" + strings.ToLower(rand.Text()[:12]), requested: now, failure: s.Failure}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if r.Header.Get("Content-Type") != "application/json" || decoder.Decode(&created.request) != nil || bytes.Contains(body, []byte(":null")) {
		refuse(w, http.StatusBadRequest, "MALFORMED_JSON_BODY", "The body is not a valid export request")
		return
	}
	if err := created.request.check(now); err != nil {
		refuse(w, http.StatusBadRequest, "MALFORMED_PARAMETER", err.Error())
		return
	}
	for _, name := range s.UnknownAttributes {
		if slices.Contains(created.request.Attributes, name) {
			refuse(w, http.StatusBadRequest, "MALFORMED_PARAMETER", "Unknown attribute "+name)
			return
		}
	}
	if filter := created.request.Filter; filter != nil {
		if !s.segments.AllowN(now, 1) {
			refuse(w, http.StatusTooManyRequests, "TOO_MANY_REQUESTS", "Too many exports with a segment")
			return
		}
		if !s.data.hasSegment(filter.Segment) {
			created.failure = "Unknown segment " + filter.Segment
		}
	}
	created.files = s.split(created.request)
	s.exports, s.orders = append(s.exports, created), append(s.orders, Order{At: now, Body: string(body)})
	reply(w, http.StatusAccepted, map[string]string{"id": created.id})
}

func (s *Service) status(e *export) string {
	switch age := s.now().Sub(e.requested); {
	case age < s.Takes/3:
		return "CREATED"
	case age < s.Takes*2/3:
		return "PENDING"
	case age < s.Takes:
		return "RUNNING"
	case e.failure != "":
		return "ERROR"
	}
	return "SUCCESS"
}

func (s *Service) describe(e *export) map[string]any {
	echoed := e.request
	if s.HideOrchestrations {
		echoed.Orchestrations = nil
	}
	status := s.status(e)
	described := map[string]any{
		"id": e.id, "scope": "PROFILE_" + e.request.Type, "status": status,
		"request": echoed, "request_date": e.requested.UTC().Format(time.RFC3339),
	}
	if status == "ERROR" {
		described["status_reason"] = e.failure
	}
	if status == "SUCCESS" && len(e.files) > 0 {
		var files []map[string]any
		// Nothing promises that the list is in order, or that its addresses are usable.
		for i := range slices.Backward(e.files) {
			id := fmt.Sprintf("%s-%d", e.id, i+1)
			files = append(files, map[string]any{"id": id, "part": i + 1, "url": "https://api.batch.example/exports/download?id=" + id})
		}
		described["files"] = files
	}
	return described
}

func (s *Service) find(w http.ResponseWriter, id string) *export {
	if i := slices.IndexFunc(s.exports, func(e *export) bool { return e.id == id }); i >= 0 {
		return s.exports[i]
	}
	refuse(w, http.StatusNotFound, "NOT_FOUND", "No such export")
	return nil
}

func (s *Service) view(w http.ResponseWriter, r *http.Request) {
	if found := s.find(w, r.FormValue("id")); found != nil {
		reply(w, http.StatusOK, s.describe(found))
	}
}

// list serves the first page, which is all that a connection test asks for.
func (s *Service) list(w http.ResponseWriter, r *http.Request) {
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil || limit < 1 || limit > 100 {
		refuse(w, http.StatusBadRequest, "MALFORMED_PARAMETER", "limit must be from 1 to 100")
		return
	}
	page := []map[string]any{}
	for _, e := range s.exports[:min(limit, len(s.exports))] {
		page = append(page, s.describe(e))
	}
	reply(w, http.StatusOK, map[string]any{"exports": page, "count": len(page), "has_more": len(s.exports) > limit})
}
