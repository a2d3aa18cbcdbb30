package auditlog

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"sluice/db/catalog"
	"sluice/handlers/httpio"
	"sluice/handlers/route"
)

var placeholder = regexp.MustCompile(`\{\w+\}`)

// describe fills in a call's action. The words before the first placeholder are
// the entry's action, and the rest is its target.
func describe(c echo.Context, call *route.Call) catalog.AuditEntry {
	sent := parameters(c, call)
	sentence := call.Action.Sentence
	action, _, _ := strings.Cut(sentence, "{")
	target := placeholder.ReplaceAllStringFunc(sentence[len(action):], func(braced string) string {
		name := strings.Trim(braced, "{}")
		switch {
		case name == "name" && call.Name != "":
			return call.Name
		case slices.Contains(c.ParamNames(), name):
			return httpio.PathText(c, name)
		default:
			return sent(name)
		}
	})
	entry := catalog.AuditEntry{Kind: call.Action.Kind, Action: strings.TrimSpace(action), Target: strings.TrimSpace(target)}
	for _, setting := range call.Action.Settings {
		if value := sent(setting); value != "" {
			entry.Fields = append(entry.Fields, catalog.AuditField{Setting: setting, To: value})
		}
	}
	return entry
}

// parameters returns a reader of what the request sent. It gives "" for what cannot be read.
func parameters(c echo.Context, call *route.Call) func(name string) string {
	if call.FileBody {
		return c.QueryParam
	}
	if call.Door == route.Console {
		return func(name string) string { return formValue(c.Request().Form, name) }
	}
	sent, err := httpio.ReadParams(c)
	if err != nil {
		return c.QueryParam
	}
	return sent.String
}

func formValue(form url.Values, name string) string {
	values := slices.DeleteFunc(slices.Clone(form[name]), func(value string) bool { return value == "" })
	// A ticked checkbox is followed by the hidden field that stands for an unticked one.
	if len(values) == 2 && values[1] == "false" {
		return values[0]
	}
	return strings.Join(slices.Compact(values), ", ")
}
