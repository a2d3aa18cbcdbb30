package console

import (
	"net/http"
	"net/url"

	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/team/access"
	"sluice/jobs/team/sso"
	"sluice/views/kit"
	"sluice/views/pages"
)

const (
	ssoPath = "/login/sso"
	// CallbackPath is where the provider of single sign-on sends people back to.
	CallbackPath = ssoPath + "/callback"
	ticketCookie = "sso"
)

// SetupPath is the one-time link with which the first admin is made.
func SetupPath(token string) string { return "/setup?token=" + url.QueryEscape(token) }

// JoinPath is the one-time link with which a user chooses a password.
func JoinPath(token string) string { return "/join?token=" + url.QueryEscape(token) }

// Entrance serves the pages at which sessions begin and end.
type Entrance struct {
	*Handlers
	SSO *sso.Service
}

// Register adds the routes.
func (h *Entrance) Register(signedIn *route.Group) {
	open := h.Router.Group(route.Console, "", limitStrangers(), h.guard)
	open.GET("/login", h.showSignIn, route.Anyone)
	open.POST("/login", h.signIn, route.Anyone.Login("sign in"))
	open.GET(ssoPath, h.beginSSO, route.Anyone.NotAPage())
	open.GET(CallbackPath, h.finishSSO, route.Anyone.Login("sign in with single sign-on"))
	open.GET("/setup", h.showSetUp, route.Anyone)
	open.POST("/setup", h.setUp, route.Anyone.Login("set up the first account"))
	open.GET("/join", h.showJoin, route.Anyone)
	open.POST("/join", h.join, route.Anyone.Login("choose a password with a one-time link"))
	signedIn.POST("/logout", h.signOut, route.Viewer.Login("sign out"))
}

func accountForm(c echo.Context, err error) pages.Account {
	return pages.Account{Action: c.Request().URL.RequestURI(), Email: c.FormValue("email"), Errors: kit.ErrorsOf(err, "")}
}

func (h *Entrance) showSetUp(c echo.Context) error {
	err := h.Accounts.CheckSetupToken(c.Request().Context(), c.QueryParam("token"))
	if fault.KindOf(err) == fault.Conflict {
		return respond.Redirect(c, "/")
	}
	if err != nil {
		return err
	}
	return respond.Page(c, pages.SetUp(accountForm(c, nil)))
}

func (h *Entrance) setUp(c echo.Context) error {
	session, err := h.Accounts.SetUp(c.Request().Context(), c.FormValue("token"), c.FormValue("email"), c.FormValue("password"))
	if err != nil {
		return respond.Form(c, err, pages.SetUp(accountForm(c, err)))
	}
	return h.enter(c, session, "/")
}

func (h *Entrance) showSignIn(c echo.Context) error {
	empty, err := h.Accounts.Empty(c.Request().Context())
	if err != nil {
		return err
	}
	if empty {
		return respond.Page(c, pages.Error("Almost there", "There is no account yet. Open the one-time link that `sluice serve` printed in the terminal."))
	}
	return h.signInPage(c, nil)
}

func (h *Entrance) signInPage(c echo.Context, refusal error) error {
	on, err := h.SSO.On(c.Request().Context())
	if err != nil {
		return err
	}
	form, query := accountForm(c, refusal), ""
	if next := c.QueryParam("next"); next != "" {
		query = "?next=" + url.QueryEscape(next)
	}
	form.Action = "/login" + query
	form.Expired = c.QueryParams().Has(expiredParam)
	if on {
		form.SSO = ssoPath + query
	}
	return respond.Form(c, refusal, pages.SignIn(form))
}

func (h *Entrance) signIn(c echo.Context) error {
	session, err := h.Accounts.SignIn(c.Request().Context(), c.FormValue("email"), c.FormValue("password"), c.RealIP())
	if err != nil {
		return h.signInPage(c, err)
	}
	return h.enter(c, session, c.QueryParam("next"))
}

func (h *Entrance) beginSSO(c echo.Context) error {
	address, ticket, err := h.SSO.Begin(c.Request().Context(), c.QueryParam("next"))
	if err != nil {
		return h.signInPage(c, err)
	}
	respond.SetCookie(c, ticketCookie, ticket, int(sso.TicketLifetime.Seconds()))
	return c.Redirect(http.StatusSeeOther, address)
}

func (h *Entrance) finishSSO(c echo.Context) error {
	respond.SetCookie(c, ticketCookie, "", -1)
	session, next, err := h.SSO.Finish(c.Request().Context(), respond.Cookie(c, ticketCookie), c.QueryParams())
	if err != nil {
		return h.signInPage(c, err)
	}
	return h.enter(c, session, next)
}

func (h *Entrance) showJoin(c echo.Context) error { return h.joinPage(c, nil) }

func (h *Entrance) joinPage(c echo.Context, refusal error) error {
	user, err := h.Accounts.Invited(c.Request().Context(), c.QueryParam("token"))
	if err != nil {
		return err
	}
	form := accountForm(c, refusal)
	form.Email = user.Email
	return respond.Form(c, refusal, pages.Join(form, string(user.Role)))
}

func (h *Entrance) join(c echo.Context) error {
	session, err := h.Accounts.Join(c.Request().Context(), c.QueryParam("token"), c.FormValue("password"))
	if err != nil {
		return h.joinPage(c, err)
	}
	return h.enter(c, session, "/")
}

func (h *Entrance) enter(c echo.Context, session, next string) error {
	actor, err := h.Accounts.BySession(c.Request().Context(), session)
	if err != nil {
		return err
	}
	httpio.SetActor(c, actor)
	KeepSession(c, session)
	return respond.Redirect(c, respond.LocalPath(next, "/"))
}

// KeepSession has the browser use a new session.
func KeepSession(c echo.Context, session string) {
	respond.SetCookie(c, sessionCookie, session, int(access.SessionLifetime.Seconds()))
}

func (h *Entrance) signOut(c echo.Context) error {
	if err := h.Accounts.SignOut(c.Request().Context(), respond.Cookie(c, sessionCookie)); err != nil {
		return err
	}
	respond.SetCookie(c, sessionCookie, "", -1)
	return respond.Redirect(c, "/login")
}
