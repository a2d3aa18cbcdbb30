// Package respond is how the console's handlers answer: with a page, or with a
// redirect that says what came of an action.
package respond

import (
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"sluice/db/fault"
	"sluice/handlers/httpio"
	"sluice/views/kit"
)

const frameKey, failureKey = "frame", "failure"

// SetFrame records what the request's page needs to know.
func SetFrame(c echo.Context, frame kit.Frame) { c.Set(frameKey, frame) }

// Page renders a page.
func Page(c echo.Context, page templ.Component) error { return Status(c, http.StatusOK, page) }

// Form renders a form, with the status of its mistakes if it has any. An error
// that was not worded for people gets the error page instead.
func Form(c echo.Context, err error, page templ.Component) error {
	if err == nil {
		return Page(c, page)
	}
	if fault.KindOf(err) == fault.Internal {
		return err
	}
	c.Set(failureKey, err)
	status, _ := httpio.Explain(c, err)
	return Status(c, status, page)
}

// Status renders a page with a status.
func Status(c echo.Context, status int, page templ.Component) error {
	frame, _ := c.Get(frameKey).(kit.Frame)
	// A poll must not use up the message that is meant for the next full page.
	if !IsPartial(c) {
		frame.Flash = takeFlash(c)
	}
	html := templ.GetBuffer()
	defer templ.ReleaseBuffer(html)
	if err := page.Render(kit.WithFrame(c.Request().Context(), frame), html); err != nil {
		return err
	}
	return c.HTMLBlob(status, html.Bytes())
}

// IsPartial reports whether a script asked, to update part of a page.
func IsPartial(c echo.Context) bool { return c.Request().Header.Get("HX-Request") != "" }

// Redirect sends the browser to a page of the console.
func Redirect(c echo.Context, path string) error {
	if IsPartial(c) {
		c.Response().Header().Set("HX-Redirect", path)
		return c.NoContent(http.StatusOK)
	}
	return c.Redirect(http.StatusSeeOther, path)
}

// Done redirects with news of an action: the error if there is one, else the message.
func Done(c echo.Context, path, message string, err error) error {
	flash := kit.Flash{Text: message}
	if err != nil {
		c.Set(failureKey, err)
		flash.Tone = kit.Error
		_, flash.Text = httpio.Explain(c, err)
	}
	setFlash(c, flash)
	return Redirect(c, path)
}

// Failure returns the error that Form, Done or Outcome has shown, if any.
func Failure(c echo.Context) error {
	err, _ := c.Get(failureKey).(error)
	return err
}

// Back returns the page that the request came from, or a fallback.
func Back(c echo.Context, fallback string) string {
	from, err := url.Parse(c.Request().Referer())
	if err != nil || from.Host != c.Request().Host {
		return fallback
	}
	return LocalPath(from.RequestURI(), fallback)
}

// LocalPath returns a path if it stays on this site, and otherwise a fallback.
func LocalPath(path, fallback string) string {
	// Browsers read //host and /\host as another site, and skip tabs and line ends.
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsAny(path, "\\\t\r\n") {
		return fallback
	}
	return path
}

// Download makes the response a file to save.
func Download(c echo.Context, name, contentType string) {
	c.Response().Header().Set(echo.HeaderContentType, contentType)
	c.Response().Header().Set(echo.HeaderContentDisposition, mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// Outcome is for a page that shows its own failure. It returns the status for
// err, and if there is one, words it in failure.
func Outcome(c echo.Context, err error, failure *string) (status int) {
	if err == nil {
		return http.StatusOK
	}
	c.Set(failureKey, err)
	status, *failure = httpio.Explain(c, err)
	return status
}
