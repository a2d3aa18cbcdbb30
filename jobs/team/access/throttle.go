package access

import (
	"maps"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"sluice/db/fault"
)

// Each client and each account has a few tries, and gains one every interval.
const (
	clientTries    = 10
	accountTries   = 20
	signInInterval = 30 * time.Second
)

// attempt is a try at an account's password, from somewhere.
type attempt struct{ account, client string }

func attemptOf(email, client string) attempt {
	// One IPv6 machine has a whole /64 to pick addresses from.
	if address, err := netip.ParseAddr(client); err == nil && address.Unmap().Is6() {
		client = netip.PrefixFrom(address, 64).Masked().String()
	}
	return attempt{account: string(hashToken(strings.ToLower(email))), client: client}
}

// throttle slows the guessing of passwords, by client and by account.
type throttle struct {
	mu                sync.Mutex
	clients, accounts allowances
	// familiar has the attempts that have succeeded. They skip the account's
	// limit, so that a guesser cannot lock its user out.
	familiar map[attempt]bool
}

func newThrottle() *throttle {
	return &throttle{clients: allowances{}, accounts: allowances{}, familiar: map[attempt]bool{}}
}

// admit spends a try before the password is checked, so that many tries at
// once do not slip through.
func (t *throttle) admit(try attempt, now time.Time) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.clients.spend(try.client, clientTries, now) && (t.familiar[try] || t.accounts.spend(try.account, accountTries, now)) {
		return nil
	}
	return fault.New(fault.Temporary, "too many failed sign-ins; try again in %d seconds", signInInterval/time.Second)
}

// forgive gives back the try of a sign-in that succeeded.
func (t *throttle) forgive(try attempt, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.clients.refund(try.client, now)
	if !t.familiar[try] {
		t.accounts.refund(try.account, now)
	}
	t.familiar[try] = true
}

// allowances has the tries that are left to those who have spent any.
type allowances map[string]*rate.Limiter

func (a allowances) spend(key string, most int, now time.Time) bool {
	maps.DeleteFunc(a, func(_ string, tries *rate.Limiter) bool { return tries.TokensAt(now) >= float64(most) })
	if a[key] == nil {
		a[key] = rate.NewLimiter(rate.Every(signInInterval), most)
	}
	return a[key].AllowN(now, 1)
}

func (a allowances) refund(key string, now time.Time) {
	if tries := a[key]; tries != nil {
		tries.AllowN(now, -1)
	}
}
