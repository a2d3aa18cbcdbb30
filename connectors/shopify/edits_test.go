package shopify

import (
	"slices"
	"testing"
	"time"

	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/record"
)

var incremental = option.Values{"incremental": "true"}

// beforeTheRange is earlier than the from_date that a shop starts with.
var beforeTheRange = noon.Add(-10 * day)

// newMerge is an incremental source that merges.
func newMerge(t *testing.T, options option.Values, records ...fake.Record) shop {
	s := newShop(t, incremental.With(options), records...)
	s.Merges = true
	return s
}

// editOrders edits some orders, and lets a minute pass.
func (s shop) editOrders(numbers ...int64) {
	for _, number := range numbers {
		s.Edit(fake.ID("Order", number), object{"note": "edited"})
	}
	s.Clock.Advance(time.Minute)
}

// withOneRowOfEachKind returns records whose rows all have one id and one time of creation.
func withOneRowOfEachKind(number int, at time.Time) objects {
	one := func(typeName string) objects { return objects{made(typeName, number, at)} }
	refund := made("Refund", number, at).With(object{"refundLineItems": one("RefundLineItem")})
	return objects{
		made("Order", number, at).With(object{
			"lineItems": one("LineItem"), "transactions": one("OrderTransaction"), "fulfillments": one("Fulfillment"), "refunds": objects{refund},
		}),
		made("Product", number, at).With(object{"variants": one("ProductVariant")}),
		made("Customer", number, at), made("AbandonedCheckout", number, at), made("InventoryItem", number, at), made("Location", number, at),
		level(1, number, 5, at),
	}
}

func TestAMergeBringsEditsToTheRowsCreatedInItsRange(t *testing.T) {
	for name := range rowsOfSampleStore {
		t.Run(name, func(t *testing.T) {
			target := targetOf(targetNamed(name))
			records := slices.Concat(withOneRowOfEachKind(1, beforeTheRange), withOneRowOfEachKind(2, noon))
			s := newMerge(t, targetNamed(name), records...)
			for range 3 {
				for _, edited := range records {
					s.Edit(edited["id"].(string), nil)
				}
				s.Clock.Advance(3 * time.Hour)
				output := s.MustFetch()
				wantColumn(t, output.Lines, target.key[0], 2)
				for _, row := range output.Lines.Records(t) {
					if len(row) != len(target.columns) {
						t.Errorf("got %d columns, want %d", len(row), len(target.columns))
					}
				}
			}
		})
	}
}

func TestTheFirstMergeEndsAtItsEndAndTheNextCatchesUp(t *testing.T) {
	s := newMerge(t, allOrders.With(option.Values{"to_date": ""}), series("Order", 3, noon.Add(-2*day), day)...)
	s.editOrders(1, 2)
	s.wantIDs(2)
	s.wantIDs(3, 2)
	s.Clock.Advance(2 * time.Hour)
	s.MustFetch()
	s.wantIDs()
}

func TestOnlyAMergeWithoutAFieldFollowsEdits(t *testing.T) {
	for name, change := range map[string]func(shop){
		"an append":  func(s shop) { s.Merges = false },
		"created_at": func(s shop) { s.Set(option.Values{"incremental_field": "created_at"}) },
		"a released cursor": func(s shop) {
			s.Cursor = record.Cursor{"position": "2026-11-01T00:00:00Z", "overlap_from": "2026-11-01T00:00:00Z", "known_by": "created_at"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newMerge(t, allOrders, made("Order", 1, noon))
			change(s)
			s.wantIDs(1)
			for range 2 {
				s.Clock.Advance(3 * time.Hour)
				s.editOrders(1)
				s.wantIDs()
			}
		})
	}
}

func TestMetafieldsGoByTheirDateTypeInAMerge(t *testing.T) {
	owner := object{"id": fake.ShopID, "metafields": objects{made("Metafield", 1, noon)}}
	for dateType, want := range map[string][]int{"created_at": nil, "updated_at": {1}} {
		s := newMerge(t, option.Values{"target": "metafields", "metafield_resource": "shop", "date_type": dateType}, owner)
		s.wantIDs(1)
		s.Edit(fake.ShopID, object{"metafields": objects{made("Metafield", 1, noon).With(object{"updatedAt": s.Now()})}})
		s.Clock.Advance(time.Minute)
		s.wantIDs(want...)
	}
}

func TestALaterStartDateLeavesNoRowStale(t *testing.T) {
	s := newMerge(t, allOrders, made("Order", 1, noon))
	s.wantIDs(1)
	s.Set(option.Values{"from_date": "2026-11-04"})
	s.editOrders(1)
	s.wantIDs(1)
}

func TestAMergeThatTurnsToAppendingDoublesNoRow(t *testing.T) {
	s := newMerge(t, allOrders, made("Order", 1, noon), made("Order", 2, epoch.Add(-time.Minute)))
	s.wantIDs(1, 2)
	s.Merges = false
	s.editOrders(1, 2)
	s.MustFetch()
	wantColumn(t, s.Table.Lines, "id", 1, 2)
}

func TestABackfillsRowsAreKeptCurrentOrTheJobSaysSo(t *testing.T) {
	for end, want := range map[time.Time][]int{noon: {1}, beforeTheRange.Add(day): nil} {
		s := newMerge(t, allOrders, made("Order", 1, beforeTheRange))
		s.wantIDs()
		s.Backfill = &record.Range{Start: beforeTheRange, End: end}
		s.wantIDs(1)
		s.Backfill = nil
		s.editOrders(1)
		s.wantIDs(want...)
		if flagged := len(s.Flags) > 0; flagged != (want == nil) {
			t.Errorf("up to %s: got the flags %q", end, s.Flags)
		}
	}
}

func TestAMergeIsFlaggedOnceItsFirstOrdersAreHidden(t *testing.T) {
	s := newMerge(t, allOrders)
	s.revoke("read_all_orders")
	for range 2 {
		s.MustFetch()
		s.Clock.Advance(30 * day)
	}
	if len(s.Flags) > 0 {
		t.Errorf("got the flags %q", s.Flags)
	}
	s.MustFetch()
	wantLine(t, s.Flags, "Edits and refunds of orders over 60 days old are missing")
}
