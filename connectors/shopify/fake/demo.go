package fake

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"sluice/connectors/demo"
	"sluice/connectors/option"
)

const (
	day = 24 * time.Hour
	// demoMonths is how many whole months of history the demo has.
	demoMonths = 13
)

// demoShop fills a store when it is first asked, and then as time passes.
type demoShop struct {
	store   *Store
	started time.Time

	mu sync.Mutex
	// reached is the last tick that is in the store.
	reached time.Time
	// unsettled are the sales that are yet to be shipped or refunded.
	unsettled []*sale
	bought    [demo.People][]*sale
}

// Demo returns a pottery shop with over a year of generated sales, where an
// order arrives every two minutes, and its authentication but for the endpoint.
func Demo(now func() time.Time) (http.Handler, option.Values) {
	store := New(now)
	store.Configure(func(s *Settings) { s.Capacity, s.RestoreRate = 200_000, 20_000 }) // so that nobody waits
	return &demoShop{store: store, started: now()}, option.Values{"store_name": Name, "client_id": ClientID, "client_secret": ClientSecret}
}

func (d *demoShop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.catchUp()
	d.store.ServeHTTP(w, r)
}

func (d *demoShop) catchUp() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reached.IsZero() {
		year, month, _ := d.started.UTC().Date()
		d.reached = time.Date(year, month-demoMonths, 1, 12, 0, 0, 0, time.UTC)
		d.stock(d.reached)
	}
	present := d.store.now().Truncate(demo.Tick)
	if !present.After(d.reached) {
		return
	}
	from := d.reached.Add(demo.Tick)
	for purchase := range demo.Purchases(from, present, d.started) {
		sold := newSale(purchase)
		d.unsettled = append(d.unsettled, sold)
		d.bought[sold.By] = append(d.bought[sold.By], sold)
		if checkout := abandonedBefore(purchase); checkout != nil {
			d.store.Add(checkout)
		}
	}
	for _, sold := range d.unsettled {
		if sold.lastChange(present).After(d.reached) {
			d.store.Add(sold.order(present), d.customer(sold.By, present))
		}
	}
	d.unsettled = slices.DeleteFunc(d.unsettled, func(sold *sale) bool { return sold.settled(present) })
	d.reached = present
}

// DemoOrders returns orders like the demo's, one an hour up to a time.
func DemoOrders(count int, until time.Time) []Record {
	orders := make([]Record, count)
	for i := range orders {
		at := until.Add(-time.Duration(count-i) * time.Hour)
		orders[i] = newSale(demo.Purchase{At: at, By: demo.Visitor(at)}).order(until)
	}
	return orders
}
