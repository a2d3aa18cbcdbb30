package conformance

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/db/fault"
)

// Suite is what every connector must do. The tests of network faults run for a
// connector whose Setup calls Serve or Listen, once for each of its requests.
type Suite struct {
	New func() connectors.Connector
	// Setup gives a harness its options and a source with this many records,
	// all different, and the same at every call. Files hold one a line.
	Setup func(h *Harness, records int)
	// Many is enough records to fill a few pages or files.
	Many int
}

// Run runs the suite as subtests.
func (s Suite) Run(t *testing.T) {
	t.Run("spec", func(t *testing.T) { CheckSpec(t, s.New().Spec()) })
	t.Run("connection test", s.connects)
	t.Run("empty result", s.readsNothing)
	t.Run("preview", s.previews)
	t.Run("cancelled at the start", s.staysCancelled)

	clean := s.harness(t, s.Many)
	want := slices.Sorted(slices.Values(clean.MustFetch().Lines))
	t.Run("many pages", func(t *testing.T) {
		if distinct := len(slices.Compact(slices.Clone(want))); len(want) != s.Many || distinct != s.Many {
			t.Errorf("got %d records, %d of them distinct; want %d", len(want), distinct, s.Many)
		}
		checkSecrets(clean, nil)
	})
	if clean.Options.Bool(connectors.Incremental) {
		t.Run("incremental", s.readsOnce)
	}
	for n, request := range clean.Requests() {
		for _, test := range faultTests {
			t.Run(fmt.Sprintf("%s at request %d", test.name, n), func(t *testing.T) {
				h := s.harness(t, s.Many)
				got := slices.Sorted(slices.Values(test.run(h, n).Lines))
				if !slices.Equal(got, want) {
					t.Errorf("after a fault at %s, the %d records differ from a clean run's %d", request, len(got), len(want))
				}
			})
		}
	}
}

func (s Suite) harness(t *testing.T, records int) *Harness {
	h := New(t, s.New())
	s.Setup(h, records)
	return h
}

func (s Suite) connects(t *testing.T) {
	h := s.harness(t, 1)
	if err := h.Test(t.Context()); err != nil {
		t.Fatal(err)
	}
	if len(h.Requests()) == 0 {
		return
	}
	h.Inject(Between(0, math.MaxInt, Echo(http.StatusUnauthorized)))
	err := h.Test(t.Context())
	if kind := fault.KindOf(err); kind == fault.Internal || kind == fault.Temporary {
		t.Errorf("refused credentials gave %v, want a final fault", err)
	}
	checkSecrets(h, err)
}

func (s Suite) readsNothing(t *testing.T) {
	if lines := s.harness(t, 0).MustFetch().Lines; len(lines) != 0 {
		t.Errorf("got %q, want no records", lines)
	}
}

func (s Suite) previews(t *testing.T) {
	h := s.harness(t, s.Many)
	h.Sample = 1
	if len(h.MustFetch().Lines) == 0 {
		t.Error("the preview has no records")
	}
}

func (s Suite) readsOnce(t *testing.T) {
	h := s.harness(t, s.Many)
	for range 3 {
		h.MustFetch()
		if len(h.Table.Lines) != s.Many {
			t.Fatalf("the table has %d records, want %d", len(h.Table.Lines), s.Many)
		}
		h.Clock.Advance(time.Minute)
	}
}

func (s Suite) staysCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.harness(t, s.Many).Fetch(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

// faultTests each spoil request n, and return what the run or its retry read.
var faultTests = []struct {
	name string
	run  func(h *Harness, n int) Output
}{
	{"throttling", throttled},
	{"cut-off body", cutOff},
	{"outage", outage},
	{"cancellation", cancelled},
	{"echoed secrets", echoed},
	{"redirect", redirected},
}

func throttled(h *Harness, n int) Output {
	const asked = 137 * time.Second
	h.Inject(Between(n, n, Throttle(asked)))
	output := h.MustFetch()
	if !slices.ContainsFunc(h.Waits, func(wait Wait) bool { return wait.For >= asked && wait.Reason != "" }) {
		h.T.Errorf("Retry-After was %s, but the waits were %v", asked, h.Waits)
	}
	return output
}

func cutOff(h *Harness, n int) Output {
	h.Inject(Between(n, n, CutOff))
	return h.MustFetch()
}

func outage(h *Harness, n int) Output {
	h.Inject(Between(n, math.MaxInt, Echo(http.StatusServiceUnavailable)))
	_, err := h.Fetch(h.T.Context())
	if fault.KindOf(err) != fault.Temporary {
		h.T.Fatalf("got %v, want a temporary fault", err)
	}
	return retry(h, err)
}

func cancelled(h *Harness, n int) Output {
	ctx, cancel := context.WithCancel(h.T.Context())
	defer cancel()
	h.Inject(Between(n, n, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		describe(r) // a server notices a closed connection only once the body is read
		cancel()
		<-r.Context().Done()
	}))
	_, err := h.Fetch(ctx)
	if !errors.Is(err, context.Canceled) {
		h.T.Fatalf("got %v, want context.Canceled", err)
	}
	return retry(h, err)
}

func echoed(h *Harness, n int) Output {
	h.Inject(Between(n, math.MaxInt, Echo(http.StatusBadRequest)))
	_, err := h.Fetch(h.T.Context())
	if fault.KindOf(err) == fault.Internal {
		h.T.Fatalf("got %v, want a fault", err)
	}
	return retry(h, err)
}

func redirected(h *Harness, n int) Output {
	var received sync.Map
	elsewhere := h.Listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		received.Store(describe(r), true)
		w.WriteHeader(http.StatusForbidden)
	}))
	h.Inject(Between(n, n, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, elsewhere+"/file?signature="+signature, http.StatusTemporaryRedirect)
	}))
	output, err := h.Fetch(h.T.Context())
	for request := range received.Range {
		checkText(h, "a request to another host", request.(string), secrets(h))
	}
	if err != nil {
		return retry(h, err)
	}
	checkSecrets(h, nil)
	return output
}

func retry(h *Harness, failure error) Output {
	checkSecrets(h, failure)
	h.Inject(nil)
	return h.MustFetch()
}

const signature = "c2lnbmVkLWxpbms"

func secrets(h *Harness) []string {
	var values []string
	for _, name := range h.Connector.Spec().Authentication.Secrets().Names() {
		if value := h.Options[name]; value != "" {
			values = append(values, value)
		}
	}
	return values
}

func checkSecrets(h *Harness, err error) {
	shown := fmt.Sprint(err, h.Logs, h.Steps, h.Waits, h.Cursor, string(h.Spool.state))
	checkText(h, "an error, log, cursor or checkpoint", shown, append(secrets(h), signature))
}

func checkText(h *Harness, place, text string, secrets []string) {
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			h.T.Errorf("the secret %q is in %s: %s", secret, place, text)
		}
	}
}
