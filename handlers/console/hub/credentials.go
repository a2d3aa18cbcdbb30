package hub

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/handlers/console/credentials"
	"sluice/handlers/console/respond"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
	"sluice/jobs/source"
	"sluice/jobs/source/authentication"
	"sluice/views/kit"
	view "sluice/views/pages/hub"
)

// editing is an authentication's form, with what it started from.
type editing struct {
	view.AuthenticationForm
	spec  connectors.Spec
	saved catalog.Authentication
}

// edit returns the form that the address names, filled in with what was posted.
func (h *Handlers) edit(c echo.Context) (e editing, err error) {
	e.saved.Type = c.QueryParam("type")
	ctx, actor := httpio.Caller(c)
	if c.Param("id") != "new" {
		if e.saved, err = h.Authentications.Own(ctx, actor, httpio.PathID(c, "id")); err != nil {
			return e, err
		}
	}
	if e.spec, err = h.authenticable(e.saved.Type); err != nil {
		return e, err
	}
	e.ID, e.Name, e.Connector = e.saved.ID, e.saved.Name, connectorOf(e.spec)
	e.DemoKeys = h.DemoKeys(e.spec.Type)
	e.Credentials = credentials.Form(e.spec.Authentication, "", e.saved.Options)
	e.Seen = authentication.Version(e.saved)
	if request := c.Request(); request.Method == http.MethodPost {
		e.Name, e.Seen = request.PostForm.Get("name"), request.PostForm.Get(view.SeenField)
		credentials.Read(&e.Credentials, request.PostForm)
	}
	return e, nil
}

func (e editing) filled() authentication.Form {
	return authentication.Form{ID: e.ID, Type: e.spec.Type, Name: e.Name, Options: e.Credentials.Values, Seen: e.Seen}
}

func (h *Handlers) showAuthentication(c echo.Context) error {
	e, err := h.edit(c)
	if err != nil {
		return err
	}
	return respond.Page(c, view.AuthenticationPage(e.AuthenticationForm))
}

// checkAuthentication answers as a field is left. It connects to nothing.
func (h *Handlers) checkAuthentication(c echo.Context) error {
	e, err := h.edit(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, kit.ErrorsOf(h.check(c, e), ""))
}

func (h *Handlers) check(c echo.Context, e editing) error {
	_, actor := httpio.Caller(c)
	_, err := authentication.Seal(h.Authentications.Box, actor, e.spec, e.Credentials.Values, authentication.Of(e.saved))
	return err
}

func (h *Handlers) submitAuthentication(c echo.Context) error {
	e, err := h.edit(c)
	if err != nil {
		return err
	}
	ctx, actor := httpio.Caller(c)
	step := view.Step(c.FormValue(view.StepField))
	switch step {
	case view.Back:
		route.LogNothing(c)
		return respond.Page(c, view.AuthenticationPage(e.AuthenticationForm))
	case view.Done:
		e.Naming = true
		return h.save(c, e)
	}
	if e.ID == 0 {
		route.LogAs(c, catalog.AuditRun, "try new credentials for the connector {type}")
	}
	if err := h.check(c, e); err != nil {
		return e.refuse(c, err)
	}
	if step != view.SkipTest {
		if err := h.Authentications.Try(ctx, actor, e.filled()); err != nil {
			// A form that is out of date was refused before any test.
			if e.Seen == "" || e.Seen == authentication.Version(e.saved) {
				e.TestError = e.summarize(err)
			}
			return e.refuse(c, err)
		}
	}
	if e.ID != 0 {
		return h.save(c, e)
	}
	e.Naming, e.Connected = true, step != view.SkipTest
	return respond.Page(c, view.AuthenticationPage(e.AuthenticationForm))
}

// summarize points to the field that a failed test blames, which shows the message itself.
func (e editing) summarize(err error) string {
	blamed := fault.All(err)[0].Field
	if fields := e.spec.Authentication.Where(func(f option.Field) bool { return f.Name == blamed }); len(fields) > 0 {
		return "See " + fields[0].Label + ", above."
	}
	return err.Error()
}

func (e editing) refuse(c echo.Context, err error) error {
	e.Credentials.Errors = kit.ErrorsOf(err, "")
	if e.TestError != "" {
		delete(e.Credentials.Errors, "")
	}
	return respond.Form(c, err, view.AuthenticationPage(e.AuthenticationForm))
}

func (h *Handlers) save(c echo.Context, e editing) error {
	ctx, actor := httpio.Caller(c)
	saved, err := h.Sources.SaveAuthentication(ctx, actor, e.filled(), source.CursorChoice(c.FormValue(view.CursorField)))
	if fault.KindOf(err) == fault.Unconfirmed {
		e.Question, e.Untested = kit.ErrorsOf(err, "")[source.ConfirmCursor], view.Step(c.FormValue(view.StepField)) == view.SkipTest
		return respond.Form(c, err, view.AuthenticationPage(e.AuthenticationForm))
	}
	if err != nil {
		return e.refuse(c, err)
	}
	_ = h.Authentications.Test(ctx, actor, saved.ID) // it records how it went, and the list shows that
	return respond.Done(c, authenticationsPath, "Saved "+saved.Name+".", nil)
}
