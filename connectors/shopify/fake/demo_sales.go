package fake

import (
	"math/rand/v2"
	"slices"
	"time"

	"sluice/connectors/demo"
)

const (
	taxPercent    = 6
	shippingCents = 695
	goodwillCents = 500
)

// sale is the whole story of one order, of which the store shows what has happened so far.
type sale struct {
	demo.Purchase
	// number ends the order's id.
	number int64
	lines  []line
	code   string
	test   bool
	// shipped is zero if the order is cancelled first.
	shipped time.Time
	refund  *refund
}

// line is a quantity of one variant, with amounts in cents for each unit.
type line struct {
	ware, glaze, quantity int
	price, discount       int
}

func (l line) net(units int) int { return (l.price - l.discount) * units }
func (l line) tax(units int) int { return (l.price - l.discount) * taxPercent / 100 * units }

// refund is a cancellation, a return or a gesture of goodwill.
type refund struct {
	at time.Time
	// units has how many of each line it covers.
	units []int
	// extra is the cents that it pays besides those lines and their tax.
	extra         int
	note, restock string
}

// basketSizes is how many of 100 orders have one line, two lines and so on.
var basketSizes = []int{55, 25, 12, 5, 2, 1}

func newLines(random *rand.Rand, discountPercent int) []line {
	size, rest := 0, random.IntN(100)
	for rest >= 0 {
		rest -= basketSizes[size]
		size++
	}
	var lines []line
	for _, w := range random.Perm(len(wares))[:size] {
		price := wares[w].cents
		lines = append(lines, line{
			ware: w, glaze: random.IntN(len(demo.Glazes)), quantity: 1 + random.IntN(3), price: price, discount: price * discountPercent / 100,
		})
	}
	return lines
}

func tickNumber(at time.Time) int64 { return at.Unix() / int64(demo.Tick.Seconds()) }

func newSale(purchase demo.Purchase) *sale {
	random := dice(purchase.At.Unix())
	s := &sale{Purchase: purchase, number: 5_500_000_000 + tickNumber(purchase.At), test: random.IntN(100) == 0}
	discountPercent := 0
	if random.IntN(6) == 0 {
		discountPercent, s.code = 10, "WELCOME10"
	}
	s.lines = newLines(random, discountPercent)
	s.shipped = s.At.Add(2 * day)
	units := make([]int, len(s.lines))
	switch luck := random.IntN(100); {
	case luck < 3:
		for i, l := range s.lines {
			units[i] = l.quantity
		}
		s.shipped = time.Time{}
		s.refund = &refund{at: s.At.Add(day), units: units, extra: shippingCents, note: "Cancelled by the customer", restock: "CANCEL"}
	case luck < 11:
		units[random.IntN(len(units))] = 1
		s.refund = &refund{at: s.At.AddDate(0, 0, 9+random.IntN(26)), units: units, note: "Returned", restock: "RETURN"}
	case luck < 12:
		s.refund = &refund{at: s.At.Add(6 * day), units: units, extra: goodwillCents, note: "Arrived late"}
	}
	return s
}

// changes lists the times at which the order changes, in order.
func (s *sale) changes() []time.Time {
	times := []time.Time{s.At}
	if !s.shipped.IsZero() {
		times = append(times, s.shipped)
	}
	if s.refund != nil {
		times = append(times, s.refund.at)
	}
	return times
}

func (s *sale) lastChange(now time.Time) time.Time {
	past := slices.DeleteFunc(s.changes(), func(at time.Time) bool { return at.After(now) })
	return past[len(past)-1]
}

func (s *sale) settled(now time.Time) bool {
	return !slices.ContainsFunc(s.changes(), func(at time.Time) bool { return at.After(now) })
}

func (s *sale) refunded(now time.Time) bool { return s.refund != nil && !s.refund.at.After(now) }

// amounts are in cents. The subtotal is after discounts.
type amounts struct{ subtotal, discounts, tax int }

func (s *sale) sum(units func(i int) int) amounts {
	var sum amounts
	for i, l := range s.lines {
		sum.subtotal += l.net(units(i))
		sum.discounts += l.discount * units(i)
		sum.tax += l.tax(units(i))
	}
	return sum
}

func (s *sale) ordered() amounts { return s.sum(func(i int) int { return s.lines[i].quantity }) }

// kept is how many units of a line have not been refunded.
func (s *sale) kept(i int, now time.Time) int {
	if s.refunded(now) {
		return s.lines[i].quantity - s.refund.units[i]
	}
	return s.lines[i].quantity
}

func (s *sale) paid() int {
	ordered := s.ordered()
	return ordered.subtotal + ordered.tax + shippingCents
}

func (s *sale) paidBack(now time.Time) int {
	if !s.refunded(now) {
		return 0
	}
	returned := s.sum(func(i int) int { return s.refund.units[i] })
	return returned.subtotal + returned.tax + s.refund.extra
}
