package shopify

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/record"
)

// mergeForADay runs a source every three hours, and returns the last version of each row that arrived.
func (s shop) mergeForADay() merged {
	table := merged{}
	for range 8 {
		s.Clock.Advance(3 * time.Hour)
		table.commit(s.T, s.MustFetch())
	}
	return table
}

func TestWhatTheSearchShowsAfterTheLookbackArrivesWithinADay(t *testing.T) {
	for _, field := range []string{"", "updated_at"} {
		s := newMerge(t, allOrders.With(option.Values{"incremental_field": field}), made("Order", 1, noon))
		s.wantIDs(1)
		s.Configure(func(c *fake.Settings) { c.IndexLag = 5 * time.Hour })
		s.Add(made("Order", 2, s.Now()))
		s.editOrders(1)
		table := s.mergeForADay()
		wantLine(t, []string{table["1"]}, `"note":"edited"`)
		wantLine(t, []string{table["2"]}, `"id":2`)
	}
}

func TestARecordThatShowsLateIsAppendedOnceWithinADay(t *testing.T) {
	for _, field := range []string{"created_at", "updated_at"} {
		s := newMerge(t, allOrders.With(option.Values{"incremental_field": field}), made("Order", 1, noon))
		s.Merges = false
		s.wantIDs(1)
		s.Configure(func(c *fake.Settings) { c.IndexLag = 5 * time.Hour })
		s.Add(made("Order", 2, s.Now()))
		s.mergeForADay()
		if ids := s.Table.Lines.Column(t, "id"); !slices.Equal(ids, []string{"1", "2"}) {
			t.Errorf("by %s, the table has the orders %v", field, ids)
		}
	}
}

func TestAChangeThatLeavesItsProductUnmarkedArrivesWithinADay(t *testing.T) {
	longAgo := noon.AddDate(-2, 0, 0)
	product := func(sku string) object {
		return made("Product", 1, longAgo).With(object{"variants": objects{made("ProductVariant", 1, longAgo).With(object{"sku": sku})}})
	}
	s := newStore(t, nil, product("old"))
	s.Harness = s.tables()["products"]
	s.Merges = true
	s.wantIDs(1)
	for _, sku := range []string{"new", "newer"} {
		s.Add(product(sku))
		wantLine(t, []string{s.mergeForADay()["1"]}, fmt.Sprintf(`"sku":%q`, sku))
	}
}

func TestOrdersAreReadAgainOnceADayAndForAWeek(t *testing.T) {
	s := newMerge(t, allOrders.With(option.Values{"from_date": "2026-01-01"}), made("Order", 1, epoch.Add(-8*day)), made("Order", 2, epoch.Add(-5*day)))
	s.wantIDs(1, 2)
	var read []string
	for range 12 {
		s.Clock.Advance(3 * time.Hour)
		read = append(read, s.MustFetch().Lines.Column(t, "id")...)
	}
	if !slices.Equal(read, []string{"2"}) {
		t.Errorf("got the orders %v in a day and a half, want 2 once", read)
	}
}

func TestNoCatchUpDoublesRowsOrGoesBehindTheStart(t *testing.T) {
	for name, change := range map[string]func(shop){
		"an append":            func(s shop) { s.Merges = false },
		"a cursor set by hand": func(s shop) { s.Cursor = record.Cursor{"position": "2026-11-04T00:00:00Z"} },
	} {
		s := newMerge(t, targetNamed("products").With(followingUpdates), made("Product", 1, noon))
		s.wantIDs(1)
		change(s)
		s.mergeForADay()
		if table := s.mergeForADay(); len(s.Table.Lines) != 1 {
			t.Errorf("%s: read %v again", name, table)
		}
	}
}
