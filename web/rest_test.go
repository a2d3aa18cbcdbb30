package web

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestRestComesOnceAfterTheLastChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, changes, rests := time.Now(), make(chan struct{}), make(chan time.Duration, 2)
		go whenAtRest(t.Context(), func() <-chan struct{} { return changes }, func() { rests <- time.Since(began) })
		for range 3 {
			<-time.After(restAfter / 2)
			changes <- struct{}{}
		}
		<-time.After(time.Hour)
		if count, first := len(rests), <-rests; count != 1 || first != restAfter*5/2 {
			t.Errorf("%d rests, the first after %s", count, first)
		}
	})
}
