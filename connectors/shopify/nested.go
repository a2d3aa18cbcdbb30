package shopify

import (
	"context"
	"fmt"
	"slices"

	"sluice/db/fault"
)

// nestedList is a connection inside a listed record.
type nestedList struct {
	// path leads from the record to the objects that have the connection.
	path []string
	*selection
}

// nestedLists finds the connections in a selection.
func (s *selection) nestedLists(path ...string) []nestedList {
	var found []nestedList
	for _, child := range s.children {
		if child.isConnection() {
			found = append(found, nestedList{path, child})
		} else {
			found = append(found, child.nestedLists(append(slices.Clone(path), child.step)...)...)
		}
	}
	return found
}

// owners returns the objects of a record that have the list: itself, or its refunds.
func (l nestedList) owners(listed node) []node {
	if len(l.path) == 0 {
		return []node{listed}
	}
	return nodes(follow(listed, l.path...))
}

func (l nestedList) isCut(owner node) bool {
	return follow(owner[l.step], "pageInfo", "hasNextPage") != false
}

// complete fetches the rest of each list in a record.
func (r *reader) complete(ctx context.Context, listed node) error {
	for _, l := range r.selected.nestedLists() {
		for _, owner := range l.owners(listed) {
			if !l.isCut(owner) {
				continue
			}
			if err := r.readRest(ctx, l, owner); err != nil {
				return err
			}
		}
	}
	return checkTransactions(listed)
}

func (r *reader) readRest(ctx context.Context, l nestedList, owner node) error {
	var after any
	if owner[l.step] != nil {
		cursor, err := nextCursor(owner[l.step], l.step)
		if err != nil {
			return err
		}
		after = cursor
	}
	rest := list{parent: []string{"shop"}, field: l.step, pageSize: largestPage, nodes: l.selection}
	if r.typeName != shopType {
		rest.parent, rest.parentID = []string{"node(id: $id)", "on " + typeOf(owner)}, fmt.Sprint(owner["id"])
	}
	all := items(follow(owner[l.step], "nodes"))
	err := r.each(ctx, rest, after, func(n node) error {
		all = append(all, n)
		return nil
	})
	owner[l.step] = node{"nodes": all}
	return err
}

// checkTransactions guards the one list of rows that has no pages.
func checkTransactions(order node) error {
	got, count := int64(len(items(order["transactions"]))), countOf(order["transactionsCount"])
	if got < count {
		return fault.New(fault.Temporary, "Shopify gave %d of the %d transactions of %v", got, count, order["id"])
	}
	return nil
}
