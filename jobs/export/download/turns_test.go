package download

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestDownloadsAtOnceAreCappedAndOnePersonLeavesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var all turns
		var started atomic.Int64
		releases := make(chan func(), 100)
		ask := func(userID int64, downloads int) int64 {
			for range downloads {
				go func() {
					if release, err := all.take(ctx, userID); err == nil {
						started.Add(1)
						releases <- release
					}
				}()
			}
			synctest.Wait()
			return started.Swap(0)
		}
		if got := ask(1, 20); got != mostAtOncePerPerson {
			t.Fatalf("one person started %d downloads", got)
		}
		(<-releases)()
		if got := ask(1, 0); got != 1 {
			t.Fatalf("the end of a download started %d others", got)
		}
		var others int64
		for userID := range int64(10) {
			others += ask(2+userID, 2)
		}
		if others != mostAtOnce-mostAtOncePerPerson {
			t.Errorf("the others started %d downloads", others)
		}
	})
}
