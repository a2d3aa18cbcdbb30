package remote

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"sluice/connectors"
)

// Limiters holds a rate limiter for each account. A connector keeps one, so
// that its jobs share each account's allowance. The zero value is ready.
type Limiters struct{ byAccount sync.Map }

// For returns an account's limiter, which starts with this limit and burst.
func (l *Limiters) For(account string, limit rate.Limit, burst int) *rate.Limiter {
	limiter, _ := l.byAccount.LoadOrStore(account, rate.NewLimiter(limit, burst))
	return limiter.(*rate.Limiter)
}

// Pace waits, by the run's clock, until a limiter has cost to spend, and spends
// it. Nothing is reserved ahead: jobs that resume late would all call at once.
func Pace(ctx context.Context, run *connectors.Run, reason string, limiter *rate.Limiter, cost int) error {
	for {
		now, cost := run.Now(), min(cost, limiter.Burst())
		if limiter.AllowN(now, cost) {
			return nil
		}
		seconds := (float64(cost) - limiter.TokensAt(now)) / float64(limiter.Limit())
		wait := max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
		if err := run.Wait(ctx, reason, now.Add(wait)); err != nil {
			return err
		}
	}
}

func (c *Client) pace(ctx context.Context) error {
	if c.Limiter == nil {
		return nil
	}
	return Pace(ctx, c.Run, "Keeping to the rate limit of "+c.Service, c.Limiter, 1)
}

// TakeSlot waits until it has claimed one of the run's durable slots.
func TakeSlot(ctx context.Context, run *connectors.Run, reason, key string, spacing time.Duration) error {
	for {
		next, err := run.Slots.Take(ctx, key, spacing)
		if err != nil || next.IsZero() {
			return err
		}
		if err := run.Wait(ctx, reason, next); err != nil {
			return err
		}
	}
}
