package shopify

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
	"sluice/db/fault"
	"sluice/db/record"
)

func TestWindowsAreExactThoughSearchesAreNot(t *testing.T) {
	start := time.Date(2026, 11, 1, 0, 0, 0, 0, time.UTC)
	for name, typeName := range map[string]string{
		"orders": "Order", "products": "Product", "customers": "Customer", "inventory/inventory_items": "InventoryItem", "inventory/locations": "Location",
	} {
		for _, options := range []option.Values{{"to_date": ""}, {"to_date": "2026-11-02T00:00:00.000Z"}, followingUpdates.With(option.Values{"to_date": ""})} {
			records := objects{
				made(typeName, 1, start.Add(-time.Second)), made(typeName, 2, start),
				made(typeName, 3, start.Add(day-time.Second)), made(typeName, 4, start.Add(day)),
			}
			s := newShop(t, targetNamed(name).With(options), records...)
			s.wantIDs(2, 3)
			wantLine(t, s.Logs, "2026-11-01T00:00:00Z to 2026-11-02T00:00:00Z")
			s.Cursor = nil
			s.Set(option.Values{"to_date": "", "fetch_days": "2"})
			s.wantIDs(2, 3, 4)
		}
	}
}

// ordersOfEachStatus are open, closed and cancelled.
func ordersOfEachStatus() objects {
	all := series("Order", 3, noon, 0)
	all[1]["closedAt"], all[2]["cancelledAt"] = noon, noon
	return all
}

func TestAChosenStatusIsNotFlagged(t *testing.T) {
	for status, want := range map[string][]int{"open": {1}, "closed": {2}, "canceled": {3}, "any": {1, 2, 3}} {
		s := newShop(t, option.Values{"target": "orders", "order_status": status}, ordersOfEachStatus()...)
		s.wantIDs(want...)
		wantLine(t, s.Logs, "order status "+status)
		if len(s.Flags) > 0 {
			t.Errorf("%s: got the flags %q", status, s.Flags)
		}
	}
}

func TestAOneOffReadsOpenOrdersAndSaysWhatItLeftOut(t *testing.T) {
	s := newShop(t, option.Values{"target": "orders"}, ordersOfEachStatus()...)
	s.wantIDs(1)
	wantLine(t, s.Flags, "Left out 2 of the window's 3 orders", "in.order_status: any")
}

func TestAnIncrementalLoadReadsEveryStatus(t *testing.T) {
	s := newShop(t, followingUpdates.With(option.Values{"target": "orders"}), ordersOfEachStatus()...)
	s.wantIDs(1, 2, 3)
	s.Edit(fake.ID("Order", 1), object{"closedAt": s.Now()})
	s.Clock.Advance(time.Minute)
	s.wantIDs(1)
}

func TestACursorFromWhenOpenWasTheDefaultKeepsIt(t *testing.T) {
	s := newShop(t, followingUpdates.With(option.Values{"target": "orders"}), ordersOfEachStatus()...)
	s.Cursor = record.Cursor{"position": "2026-11-01T00:00:00Z", "overlap_from": "2026-11-01T00:00:00Z", "known_by": "updated_at"}
	s.wantIDs(1)
	wantLine(t, s.Flags, "Left out 2")
	s.Edit(fake.ID("Order", 2), nil)
	s.Clock.Advance(time.Minute)
	s.wantIDs()

	s.Cursor = record.Cursor{"position": "2026-11-01T00:00:00Z"}
	s.wantIDs(1, 3, 2)
}

func TestAnIgnoredStatusFailsTheRun(t *testing.T) {
	s := newShop(t, option.Values{"target": "orders"})
	s.Inject(conformance.Between(1, 99, conformance.Answer(http.StatusOK, `{"data":{},"extensions":{"search":[{"warnings":[{"field":"status"}]}]}}`)))
	s.wantFault(fault.Invalid, "order_status: ")
}

func TestAnIgnoredTimeFilterChangesNoRow(t *testing.T) {
	s := open(conformance.New(t, &connector{sliceSize: 2}), allOrders, series("Order", 6, noon.Add(-4*day), day)...)
	s.Configure(func(c *fake.Settings) { c.Filters = nil })
	s.wantIDs(4, 5, 6)
	wantLine(t, s.Logs, "ignored the filter created_at")
	if len(s.Requests()) != 3 || len(s.Flags) > 0 {
		t.Errorf("got %d requests and the flags %q", len(s.Requests()), s.Flags)
	}
}

func TestCustomersFallBackToCreatedAt(t *testing.T) {
	s := newShop(t, targetNamed("customers"), made("Customer", 1, noon.Add(-9*day)), made("Customer", 2, noon))
	s.Configure(func(c *fake.Settings) { c.Filters["customers"] = []string{"created_at"} })
	var searches []string
	s.onQuery(func(query fake.Query) { searches = append(searches, fmt.Sprint(query.Variables["search"])) })
	s.wantIDs(2)
	wantLine(t, searches[len(searches)-1:], "created_at:>='2026-10-31T00:00:00Z'")
}

