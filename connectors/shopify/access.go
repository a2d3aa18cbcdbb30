package shopify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/db/fault"
)

// visibleHistory is how old an order can be before it needs read_all_orders.
const visibleHistory = 60 * 24 * time.Hour

// scopes are what the store has granted to the app.
type scopes []string

// allow reports whether any one of the needed scopes is granted, or none is needed.
func (s scopes) allow(needed ...string) bool {
	return len(needed) == 0 || slices.ContainsFunc(needed, func(read string) bool {
		return slices.Contains(s, read) || slices.Contains(s, strings.Replace(read, "read_", "write_", 1))
	})
}

func (s scopes) require(r resource) error {
	if s.allow(r.scopes...) {
		return nil
	}
	return fault.New(fault.Forbidden, "the app may not read %s: give it the %s scope, and approve the change in the store",
		r.noun, strings.Join(r.scopes, " or "))
}

// connect checks the credentials and returns the app's scopes.
func (c *client) connect(ctx context.Context) (scopes, error) {
	got, err := c.ask(ctx, request{query: func(scale) string {
		return "{ shop { name myshopifyDomain } currentAppInstallation { accessScopes { handle } } }"
	}})
	if err != nil {
		return nil, err
	}
	var granted scopes
	for _, handle := range items(follow(got.Data, "currentAppInstallation", "accessScopes", "handle")) {
		granted = append(granted, fmt.Sprint(handle))
	}
	c.Run.Logf("Connected to %v (%v), with the scopes %s",
		follow(got.Data, "shop", "name"), follow(got.Data, "shop", "myshopifyDomain"), strings.Join(granted, ", "))
	return granted, nil
}

// checkAccess finds what Shopify would leave out without an error.
func (r *reader) checkAccess() error {
	if err := r.granted.require(r.resource); err != nil {
		return err
	}
	r.flagUnreadable(r.columns)
	switch {
	case !r.oldOrdersHidden(), r.run.Options["target"] == "metafields":
	case r.window.Start.Before(r.run.Now().Add(-visibleHistory)):
		return r.partialHistory("the window starts on " + r.window.Start.UTC().Format(time.DateOnly) + ", so it is not all visible")
	case r.followed == "updated_at", r.run.Options["target"] == "transactions":
		r.run.Flagf("Edits and refunds of orders over 60 days old are missing: the app lacks the read_all_orders scope")
	}
	return nil
}

func (r *reader) flagUnreadable(cs columns) {
	var needed []string
	byScope := map[string][]string{}
	for _, c := range cs {
		for _, part := range append(columns{c}, c.members...) {
			if r.granted.allow(part.scopes...) {
				continue
			}
			scope, name := part.scopes[0], c.name
			if part.name != name {
				name += "." + part.name
			}
			if byScope[scope] == nil {
				needed = append(needed, scope)
			}
			byScope[scope] = append(byScope[scope], name)
		}
	}
	for _, scope := range needed {
		r.run.Flagf("Left empty, since the app lacks the %s scope: %s", scope, strings.Join(byScope[scope], ", "))
	}
}

func (r *reader) oldOrdersHidden() bool {
	return r.typeName == orders.typeName && !r.granted.allow("read_all_orders")
}

// partialHistory fails the run for want of old orders, or flags it if that is allowed.
func (r *reader) partialHistory(problem string) error {
	problem += ": without the read_all_orders scope, orders over 60 days old are hidden"
	if r.run.Options.Bool(allowPartialHistory) {
		r.run.Flagf("Partial history: %s", problem)
		return nil
	}
	return fault.New(fault.Forbidden, "%s. Request that scope for the app", problem).
		WithRemedy(fault.Set("Load the last 60 days of orders", "in."+allowPartialHistory, "true"))
}

// protectedError is Shopify's refusal to show customer data.
type protectedError struct {
	// paths lead from a listed record to each refused field. An empty one is the record itself.
	paths [][]string
}

const enableProtected = "enable protected customer data, with name, email, phone and address, under the app's Settings, Access requests"

func (*protectedError) Error() string {
	return "the app is not approved to read protected customer data"
}

// ask is the client's, except that it stops selecting refused fields if it may.
// The nulls in a refusal cannot be used: they spread to the objects around them.
func (r *reader) ask(ctx context.Context, call request) (reply, error) {
	for {
		got, err := r.api.ask(ctx, call)
		refusal, refused := errors.AsType[*protectedError](err)
		if !refused {
			return got, err
		}
		if err := r.skipProtected(refusal); err != nil {
			return reply{}, err
		}
	}
}

func (r *reader) skipProtected(refusal *protectedError) error {
	var names []string
	for _, path := range refusal.paths {
		if r.isEssential(path) {
			return fault.New(fault.Forbidden, "%w, which covers all %s: %s", refusal, r.noun, enableProtected)
		}
		if r.selected.drop(path) {
			names = append(names, strings.Join(path, "."))
		}
	}
	switch fields := strings.Join(names, ", "); {
	case fields == "":
		return fault.New(fault.Forbidden, "%w: %s", refusal, enableProtected)
	case !r.run.Options.Bool(skipProtectedFields):
		return fault.New(fault.Forbidden, "%w (%s): %s", refusal, fields, enableProtected).
			WithRemedy(fault.Set("Load without the protected fields", "in."+skipProtectedFields, "true"))
	default:
		r.run.Flagf("Left empty, since the app is not approved to read them: %s", fields)
		return nil
	}
}

// isEssential reports whether rows would be lost without a field.
func (r *reader) isEssential(path []string) bool {
	if r.rowsIn != nil && len(path) > 0 && path[0] == r.rowsIn.path[0] {
		path = path[1:]
	}
	return len(path) == 0 || slices.Contains([]string{"id", "createdAt", "updatedAt"}, path[0])
}
