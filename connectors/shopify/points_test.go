package shopify

import (
	"fmt"
	"slices"
	"testing"

	"sluice/connectors/option"
	"sluice/connectors/shopify/fake"
)

// pointsAnOrder reads all six tables of some orders.
func pointsAnOrder(s shop, orders int) float64 {
	tables := s.tables()
	before := s.Spent()
	outputs, err := s.readOrders(tables)
	if err != nil || len(outputs["orders"].Lines) != orders {
		s.T.Fatalf("got %d orders: %v", len(outputs["orders"].Lines), err)
	}
	return float64(s.Spent()-before) / float64(orders)
}

// hoursForHalfAMillion returns how long a Standard plan's points take to come back for 500,000 orders.
func hoursForHalfAMillion(pointsEach float64) float64 {
	return pointsEach * 500_000 / standardRestoreRate / 3600
}

// withLines gives every order of the demo's kind the same number of lines.
func withLines(orders objects, count int) objects {
	for _, order := range orders {
		order["lineItems"] = slices.Repeat(order["lineItems"].(objects)[:1], count)
	}
	return orders
}

func TestOneReadingOfOrdersIsCheapAndShowsTheTimeLeft(t *testing.T) {
	const count = 4 * cheapestPage
	s := newStore(t, nil, withLines(fake.DemoOrders(count, noon), 2)...)
	s.Configure(func(c *fake.Settings) { c.Capacity, c.RestoreRate = 1000, 5 })
	if hours := hoursForHalfAMillion(pointsAnOrder(s, count)); hours > 5 {
		t.Errorf("500,000 orders would take %.1f hours", hours)
	}
	wantLine(t, s.Steps, "Reading orders, about", "min left")
}

// Fewer orders cost more each than the benchmark's, since the last page of each pass is not full.
func TestThePointsOfAnOrder(t *testing.T) {
	const count = 10 * cheapestPage
	for _, test := range []struct {
		name   string
		orders objects
		want   string
	}{
		{"the demo's mix", fake.DemoOrders(count, noon), "3.55"},
		{"5 lines", withLines(fake.DemoOrders(count, noon), 5), "4.85"},
	} {
		if got := fmt.Sprintf("%.2f", pointsAnOrder(newStore(t, nil, test.orders...), count)); got != test.want {
			t.Errorf("%s: got %s points an order, want %s", test.name, got, test.want)
		}
	}
}

// BenchmarkPoints gives the figures in docs/tasks/shopify.md.
func BenchmarkPoints(b *testing.B) {
	const count = 10_000
	for _, test := range []struct {
		name    string
		lines   int
		deletes bool
	}{{"2 lines", 2, false}, {"demo", 0, false}, {"demo with deletes", 0, true}, {"5 lines", 5, false}} {
		b.Run(test.name, func(b *testing.B) {
			orders := fake.DemoOrders(count, noon)
			if test.lines > 0 {
				orders = withLines(orders, test.lines)
			}
			for b.Loop() {
				s := newStore(b, option.Values{}, orders...)
				s.FollowDeletes = test.deletes
				points := pointsAnOrder(s, count)
				b.ReportMetric(points, "points/order")
				b.ReportMetric(hoursForHalfAMillion(points), "hours")
			}
		})
	}
}
