package access

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"sluice/db/fault"
)

const (
	signInBurst    = 10
	signInInterval = 30 * time.Second
)

// throttle slows the guessing of passwords, client by client.
type throttle struct {
	mu      sync.Mutex
	clients map[string]*rate.Limiter
}

func newThrottle() *throttle { return &throttle{clients: map[string]*rate.Limiter{}} }

// admit spends a try before the password is checked, so that many tries at
// once do not slip through.
func (t *throttle) admit(client string, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.clients, func(_ string, tries *rate.Limiter) bool { return tries.TokensAt(now) >= signInBurst })
	if t.clients[client] == nil {
		t.clients[client] = rate.NewLimiter(rate.Every(signInInterval), signInBurst)
	}
	if !t.clients[client].AllowN(now, 1) {
		return fault.New(fault.Temporary, "too many failed sign-ins; try again in %d seconds", signInInterval/time.Second)
	}
	return nil
}

// forgive gives back the try of a sign-in that succeeded.
func (t *throttle) forgive(client string, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if tries := t.clients[client]; tries != nil {
		tries.AllowN(now, -1)
	}
}
