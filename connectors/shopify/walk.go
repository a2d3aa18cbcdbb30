package shopify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// beginning is before any record of any store.
var beginning = time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC)

// listsLike reports whether one walk finds the records of both tables.
func (t *table) listsLike(other *table) bool {
	return t.is(other.resource) && !t.isMetafields() && !other.isMetafields() &&
		t.searchedBy == other.searchedBy && t.statusTerm() == other.statusTerm() && t.searchesChangedOrders() == other.searchesChangedOrders()
}

// searchesChangedOrders reports whether the rows of the window can be in an order of any age.
func (t *table) searchesChangedOrders() bool { return t.addedToOrders() && t.followed == byCreation }

// walk takes every record that may have a row in some table's window.
func (r *reader) walk(ctx context.Context) error {
	first, searched := r.tables[0], r.searched()
	switch {
	case first.isMetafields():
		return r.walkMetafields(ctx)
	case r.createdFilter == "":
		// Shopify cannot search these by time.
		return r.writeParts(ctx, r.noun, func() error {
			return r.each(ctx, r.list(r.selected), nil, func(listed node) error { return r.take(ctx, listed) })
		})
	case first.searchesChangedOrders():
		// The slices go by creation, which cannot change, so an order that is edited meanwhile stays in its slice.
		changed := byChange + ":>=" + searchTime(searched.Start.Add(-time.Minute))
		return r.scan(ctx, scan{span: r.allTime(), by: byCreation, sortBy: byChange, term: changed})
	}
	return r.scan(ctx, scan{span: searched, by: first.searchedBy, sortBy: first.searchedBy, term: first.statusTerm()})
}

// searched returns the range that covers those of all tables.
func (r *reader) searched() record.Range {
	all := r.tables[0].searched
	for _, t := range r.tables {
		if t.searched.Start.Before(all.Start) {
			all.Start = t.searched.Start
		}
		if t.searched.End.After(all.End) {
			all.End = t.searched.End
		}
	}
	return all
}

// allTime reaches past the run's start, since a payment can precede its order.
func (r *reader) allTime() record.Range {
	return record.Range{Start: beginning, End: r.run.Start.UTC().Truncate(time.Second).Add(time.Hour)}
}

// eachRecord visits the records of the resource's list. Levels are listed by
// location, since a change of stock need not touch its item.
func (r *reader) eachRecord(ctx context.Context, l list, visit func(node) error) error {
	if !r.is(inventoryLevels) {
		return r.each(ctx, l, nil, visit)
	}
	return r.each(ctx, locations.list(selectColumns(columns{graphQLID}, nil)), nil, func(location node) error {
		l.parent, l.parentID = []string{"location(id: $id)"}, fmt.Sprint(location["id"])
		err := r.each(ctx, l, nil, visit)
		if errors.Is(err, errGone) {
			return nil
		}
		return err
	})
}

// errSearchChanged asks for a list to be read again with another filter.
var errSearchChanged = errors.New("the search has changed")

// heed acts on Shopify's word that it ignored a filter. Times are checked again
// on each row, so an ignored one only makes the run slower.
func (r *reader) heed(warnings []searchWarning) error {
	for _, warning := range warnings {
		r.api.warn("Shopify ignored the filter %s: %s", warning.Field, warning.Message)
		switch {
		case warning.Field == "id":
			return errIDsIgnored
		case warning.Field == "status" && r.is(orders):
			return fault.Field(statusOption, "Shopify ignored this filter, and would give orders of every status").WithRemedy(everyStatus)
		case warning.Field == customers.createdFilter && r.createdFilter == warning.Field:
			r.createdFilter = byCreation
			return errSearchChanged
		}
	}
	return nil
}
