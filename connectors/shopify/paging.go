package shopify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/db/fault"
)

// list is one connection, at the root of a query or inside a record.
type list struct {
	// parent is the path to the record that has the connection, and parentID its $id.
	parent   []string
	parentID string
	field    string
	// arguments are those besides the page's and the search.
	arguments []string
	search    string
	pageSize  int
	nodes     *selection
}

func (r resource) list(nodes *selection) list {
	l := list{field: r.field, pageSize: r.pageSize, nodes: nodes}
	if r.arguments != "" {
		l.arguments = []string{r.arguments}
	}
	return l
}

func (l list) request(after any) request {
	declared, variables := []string{"$after: String"}, node{"after": after}
	arguments := append(slices.Clone(l.arguments), "after: $after")
	if l.search != "" {
		declared, arguments = append(declared, "$search: String"), append(arguments, "query: $search")
		variables["search"] = l.search
	}
	if l.parentID != "" {
		declared = append(declared, "$id: ID!")
		variables["id"] = l.parentID
	}
	return request{
		variables: func(scale) node { return variables },
		query: func(size scale) string {
			root := &selection{}
			root.reach(l.parent...).reach(fmt.Sprintf("%s(first: %d, %s) %s",
				l.field, size.of(l.pageSize), strings.Join(arguments, ", "), l.nodes.page(size)))
			return "query(" + strings.Join(declared, ", ") + ") " + root.fields(size)
		},
	}
}

// errGone says that a record was deleted between two of its pages.
var errGone = errors.New("the record is gone")

// each visits a list's nodes, from the start if after is nil.
func (r *reader) each(ctx context.Context, l list, after any, visit func(node) error) error {
	cursors := map[string]bool{}
	for {
		got, err := r.ask(ctx, l.request(after))
		if err != nil {
			return err
		}
		if err := r.heed(got.warnings()); err != nil {
			return err
		}
		parent := follow(got.Data, l.parent...)
		if parent == nil {
			return errGone
		}
		page := follow(parent, l.field)
		for _, n := range nodes(follow(page, "nodes")) {
			if err := visit(n); err != nil {
				return err
			}
		}
		cursor, err := nextCursor(page, l.field)
		if err != nil || cursor == "" {
			return err
		}
		if cursors[cursor] {
			return fault.New(fault.Temporary, "Shopify gave the same page of %s twice", l.field)
		}
		cursors[cursor], after = true, cursor
	}
}

// nextCursor returns "" only if a page says that it is the last.
func nextCursor(page any, field string) (string, error) {
	if follow(page, "pageInfo", "hasNextPage") == false {
		return "", nil
	}
	if cursor, _ := follow(page, "pageInfo", "endCursor").(string); cursor != "" {
		return cursor, nil
	}
	return "", fault.New(fault.Temporary, "Shopify did not say where the list of %s goes on", field)
}
