package demo

import (
	"iter"
	"time"
)

// Tick is the interval in which the shop can get one order.
const Tick = 2 * time.Minute

// Purchase is a person's decision to order. The fake store works out what.
type Purchase struct {
	// At is the start of a tick.
	At time.Time
	By Person
	// Campaign is that of the message whose link led here, if one did.
	Campaign string
}

// Purchases yields those of the ticks that a range touches, in order. After
// busyFrom every tick has one, so that a running demo has something new to load.
func Purchases(from, to, busyFrom time.Time) iter.Seq[Purchase] {
	return func(yield func(Purchase) bool) {
		prompted := map[time.Time]Purchase{}
		for m := range Messages(from, to) {
			if !m.Bought.IsZero() {
				prompted[m.Bought] = Purchase{At: m.Bought, By: m.To, Campaign: m.Campaign}
			}
		}
		for at := range intervals(from, to, Tick) {
			purchase, found := prompted[at]
			if !found && (at.After(busyFrom) || dice(at.Unix(), purchaseStream).Float64() < demand(at)) {
				purchase, found = Purchase{At: at, By: Visitor(at)}, true
			}
			if found && !yield(purchase) {
				return
			}
		}
	}
}

// demand is the chance that someone orders unprompted in a tick.
func demand(at time.Time) float64 {
	const usual = 0.004
	if at.Month() >= time.November {
		return 2 * usual
	}
	return usual
}

// Visitor is who comes to the shop at a time. A few people discover it each
// day, and come back less and less, which gives each month a cohort of its own.
func Visitor(at time.Time) Person {
	const newEachDay, usualRank = 3, 200
	random := dice(at.Unix(), visitorStream)
	newest := int(at.Unix()/int64(day.Seconds())) * newEachDay
	for {
		person := Person((newest - int(random.ExpFloat64()*usualRank)) % People)
		if !person.Anonymous() {
			return person
		}
	}
}