func TestManyRowsShareOneTimestamp(t *testing.T) {
	s := open(conformance.New(t, &connector{sliceSize: 30}), allOrders.With(followingUpdates), series("Order", twoPages, epoch.Add(-time.Minute), 0)...)
	for range 2 {
		s.MustFetch()
		s.Clock.Advance(time.Minute)
	}
	wantColumn(t, s.Table.Lines, "id", upTo(twoPages)...)
}

func TestAShortfallStopsTheRun(t *testing.T) {
	s := newShop(t, allOrders, made("Order", 1, noon))
	s.Inject(func(n int, _ *http.Request) conformance.Fault {
		if isCount := n%2 == 1; isCount {
			return conformance.Answer(http.StatusOK, `{"data":{"ordersCount":{"count":2}}}`)
		}
		return nil
	})
	s.takeRemedy(s.wantFault(fault.Temporary, "counts 2 orders", "listed 1"), "in.allow_shortfall")
	s.wantIDs(1)
	wantLine(t, s.Flags, "counts 2 orders", "listed 1")
}

// The index knows each product by a time that is up to ten days from its own, and
// catches up at random while the run reads, breaks off and resumes.
func TestRecordsThatTheIndexMisplacesArriveOnce(t *testing.T) {
	for seed := range uint64(4) {
		random := rand.New(rand.NewPCG(seed, 1))
		options := followingUpdates.With(option.Values{"target": "products", "from_date": "2026-01-01", "retry_limit": "1"})
		s := open(conformance.New(t, &connector{sliceSize: 10}), options)
		for _, product := range series("Product", 100, epoch.Add(-130*day), day) {
			s.Configure(func(c *fake.Settings) { c.IndexLag = 0 })
			s.Add(product)
			s.Configure(func(c *fake.Settings) { c.IndexLag = time.Duration(1+random.IntN(60)) * time.Second })
			trailed := product["updatedAt"].(time.Time).AddDate(0, 0, random.IntN(10))
			s.Add(product.With(object{"updatedAt": trailed}))
		}
		pages := 0
		s.onQuery(func(query fake.Query) {
			if !strings.Contains(query.Text, "products(") {
				return
			}
			s.Clock.Advance(4 * time.Second)
			pages++
			if pages == 6 {
				s.Inject(conformance.Between(0, 999, conformance.Answer(http.StatusServiceUnavailable, "")))
			}
		})
		s.wantFault(fault.Temporary, "503")
		s.Inject(nil)
		got := s.MustFetch().Lines.Column(t, "id")
		wantLine(t, s.Logs, "Going on from")
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(got)))); len(got) != 100 || distinct != 100 {
			t.Errorf("seed %d: got %d rows of %d products, want 100", seed, len(got), distinct)
		}
	}
}

func TestABackfillOfYearsIsSplitAndResumed(t *testing.T) {
	orders := series("Order", 200, epoch.AddDate(-4, 0, 0), 7*day)
	s := open(conformance.New(t, &connector{sliceSize: 30}), allOrders.With(option.Values{"from_date": "2022-01-01"}), orders...)
	s.Configure(func(c *fake.Settings) { c.PagingLimit = 40 })
	var searches []string
	s.onQuery(func(query fake.Query) {
		if strings.Contains(query.Text, "orders(") {
			searches = append(searches, fmt.Sprint(query.Variables["search"]))
			if len(searches) == 4 {
				s.Inject(conformance.Between(0, 999, conformance.Answer(http.StatusServiceUnavailable, "")))
			}
		}
	})
	s.wantFault(fault.Temporary, "503")
	s.Inject(nil)
	s.wantIDs(upTo(200)...)
	if first := searches[0][:len("created_at:>='2021-12-31")]; strings.Count(strings.Join(searches, " "), first) != 1 {
		t.Errorf("the retry started again: %q", searches)
	}
	wantLine(t, s.Logs, "Rows of orders in the window: 200")
}

func TestLevelsOfEveryLocationOverYears(t *testing.T) {
	s := newShop(t, targetNamed("inventory/inventory_levels").With(option.Values{"from_date": "2023-11-02T12:00:00Z"}), series("Location", 2, noon.AddDate(-9, 0, 0), 0)...)
	s.Add(level(1, 7, 1, noon.AddDate(-3, 0, 0)), level(2, 7, 2, noon.AddDate(-2, 0, 0)), level(1, 8, 3, noon), level(2, 9, 0, noon.AddDate(-4, 0, 0)))
	wantColumn(t, s.MustFetch().Lines, "available", 1, 3, 2)
}

func TestAPreviewStopsEarly(t *testing.T) {
	s := newShop(t, allOrders, series("Order", 200, noon, 0)...)
	s.Sample = 3
	s.wantIDs(1, 2, 3)
	if got := len(s.Requests()); got != 2 {
		t.Errorf("got %d requests, want 2", got)
	}
}

