package web

import (
	"context"
	"time"
)

// restAfter is on the real clock, since memory is no part of what tests control.
const restAfter = 5 * time.Second

// whenAtRest calls rest each time that changes have stopped for a while.
func whenAtRest(ctx context.Context, changed func() <-chan struct{}, rest func()) {
	var quiet <-chan time.Time
	for next := changed(); ; {
		select {
		case <-ctx.Done():
			return
		case <-next:
			next, quiet = changed(), time.After(restAfter)
		case <-quiet:
			rest()
		}
	}
}
