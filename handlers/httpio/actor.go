package httpio

import (
	"context"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/jobs/team/access"
)

const actorKey = "actor"

// SetActor records who a request is for.
func SetActor(c echo.Context, actor access.Actor) { c.Set(actorKey, actor) }

// Caller returns the two things that every call into jobs starts with. The
// actor is nobody unless a middleware has set one.
func Caller(c echo.Context) (context.Context, access.Actor) {
	actor, _ := c.Get(actorKey).(access.Actor)
	return c.Request().Context(), actor
}

// RequireKey admits requests with an API key. It never reads a cookie, so a
// page cannot make a signed-in browser call an API.
func RequireKey(accounts *access.Accounts) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			key := c.Request().Header.Get(echo.HeaderAuthorization)
			key = strings.TrimPrefix(strings.TrimPrefix(key, "TD1 "), "Bearer ")
			actor, err := accounts.ByKey(c.Request().Context(), strings.TrimSpace(key))
			if err != nil {
				return err
			}
			SetActor(c, actor)
			return next(c)
		}
	}
}

// importRoutes are what log shippers and bulk import clients call. None gives a row back.
var importRoutes = []string{
	"/v3/database/list", "/v3/database/show/", "/v3/database/create/",
	"/v3/table/list/", "/v3/table/show/", "/v3/table/create/", "/v3/table/append-schema/", "/v3/table/import/", "/v3/table/import_with_id/",
	"/v3/bulk_import/list", "/v3/bulk_import/list_parts/", "/v3/bulk_import/show/", "/v3/bulk_import/create/", "/v3/bulk_import/delete/",
	"/v3/bulk_import/upload_part/", "/v3/bulk_import/delete_part/", "/v3/bulk_import/freeze/", "/v3/bulk_import/unfreeze/",
	"/v3/bulk_import/perform/", "/v3/bulk_import/commit/", "/v3/job/show/", "/v3/job/status/",
	"/api/jobs/:job", "/api/tables/:database/:table/columns",
}

// MarkImports is the middleware that says which calls an import-only key is for.
func MarkImports(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if fixed, _, _ := strings.Cut(c.Path(), ":"); slices.Contains(importRoutes, fixed) || slices.Contains(importRoutes, c.Path()) {
			c.SetRequest(c.Request().WithContext(access.ForImport(c.Request().Context())))
		}
		return next(c)
	}
}
