// Package console guards the browser's way in: sessions, protection from other
// sites, and error pages. Its subpackages serve the pages, by area.
package console

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"path"

	"github.com/jonboulle/clockwork"
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/team/access"
	"sluice/views/kit"
	"sluice/views/pages"
)

const (
	sessionCookie = "session"
	expiredParam  = "expired"
)

type Handlers struct {
	Router       *route.Router
	Accounts     *access.Accounts
	Clock        clockwork.Clock
	AssetVersion string
	Demo         bool
}

// Register returns the group for the pages behind the sign-in.
func (h *Handlers) Register() *route.Group {
	signedIn := h.Router.Group(route.Console, "", h.guard, h.requireSession)
	signedIn.NotFound(echo.NotFoundHandler)
	return signedIn
}

// guard refuses writes that another site started, and bounds forms.
func (h *Handlers) guard(next echo.HandlerFunc) echo.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(c echo.Context) error {
		request := c.Request()
		respond.SetFrame(c, h.frame(c))
		c.Response().Header().Set(echo.HeaderCacheControl, "no-store")
		if origins.Check(request) != nil {
			return fault.New(fault.Forbidden, "another site sent this request, so it was refused")
		}
		if !route.Of(c).FileBody {
			request.Body = http.MaxBytesReader(c.Response(), request.Body, httpio.MaxBodyBytes)
			// Left to the handlers, a form that cannot be read would pass for an empty one.
			if _, err := c.FormParams(); err != nil {
				return fault.New(fault.Invalid, "the form could not be read: %v", err)
			}
		}
		return next(c)
	}
}

func (h *Handlers) requireSession(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request, session := c.Request(), respond.Cookie(c, sessionCookie)
		actor, err := h.Accounts.BySession(request.Context(), session)
		if fault.KindOf(err) == fault.Unauthenticated {
			return respond.Redirect(c, h.signInPath(c))
		}
		if err != nil {
			return err
		}
		frame := h.frame(c)
		frame.User, frame.CSRF, frame.Offers = actor.Email, csrfToken(session), h.offers(request.Context(), actor)
		respond.SetFrame(c, frame)
		sent := request.Header.Get(kit.CSRFHeader)
		if sent == "" {
			sent = request.PostForm.Get(kit.CSRFField)
		}
		if request.Method != http.MethodGet && !hmac.Equal([]byte(sent), []byte(frame.CSRF)) {
			return fault.New(fault.Forbidden, "this page is from an earlier sign-in; go back, reload it and try again")
		}
		httpio.SetActor(c, actor)
		return next(c)
	}
}

// signInPath leads back to the page that was asked for or, for a form or a script, to the page that it came from.
func (h *Handlers) signInPath(c echo.Context) string {
	request := c.Request()
	if request.Method == http.MethodGet && !respond.IsPartial(c) {
		return "/login?next=" + url.QueryEscape(request.URL.RequestURI())
	}
	back := respond.Back(c, "/")
	// A form that was refused is shown at the address that it posts to, which may be no page.
	for h.Router.Find(http.MethodGet, back).Path == "" && back != "/" {
		back = path.Dir(back)
	}
	return "/login?next=" + url.QueryEscape(back) + "&" + expiredParam
}

// offers returns what kit.Frame asks about each link, button and form.
func (h *Handlers) offers(ctx context.Context, actor access.Actor) func(method, address string) bool {
	return func(method, address string) bool {
		return h.Router.Offers(ctx, actor, method, address)
	}
}

// csrfToken can be made only by whoever has the session, and does not reveal it.
func csrfToken(session string) string {
	mac := hmac.New(sha256.New, []byte(session))
	mac.Write([]byte("csrf"))
	return hex.EncodeToString(mac.Sum(nil))
}

func (h *Handlers) frame(c echo.Context) kit.Frame {
	return kit.Frame{
		Endpoint: c.Scheme() + "://" + c.Request().Host, Path: c.Request().URL.Path,
		Demo: h.Demo, AssetVersion: h.AssetVersion, Now: h.Clock.Now(),
	}
}

// ShowError answers a request that failed with a page.
func (h *Handlers) ShowError(c echo.Context, err error) {
	status, message := httpio.Explain(c, err)
	title := "That did not work"
	if status == http.StatusNotFound {
		title = "Not found"
		if fault.KindOf(err) != fault.NotFound {
			message = "There is no page at this address."
		}
	}
	_ = respond.Status(c, status, pages.Error(title, message)) // the browser may have gone
}
