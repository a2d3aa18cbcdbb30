package shopify

import (
	"context"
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

// missingScope names what the app would need to read a target, or returns "".
func (t target) missingScope(granted scopes) string {
	switch {
	case !granted.allow(t.scopes...):
		return strings.Join(t.scopes, " or ")
	case t.is(inventoryLevels) && !granted.allow(locations.scopes...):
		return strings.Join(locations.scopes, " or ")
	}
	return ""
}

// store is what a connection learns.
type store struct {
	granted  scopes
	timezone string
}

// connect checks the credentials.
func (c *client) connect(ctx context.Context) (store, error) {
	got, err := c.ask(ctx, request{query: func(scale) string {
		return "{ shop { name myshopifyDomain ianaTimezone } currentAppInstallation { accessScopes { handle } } }"
	}})
	if err != nil {
		return store{}, err
	}
	var found store
	found.timezone, _ = follow(got.Data, "shop", "ianaTimezone").(string)
	for _, handle := range items(follow(got.Data, "currentAppInstallation", "accessScopes", "handle")) {
		found.granted = append(found.granted, fmt.Sprint(handle))
	}
	c.Run.Logf("Connected to %v (%v), with the scopes %s",
		follow(got.Data, "shop", "name"), follow(got.Data, "shop", "myshopifyDomain"), strings.Join(found.granted, ", "))
	return found, nil
}

// checkAccess finds what Shopify would leave out without an error.
func (t *table) checkAccess(granted scopes) error {
	if missing := t.missingScope(granted); missing != "" {
		return fault.New(fault.Forbidden, "the app may not read %s: give it the %s scope, and approve the change in the store", t.noun, missing)
	}
	t.flagUnreadable(granted)
	switch {
	case !t.oldOrdersHidden(granted):
	case t.isMetafields() && !t.run.Options.Bool(ownerOf(t.run.Options).allOption()):
		// The lookup by ids finds out whether any order is hidden.
	case t.isMetafields():
		return t.partialHistory("the metafields of old orders are not visible")
	case t.window.Start.Before(t.run.Now().Add(-visibleHistory)):
		return t.partialHistory("the window starts over 60 days ago, so it is not all visible")
	case t.followed == byChange, t.addedToOrders(), t.kept.Start.Before(t.run.Now().Add(-visibleHistory)):
		t.run.Flagf("Edits and refunds of orders over 60 days old are missing from %s: the app lacks the read_all_orders scope", t.name)
	}
	return nil
}

func (t *table) flagUnreadable(granted scopes) {
	var needed []string
	byScope := map[string][]string{}
	for _, c := range t.columns {
		for _, part := range append(columns{c}, c.members...) {
			if granted.allow(part.scopes...) {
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
		t.run.Flagf("Left empty in %s, since the app lacks the %s scope: %s", t.name, scope, strings.Join(byScope[scope], ", "))
	}
}

func (t target) oldOrdersHidden(granted scopes) bool {
	return t.is(orders) && !granted.allow("read_all_orders")
}

// partialHistory fails the table for want of old orders, or flags it if that is allowed.
func (t *table) partialHistory(problem string) error {
	problem += ": without the read_all_orders scope, orders over 60 days old are hidden"
	if t.run.Options.Bool(allowPartialHistory) {
		t.run.Flagf("Partial history in %s: %s", t.name, problem)
		return nil
	}
	return fault.New(fault.Forbidden, "%s. Shopify grants that scope on request", problem).
		WithRemedy(fault.Set("Load the last 60 days of orders", "in."+allowPartialHistory, "true"))
}
