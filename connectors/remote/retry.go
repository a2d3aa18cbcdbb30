package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"sluice/db/fault"
)

// Retry bounds the tries of one request. Each wait is twice the last.
type Retry struct {
	// Tries counts the first one too.
	Tries       int
	FirstWait   time.Duration
	LongestWait time.Duration
}

// DefaultRetry lasts about a minute.
var DefaultRetry = Retry{Tries: 7, FirstWait: time.Second, LongestWait: 2 * time.Minute}

// longestAskedWait is the most that a service can make a request wait.
const longestAskedWait = time.Hour

// RetryAfter is a fault.Temporary for a service that is throttling and has said
// how long to wait. That time is used in place of the backoff.
func RetryAfter(wait time.Duration, cause error) error {
	return fault.New(fault.Temporary, "%w", &askedWait{error: cause, wait: wait})
}

type askedWait struct {
	error
	wait time.Duration
}

func (e *askedWait) Unwrap() error { return e.error }

// Retrying makes an attempt again after each fault.Temporary, within the client's Retry.
func (c *Client) Retrying(ctx context.Context, attempt func() error) error {
	policy := cmp.Or(c.Retry, DefaultRetry)
	backoff := policy.FirstWait
	for try := 1; ; try++ {
		err := c.RedactError(attempt())
		switch {
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case fault.KindOf(err) != fault.Temporary, policy.Tries <= 1:
			return err
		case try >= policy.Tries:
			return fault.New(fault.Temporary, "gave up after %d tries: %w", try, err)
		}
		// The jitter keeps jobs that failed together from returning together.
		wait := min(backoff+rand.N(backoff/10+1), policy.LongestWait)
		backoff = min(2*backoff, policy.LongestWait)
		reason := fmt.Sprintf("Trying %s again (try %d of %d)", c.Service, try+1, policy.Tries)
		asked, wasAsked := errors.AsType[*askedWait](err)
		if wasAsked {
			wait = asked.wait
			if wait > longestAskedWait {
				return fault.New(fault.Temporary, "%s asks for a wait of %s: %s", c.Service, wait.Round(time.Second), err.Error())
			}
		}
		if wasAsked || StatusOf(err) == http.StatusTooManyRequests {
			reason = "Rate limited by " + c.Service
		}
		c.Run.Logf("Try %d of %d failed: %v", try, policy.Tries, err)
		if err := c.Run.Wait(ctx, reason, c.Run.Now().Add(wait)); err != nil {
			return err
		}
	}
}
