// Package auditlog writes an entry for each request whose route declares an action.
package auditlog

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/team/audit"
)

// Record is the middleware.
func Record(log *audit.Service) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			ctx, reported := audit.Collect(c.Request().Context())
			c.SetRequest(c.Request().WithContext(ctx))
			err := next(c)
			if route.Of(c).Action.Kind != "" {
				record(c, log, reported, outcome(c, err))
			}
			return err
		}
	}
}

func record(c echo.Context, log *audit.Service, reported *audit.Collector, outcome catalog.AuditOutcome) {
	ctx, actor := httpio.Caller(c)
	call := route.Of(c)
	if actor.UserID == 0 && call.Role != "" {
		return // a stranger must not be able to fill the log
	}
	entry := describe(c, call)
	entry.Fields = reported.Merge(entry.Fields)
	entry.Outcome = outcome
	entry.Who = actor.Email
	if actor.Local {
		entry.Via = "command"
	} else {
		entry.Via = string(call.Door)
		entry.Client = c.RealIP()
	}

	routine := call.Action.Routine
	if actor.UserID == 0 {
		entry.Who = log.Account(ctx, c.Request().PostForm.Get("email"))
		// Wrong passwords come no faster than the throttle lets them. Other failed sign-ins may.
		wrongPassword := entry.Who != "" && c.Response().Status == http.StatusUnauthorized
		routine = !wrongPassword
	}
	if routine {
		log.RecordRoutine(ctx, entry)
	} else {
		log.Record(ctx, entry)
	}
}

// outcome tells a request that Sluice declined, for whatever reason, from one that it could not carry out.
func outcome(c echo.Context, err error) catalog.AuditOutcome {
	err = cmp.Or(err, respond.Failure(c))
	status := c.Response().Status
	if err != nil {
		status = httpio.StatusOf(err)
	}
	switch {
	case status < http.StatusBadRequest:
		return catalog.AuditDone
	case status < http.StatusInternalServerError:
		return catalog.AuditRefused
	default:
		return catalog.AuditFailed
	}
}
