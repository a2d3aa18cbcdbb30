package client

import (
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestStoppingWaitsForWorkThatFollowsAReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var recorded atomic.Bool
		c, stop := InMemory(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte("{}"))
			_ = http.NewResponseController(w).Flush()
			time.Sleep(time.Second) // on the bubble's clock
			recorded.Store(true)
		}), "key")
		reply, err := c.Download(t.Context(), "/")
		if err != nil {
			t.Fatal(err)
		}
		_ = reply.Close()
		if err := stop(); err != nil || !recorded.Load() {
			t.Errorf("stopped with %v, and the handler had ended: %t", err, recorded.Load())
		}
	})
}
