package httpio

import (
	"context"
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
