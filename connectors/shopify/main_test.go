package shopify

import (
	"runtime/debug"
	"testing"
)

func TestMain(m *testing.M) {
	// The fake store makes much garbage beside a small heap, which would be collected all the time.
	debug.SetGCPercent(400)
	m.Run()
}
