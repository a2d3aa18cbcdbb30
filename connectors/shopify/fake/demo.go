package fake

import (
	"net/http"
	"sync"
	"time"

	"sluice/connectors/option"
)

const (
	day         = 24 * time.Hour
	demoHistory = 400 * day
	// An order can arrive in each tick. While the demo runs one does; in its history few did.
	tick = 2 * time.Minute
)

// demo fills a store when it is first asked, and then as time passes.
type demo struct {
	store   *Store
	started time.Time

	mu sync.Mutex
	// next is the first tick that is not yet generated.
	next     time.Time
	accounts [demoCustomers]account
}

// Demo returns a pottery shop with over a year of generated sales, where an
// order arrives every two minutes, and its authentication but for the endpoint.
func Demo(now func() time.Time) (http.Handler, option.Values) {
	store := New(now)
	store.Configure(func(s *Settings) { s.Capacity, s.RestoreRate = 200_000, 20_000 }) // so that nobody waits
	return &demo{store: store, started: now()}, option.Values{"store_name": Name, "client_id": ClientID, "client_secret": ClientSecret}
}

func (d *demo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.catchUp()
	d.store.ServeHTTP(w, r)
}

func (d *demo) catchUp() {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.store.now()
	if d.next.IsZero() {
		d.next = d.started.Add(-demoHistory).Truncate(day)
		d.stock(d.next)
	}
	for ; !d.next.After(now); d.next = d.next.Add(tick) {
		// A tick's order depends on its time alone, so history survives a restart.
		if random := dice(d.next.Unix()); random.Float64() < demand(d.next) || d.next.After(d.started) {
			d.sell(newSale(random, d.next, now))
		}
	}
}

// demand is the chance of an order in a tick of the history.
func demand(at time.Time) float64 {
	const usual = 0.005
	if at.UTC().Month() >= time.November {
		return 2 * usual
	}
	return usual
}
