package shopify

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors/shopify/fake"
)

// The store's usual length changes twice, so some orders are under way when the sizes change.
func TestLinesAreWholeAndInOrderWhileTheSizesOfPagesChange(t *testing.T) {
	lengths := slices.Concat(slices.Repeat([]int{5, 6, 5, 3, 5, 0}, 60), slices.Repeat([]int{4, 3, 4, 1}, 150), slices.Repeat([]int{1, 2, 1, 1, 1, 3}, 300))
	lengths = append(lengths, 4, 5, longestLaterPage+1)
	s := newShop(t, allOrders)
	for i, order := range series("Order", len(lengths), noon, time.Second) {
		s.Add(order.With(object{"lineItems": series("LineItem", lengths[i], noon, 0)}))
	}
	var firstPasses []string
	s.onQuery(func(query fake.Query) {
		if strings.Contains(query.Text, "totalPriceSet") {
			firstPasses = append(firstPasses, query.Text)
		}
	})
	lines := s.MustFetch().Lines
	records := lines.Records(t)
	if len(records) != len(lengths) {
		t.Fatalf("got %d orders, want %d", len(records), len(lengths))
	}
	for _, order := range records {
		number, _ := wholeNumber(order["id"])
		want := upTo(lengths[number.(int64)-1])
		if got := follow(order["line_items"], "id"); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("order %d has the lines %v, want %v", number, got, want)
		}
	}
	wantLine(t, firstPasses, "lineItems(first: 4)")
}

func TestALineThatNeitherEndHasIsStillRead(t *testing.T) {
	lines := series("LineItem", 4, noon, 0)
	s := newShop(t, targetNamed("order_line_items"), made("Order", 1, noon).With(object{"lineItems": lines[1:]}))
	s.onQuery(func(query fake.Query) {
		if strings.Contains(query.Text, "reverse: true") {
			s.Edit(fake.ID("Order", 1), object{"lineItems": lines})
		}
	})
	s.wantIDs(1, 2, 3, 4)
}