func TestARefundOfAnOldOrderArrivesOnce(t *testing.T) {
	old := epoch.Add(-200 * day)
	sale := made("OrderTransaction", 1, old)
	s := newShop(t, targetNamed("transactions").With(option.Values{"incremental": "true"}), made("Order", 1, old).With(object{"transactions": objects{sale}}))
	s.wantIDs()
	s.Edit(fake.ID("Order", 1), object{"transactions": objects{sale, made("OrderTransaction", 2, s.Now())}})
	for range 3 {
		s.Clock.Advance(20 * time.Minute)
		s.MustFetch()
	}
	wantColumn(t, s.Table.Lines, "id", 2)
}

func TestTransactionsOfOrdersEditedMidRunComeOnce(t *testing.T) {
	s := newShop(t, targetNamed("transactions").With(option.Values{"to_date": "2026-11-03"}))
	for i, order := range series("Order", twoPages, noon, time.Second) {
		s.Add(order.With(object{"transactions": objects{made("OrderTransaction", i+1, noon)}}))
	}
	s.onSecondPage(func() {
		s.Edit(fake.ID("Order", 1), nil)
		s.Edit(fake.ID("Order", twoPages), nil)
	})
	s.wantIDs(upTo(twoPages)...)
}

func TestAnOrderEditedMidRunArrivesInTheNext(t *testing.T) {
	s := newShop(t, allOrders.With(followingUpdates), series("Order", twoPages, noon, time.Second)...)
	s.onSecondPage(func() {
		s.Edit(fake.ID("Order", 1), object{"note": "read, then edited"})
		s.Edit(fake.ID("Order", twoPages), object{"note": "edited, then read"})
	})
	s.wantIDs(upTo(twoPages - 1)...)
	s.Clock.Advance(time.Minute)
	s.MustFetch()
	wantColumn(t, s.Table.Lines[twoPages-1:], "note", "read, then edited", "edited, then read")
	if len(s.Flags) > 0 {
		t.Errorf("got the flags %q", s.Flags)
	}
}

func TestEachChangeOfStockArrivesOnce(t *testing.T) {
	recently := epoch.Add(-time.Minute)
	s := newShop(t, targetNamed("inventory/inventory_levels").With(followingUpdates), series("Location", 2, noon, 0)...)
	s.Add(level(1, 7, 1, recently), level(1, 8, 2, recently), level(2, 7, 3, recently))
	s.MustFetch()
	s.Add(level(2, 7, 4, recently).With(object{"updatedAt": s.Now()}))
	s.Clock.Advance(time.Minute)
	s.MustFetch()
	wantColumn(t, s.Table.Lines, "available", 1, 2, 3, 4)
}

func TestABackfillLeavesTheCursor(t *testing.T) {
	s := newShop(t, allOrders.With(followingUpdates), made("Order", 1, noon.Add(-30*day)), made("Order", 2, noon))
	s.wantIDs(2)
	s.Backfill = &record.Range{Start: noon.Add(-31 * day), End: noon.Add(-29 * day)}
	output := s.MustFetch()
	wantColumn(t, output.Lines, "id", 1)
	if output.Cursor != nil {
		t.Errorf("got the cursor %v", output.Cursor)
	}
}

// Orders arrive at random and are indexed late, and some runs break off.
func TestEveryRowArrivesExactlyOnce(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		options := []option.Values{
			allOrders, allOrders.With(followingUpdates), targetNamed("order_line_items").With(followingUpdates), targetNamed("transactions"),
		}[seed%4]
		s := open(conformance.New(t, &connector{sliceSize: 6}), options.With(option.Values{"incremental": "true", "retry_limit": "1"}))
		var want []string
		for range 15 {
			for range random.IntN(5) {
				s.Configure(func(c *fake.Settings) { c.IndexLag = time.Duration(random.IntN(50)) * time.Minute })
				n := len(want) + 1
				s.Add(made("Order", n, s.Now()).With(object{
					"lineItems": objects{made("LineItem", n, noon)}, "transactions": objects{made("OrderTransaction", n, s.Now())},
				}))
				want = append(want, fmt.Sprint(n))
				s.Clock.Advance(time.Duration(random.IntN(3)*random.IntN(900)) * time.Second)
			}
			s.Inject(conformance.Between(len(s.Requests())+random.IntN(8), 9999, conformance.CutOff))
			if _, err := s.Fetch(t.Context()); err != nil && random.IntN(2) == 0 {
				s.Abandon()
			}
		}
		s.Inject(nil)
		for range 2 {
			s.Clock.Advance(time.Hour)
			s.MustFetch()
		}
		if got := s.Table.Lines.Column(t, "id"); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("seed %d: got %v, want 1 to %d", seed, got, len(want))
		}
	}
}

func TestARangeThatHasJustEndedWaitsForTheSearch(t *testing.T) {
	for end, want := range map[string][]int{"2026-11-04T06:00:00Z": {1}, "now": nil, "2026-11-05": nil} {
		s := newShop(t, allOrders.With(option.Values{"to_date": end}))
		s.Configure(func(c *fake.Settings) { c.IndexLag = 3 * time.Minute })
		s.Add(made("Order", 1, epoch.Add(-time.Second)))
		s.wantIDs(want...)
	}
}
