package console

import (
	"net/url"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/jobs/access"
	"sluice/views/kit"
	"sluice/views/pages"
)

// SetupPath is the one-time link with which the first admin is made.
func SetupPath(token string) string { return "/setup?token=" + url.QueryEscape(token) }

func accountForm(c echo.Context, err error) pages.Account {
	return pages.Account{Action: c.Request().URL.RequestURI(), Email: c.FormValue("email"), Errors: kit.ErrorsOf(err, "")}
}

func (h *Handlers) showSetUp(c echo.Context) error {
	err := h.Accounts.CheckSetupToken(c.Request().Context(), c.QueryParam("token"))
	if fault.KindOf(err) == fault.Conflict {
		return respond.Redirect(c, "/")
	}
	if err != nil {
		return err
	}
	return respond.Page(c, pages.SetUp(accountForm(c, nil)))
}

func (h *Handlers) setUp(c echo.Context) error {
	session, err := h.Accounts.SetUp(c.Request().Context(), c.FormValue("token"), c.FormValue("email"), c.FormValue("password"))
	if err != nil {
		return respond.Form(c, err, pages.SetUp(accountForm(c, err)))
	}
	return enter(c, session, "/")
}

func (h *Handlers) showSignIn(c echo.Context) error {
	token, err := h.Accounts.SetupToken(c.Request().Context())
	if err != nil {
		return err
	}
	if token != "" {
		return respond.Page(c, pages.Error("Almost there", "There is no account yet. Open the one-time link that `sluice serve` printed in the terminal."))
	}
	return respond.Page(c, pages.SignIn(accountForm(c, nil)))
}

func (h *Handlers) signIn(c echo.Context) error {
	session, err := h.Accounts.SignIn(c.Request().Context(), c.FormValue("email"), c.FormValue("password"), c.RealIP())
	if err != nil {
		return respond.Form(c, err, pages.SignIn(accountForm(c, err)))
	}
	return enter(c, session, respond.LocalPath(c.QueryParam("next"), "/"))
}

func enter(c echo.Context, session, path string) error {
	respond.SetCookie(c, sessionCookie, session, int(access.SessionLifetime.Seconds()))
	return respond.Redirect(c, path)
}

func (h *Handlers) signOut(c echo.Context) error {
	if err := h.Accounts.SignOut(c.Request().Context(), respond.Cookie(c, sessionCookie)); err != nil {
		return err
	}
	respond.SetCookie(c, sessionCookie, "", -1)
	return respond.Redirect(c, "/login")
}
