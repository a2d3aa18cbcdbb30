package shopify

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// walkWindow reads the records whose own time is in the window.
func (r *reader) walkWindow(ctx context.Context) error {
	s := scan{span: r.window, by: r.followed, sortBy: r.followed}
	switch status := r.run.Options["order_status"]; {
	case r.typeName == products.typeName:
		s.term = "status:active,archived,draft,unlisted" // the default is active alone
	case status == "canceled":
		s.term = "status:cancelled"
	case status == "open", status == "closed":
		s.term = "status:" + status
	}
	return r.scan(ctx, s)
}

// walkTransactions reads every order that has changed since the window began,
// since a refund can belong to an order of any age. It slices by creation,
// which cannot change, so an order edited meanwhile is in exactly one slice.
func (r *reader) walkTransactions(ctx context.Context) error {
	r.selected.reach("transactionsCount", "count")
	return r.scan(ctx, scan{
		span: r.allTime(), by: "created_at", sortBy: "updated_at",
		term: "updated_at:>=" + searchTime(r.window.Start.Add(-time.Minute)),
	})
}

// allTime reaches past the run's start, since a payment can precede its order.
func (r *reader) allTime() record.Range {
	return record.Range{Start: time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC), End: r.run.Start.UTC().Truncate(time.Second).Add(time.Hour)}
}

// walkLocations reads them all, since Shopify cannot search them by time.
func (r *reader) walkLocations(ctx context.Context) error {
	return r.writePart(r.noun, func() error {
		return r.each(ctx, r.list(r.selected), nil, func(location node) error { return r.take(ctx, location) })
	})
}

// walkLevels goes through locations: a change of stock need not touch its item.
func (r *reader) walkLevels(ctx context.Context) error {
	if err := r.granted.require(locations); err != nil {
		return err
	}
	s := scan{span: r.window, by: r.followed, locations: []string{}}
	err := r.each(ctx, locations.list(selectColumns(columns{graphQLID}, nil)), nil, func(location node) error {
		s.locations = append(s.locations, fmt.Sprint(location["id"]))
		return nil
	})
	if err != nil {
		return err
	}
	return r.scan(ctx, s)
}

// errSearchChanged asks for a list to be read again with another filter.
var errSearchChanged = errors.New("the search has changed")

// heed acts on Shopify's word that it ignored a filter. Times are checked again
// on each row, so an ignored one only makes the run slower.
func (r *reader) heed(warnings []searchWarning) error {
	for _, warning := range warnings {
		r.api.warn("Shopify ignored the filter %s: %s", warning.Field, warning.Message)
		switch {
		case warning.Field == "status" && r.typeName == orders.typeName:
			return fault.Field("order_status", "Shopify ignored this filter, and would give orders of every status; choose any")
		case warning.Field == customers.createdFilter && r.createdFilter == warning.Field:
			r.createdFilter = "created_at"
			return errSearchChanged
		}
	}
	return nil
}
