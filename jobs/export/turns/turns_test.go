package turns

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestTurnsAtOnceAreCappedAndOnePersonLeavesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		limit := Limit{Total: 12, PerPerson: 3}
		var all Queue
		var started atomic.Int64
		releases := make(chan func(), 100)
		ask := func(userID int64, turns int) int64 {
			for range turns {
				go func() {
					if release, err := all.Take(ctx, limit, userID); err == nil {
						started.Add(1)
						releases <- release
					}
				}()
			}
			synctest.Wait()
			return started.Swap(0)
		}
		if got := ask(1, 20); got != limit.PerPerson {
			t.Fatalf("one person started %d turns", got)
		}
		(<-releases)()
		if got := ask(1, 0); got != 1 {
			t.Fatalf("the end of a turn started %d others", got)
		}
		var others int64
		for userID := range int64(10) {
			others += ask(2+userID, 2)
		}
		if others != limit.Total-limit.PerPerson {
			t.Errorf("the others started %d turns", others)
		}
	})
}
