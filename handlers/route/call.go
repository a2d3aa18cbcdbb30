package route

import (
	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
)

const callKey = "call"

// Call is one request's copy of its route.
type Call struct {
	Route
	// Name, if set, is what {name} stands for in the action's sentence.
	Name string
}

// Of returns the request's call. For an address that leads nowhere its route is zero.
func Of(c echo.Context) *Call {
	call, routed := c.Get(callKey).(*Call)
	if !routed {
		return &Call{}
	}
	return call
}

// LogAs replaces the declared action. It is for a route that does one of several
// things, such as a form with two buttons.
func LogAs(c echo.Context, kind catalog.AuditKind, sentence string, settings ...string) {
	Of(c).Action = Action{Kind: kind, Sentence: sentence, Settings: settings}
}

// LogNothing is for a request that turned out to do nothing, such as the first step of a form.
func LogNothing(c echo.Context) { Of(c).Action = Action{} }
