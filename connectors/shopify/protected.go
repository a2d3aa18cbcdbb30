package shopify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
)

// protectedError is Shopify's refusal to show customer data.
type protectedError struct {
	// paths lead from a listed record to each refused field. An empty one is the record itself.
	paths [][]string
	// said is Shopify's message, which is shown in case it names another cause.
	said string
}

const enableProtected = "enable protected customer data, with name, email, phone and address, under the app's Settings, Access requests"

func (e *protectedError) Error() string {
	return fmt.Sprintf("Shopify answered %q, as it does to an app that is not approved to read protected customer data", e.said)
}

// ask is the client's, except that it stops selecting the fields that are refused.
// The nulls in a refusal cannot be used: they spread to the objects around them.
func (r *reader) ask(ctx context.Context, call request) (reply, error) {
	for {
		got, err := r.api.ask(ctx, call)
		refusal, refused := errors.AsType[*protectedError](err)
		if !refused {
			return got, err
		}
		if err := r.dropProtected(refusal); err != nil {
			return reply{}, err
		}
	}
}

// dropProtected lets the tables that need none of the refused fields go on.
func (r *reader) dropProtected(refusal *protectedError) error {
	dropped := false
	for _, path := range refusal.paths {
		if isEssential(path) {
			return fault.New(fault.Forbidden, "%w, which covers all %s: %s", refusal, r.noun, enableProtected)
		}
		dropped = r.selected.drop(path) || dropped
	}
	if !dropped {
		return fault.New(fault.Forbidden, "%w: %s", refusal, enableProtected)
	}
	for _, t := range r.tables {
		if !t.failed() {
			t.failure = t.skipProtected(refusal)
		}
	}
	return r.checkFinished()
}

func (t *table) skipProtected(refusal *protectedError) error {
	var names []string
	for _, path := range refusal.paths {
		if !t.selected.drop(path) {
			continue
		}
		if isEssential(t.belowRows(path)) {
			return fault.New(fault.Forbidden, "%w, which covers all %s: %s", refusal, t.name, enableProtected)
		}
		names = append(names, strings.Join(path, "."))
	}
	switch fields := strings.Join(names, ", "); {
	case fields == "":
	case !t.run.Options.Bool(skipProtectedFields):
		return fault.New(fault.Forbidden, "%w (%s): %s", refusal, fields, enableProtected).
			WithRemedy(fault.Set("Load without the protected fields", "in."+skipProtectedFields, "true"))
	default:
		t.run.Flagf("Left empty in %s, since the app is not approved to read them: %s", t.name, fault.Subject(fields))
	}
	return nil
}

// belowRows returns what is left of a path after the lists that lead to the rows.
func (t target) belowRows(path []string) []string {
	for _, list := range t.rowsIn {
		if len(path) > 0 && path[0] == list.path[0] {
			path = path[1:]
		}
	}
	return path
}

// isEssential reports whether an object would be lost without the field at a path in it.
func isEssential(path []string) bool {
	return len(path) == 0 || slices.Contains([]string{"id", "createdAt", "updatedAt"}, path[0])
}
