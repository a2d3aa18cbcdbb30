package trinoapi

import (
	"cmp"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/jobs/query/interactive"
)

const keyName = "trinoapi.key"

// requireKey takes the key from the password, a token or the user's name, whichever holds one.
// A refusal has no WWW-Authenticate, so no browser learns a password that a page could make it send.
func (h *Handlers) requireKey(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		user, password, isBasic := c.Request().BasicAuth()
		if !isBasic {
			_, password, _ = strings.Cut(c.Request().Header.Get(echo.HeaderAuthorization), " ")
		}
		user = cmp.Or(headersOf(c).get("User"), user)
		err := h.signIn(c, cmp.Or(password, user))
		if password != "" && fault.KindOf(err) == fault.Unauthenticated {
			err = h.signIn(c, user)
		}
		if err != nil {
			return err
		}
		return next(c)
	}
}

// requireTicket lets a page's address stand for the key that began its statement, as Trino's does.
// Its Go client sends no user with such a request.
func (h *Handlers) requireTicket(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		key, err := h.Statements.Resume(ticketOf(c))
		if err != nil {
			return err
		}
		if err := h.signIn(c, key); err != nil {
			return err
		}
		return next(c)
	}
}

func (h *Handlers) signIn(c echo.Context, key string) error {
	actor, err := h.Accounts.ByKey(c.Request().Context(), key)
	if err != nil {
		return err
	}
	httpio.SetActor(c, actor)
	c.Set(keyName, key)
	return nil
}

func keyOf(c echo.Context) string {
	key, _ := c.Get(keyName).(string)
	return key
}

func ticketOf(c echo.Context) interactive.Ticket {
	return interactive.Ticket{ID: c.Param("statement"), Token: c.Param("token")}
}
