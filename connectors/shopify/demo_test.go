package shopify

import (
	"math"
	"slices"
	"strconv"
	"testing"
	"time"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
)

func newDemo(t *testing.T, options option.Values) *conformance.Harness {
	h := conformance.New(t, New())
	service, authentication := fake.Demo(h.Now)
	h.Serve(service)
	h.Set(authentication.With(option.Values{"from_date": "2020-01-01", "to_date": "now"}).With(options))
	return h
}

func TestTheDemoFillsEveryTargetAndAddsUp(t *testing.T) {
	h := newDemo(t, nil)
	h.Clock.Advance(time.Second)
	tables := map[string]conformance.Lines{}
	for name := range rowsOfSampleStore {
		h.Set(targetNamed(name))
		tables[name] = h.MustFetch().Lines
		if len(tables[name]) == 0 || len(h.Flags) > 0 {
			t.Errorf("%s: got %d rows and the flags %q", name, len(tables[name]), h.Flags)
		}
	}
	cents := func(table, column string) (total float64) {
		for _, value := range tables[table].Column(t, column) {
			amount, _ := strconv.ParseFloat(value, 64)
			total += math.Round(100 * amount)
		}
		return total
	}
	if lines, orders := cents("order_line_items", "net_sales"), cents("orders", "current_subtotal_price"); lines != orders || lines == 0 {
		t.Errorf("the lines come to %v cents, the orders to %v", lines, orders)
	}
	returned := cents("orders", "subtotal_price") - cents("orders", "current_subtotal_price")
	if lines := cents("refund_line_items", "subtotal"); lines != returned || lines == 0 {
		t.Errorf("the refunded lines come to %v cents, the orders lost %v", lines, returned)
	}
	if spent, kept := cents("customers", "total_spent"), cents("orders", "total_price")-cents("refunds", "total_refunded"); spent != kept {
		t.Errorf("the customers spent %v cents, the shop kept %v", spent, kept)
	}
}

func TestDemoOrdersKeepArriving(t *testing.T) {
	options := allOrders.With(followingUpdates).With(option.Values{"from_date": "2026-11-01"})
	h := newDemo(t, options)
	history := h.MustFetch().Lines
	if again := newDemo(t, options).MustFetch().Lines; len(history) == 0 || !slices.Equal(history, again) {
		t.Errorf("two starts gave different histories, of %d and %d orders", len(history), len(again))
	}
	h.Clock.Advance(11 * time.Minute)
	h.MustFetch()
	if got := len(h.Table.Lines) - len(history); got != 5 {
		t.Errorf("got %d new orders, want 5", got)
	}
}
