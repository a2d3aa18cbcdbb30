// Package auditlog writes the audit log. It watches every request, so a new route
// is recorded without asking to be.
package auditlog

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/jobs/team/audit"
)

// The outcomes of a request.
const (
	done    = "done"
	refused = "refused"
	failed  = "failed"
)

// noted are the only parameters that are recorded. None ever holds a secret or a row's value.
var noted = []string{
	"name", "email", "role", "restricted", "members", "import_only", "issuer", "domains",
	"database", "dest_database_name", "table", "column", "type", "edit", "clone",
}

func (r route) noted() []string {
	switch {
	case r.has("authentications"): // a connector may call a secret anything
		return []string{"name", "type", "shared"}
	case r.action() == "query":
		return []string{"do", "name", "database", "into_database", "into_table", "query"}
	case r.has("keys"):
		return []string{"name", "user", "import_only"}
	default:
		return noted
	}
}

// Record is the middleware.
func Record(log *audit.Service) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			r, request := routeOf(c), c.Request()
			if r.isQuiet() {
				return next(c)
			}
			var body bytes.Buffer
			if r.isAPI() && !r.carriesData() {
				request.Body = struct {
					io.Reader
					io.Closer
				}{io.TeeReader(io.LimitReader(request.Body, httpio.MaxBodyBytes+1), &body), request.Body}
			}
			target := r.subjects(c, log) // a name is gone once its thing is deleted
			err := next(c)
			if kind := r.kind(c); kind != "" {
				record(c, log, r, catalog.AuditEntry{Kind: kind, Action: r.action(), Outcome: outcome(c, err)}, target, &body)
			}
			return err
		}
	}
}

func record(c echo.Context, log *audit.Service, r route, entry catalog.AuditEntry, target []string, body io.Reader) {
	ctx, actor := httpio.Caller(c)
	entry.Who, entry.Via, entry.Client = actor.Email, "console", c.RealIP()
	if actor.Local {
		entry.Via, entry.Client = "command", ""
	} else if r.isAPI() {
		entry.Via = "api"
	}
	switch {
	case entry.Kind == catalog.AuditLogin && actor.UserID == 0:
		entry.Who = log.Account(ctx, c.Request().PostForm.Get("email"))
		// Wrong passwords come no faster than the throttle lets them. Other failures may.
		if entry.Who != "" && c.Response().Status == http.StatusUnauthorized {
			log.Record(ctx, entry)
		} else {
			log.RecordRoutine(ctx, entry)
		}
	case entry.Kind == catalog.AuditLogin:
		log.Record(ctx, entry)
	case actor.UserID == 0:
	case r.isRoutine():
		entry.Target = strings.Join(target, " ")
		log.RecordRoutine(ctx, entry)
	default:
		entry.Target = strings.Join(append(target, parameters(c, r, body)...), " ")
		log.Record(ctx, entry)
	}
}

// parameters reads the noted ones from the body that the handler has read.
func parameters(c echo.Context, r route, body io.Reader) (found []string) {
	c.Request().Body = io.NopCloser(body)
	sent, err := httpio.ReadParams(c)
	for _, name := range r.noted() {
		form := slices.DeleteFunc(slices.Clone(c.Request().PostForm[name]), func(value string) bool { return value == "" })
		value := strings.Join(form, ",")
		if len(form) == 2 && form[1] == "false" { // a ticked checkbox
			value = form[0]
		}
		if err == nil && sent.Has(name) {
			value = cmp.Or(value, sent.String(name))
		}
		if value != "" {
			found = append(found, name+"="+value)
		}
	}
	// The console leads to what it has made.
	for path, name := range map[string]string{"/jobs/": "job=", "/sources/": "source="} {
		if id, made := strings.CutPrefix(respond.Destination(c), path); made && id != c.Param("id") {
			found = append(found, name+id)
		}
	}
	return found
}

func outcome(c echo.Context, err error) string {
	err = cmp.Or(err, respond.Failure(c))
	switch kind, status := fault.KindOf(err), c.Response().Status; {
	case kind == fault.Forbidden, kind == fault.Unauthenticated, status == http.StatusForbidden:
		return refused
	case err != nil, status >= http.StatusBadRequest:
		return failed
	default:
		return done
	}
}
