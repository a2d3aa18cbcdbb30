package shopify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"math"
	"time"

	"golang.org/x/time/rate"

	"sluice/connectors"
	"sluice/connectors/remote"
)

// A Standard plan's figures, which hold until the store reports its own.
const (
	standardRestoreRate = 100
	standardCapacity    = 2000
	largestQueryCost    = 1000
)

// queryCost is what a reply says of its query's price and of the store's bucket.
type queryCost struct {
	Requested float64 `json:"requestedQueryCost"`
	Actual    float64 `json:"actualQueryCost"`
	Bucket    struct {
		Capacity    float64 `json:"maximumAvailable"`
		Available   float64 `json:"currentlyAvailable"`
		RestoreRate float64 `json:"restoreRate"`
	} `json:"throttleStatus"`
}

func (c queryCost) reported() bool { return c.Bucket.Capacity >= 1 && c.Bucket.RestoreRate > 0 }

// bucket mirrors the points that Shopify keeps for one app and store, so that
// a query waits until it can be afforded.
type bucket struct {
	// points are shared by all jobs.
	points *rate.Limiter
	// prices holds what each of this run's queries last asked for.
	prices map[string]int
}

func newBucket(all *remote.Limiters, origin, app string) bucket {
	account := fmt.Sprintf("%s %x", origin, sha256.Sum256([]byte(app)))
	return bucket{points: all.For(account, standardRestoreRate, standardCapacity), prices: map[string]int{}}
}

// pay waits for a query's price, which is taken to be the largest until it is known.
func (b bucket) pay(ctx context.Context, run *connectors.Run, reason, query string) (int, error) {
	price := min(cmp.Or(b.prices[query], largestQueryCost), b.points.Burst())
	return price, remote.Pace(ctx, run, reason, b.points, price)
}

// settle returns the points that a query did not use. It then lowers the level
// to Shopify's, which also knows what other programs have spent.
func (b bucket) settle(now time.Time, query string, paid int, cost queryCost) {
	b.points.ReserveN(now, int(cost.Actual)-paid) // a negative count adds points
	if !cost.reported() {
		return
	}
	b.prices[query] = int(math.Ceil(cost.Requested))
	b.points.SetLimitAt(now, rate.Limit(cost.Bucket.RestoreRate))
	b.points.SetBurstAt(now, int(cost.Bucket.Capacity))
	if excess := b.points.TokensAt(now) - cost.Bucket.Available; excess > 0 {
		b.points.ReserveN(now, int(math.Ceil(excess)))
	}
}
