package remote_test

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/conformance"
	"sluice/connectors/remote"
	"sluice/db/fault"
)

const secret = `s3cret/"key"+`

// setup returns a client of a service that replies with the key it was sent.
func setup(t *testing.T) (*conformance.Harness, *remote.Client) {
	h := conformance.New(t, nil)
	run := &connectors.Run{Job: h.Job, Slots: h.Slots, HTTP: remote.NewHTTPClient(remote.Dialer{AllowPrivate: true}.DialContext)}
	return h, &remote.Client{
		Run: run, Service: "Acme", Origin: h.Listen(http.HandlerFunc(replyWithKey)),
		Credentials: http.Header{"X-Key": {secret}}, Secrets: []string{secret},
	}
}

func replyWithKey(w http.ResponseWriter, r *http.Request) {
	_ = json.NewEncoder(w).Encode(r.Header.Get("X-Key"))
}

func get(t *testing.T, client *remote.Client) (key string, err error) {
	err = client.JSON(t.Context(), remote.Request{URL: client.Origin}, &key)
	return key, err
}

func always(answer conformance.Fault) func(int, *http.Request) conformance.Fault {
	return conformance.Between(0, math.MaxInt, answer)
}

func withHeader(status int, name, value string) conformance.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set(name, value)
		w.WriteHeader(status)
	}
}

func wantFault(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v (kind %d), want kind %d with %q", err, fault.KindOf(err), kind, text)
	}
}

func TestBackoffDoublesUpToItsLimit(t *testing.T) {
	h, client := setup(t)
	client.Retry = remote.Retry{Tries: 5, FirstWait: time.Second, LongestWait: 5 * time.Second}
	h.Inject(always(conformance.Answer(http.StatusBadGateway, "down")))
	_, err := get(t, client)
	wantFault(t, err, fault.Temporary, "gave up after 5 tries: Acme answered 502 Bad Gateway: down")
	var waits []time.Duration
	for _, wait := range h.Waits {
		waits = append(waits, wait.For.Truncate(time.Second))
	}
	if fmt.Sprint(waits) != "[1s 2s 4s 5s]" || len(h.Requests()) != 5 {
		t.Errorf("%d requests, waits %v", len(h.Requests()), h.Waits)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	for header, want := range map[string]time.Duration{
		"2.5": 2500 * time.Millisecond, "600": 10 * time.Minute,
		conformance.Epoch.Add(time.Minute).Format(http.TimeFormat): time.Minute,
	} {
		h, client := setup(t)
		h.Inject(conformance.Between(0, 0, withHeader(http.StatusTooManyRequests, "Retry-After", header)))
		if _, err := get(t, client); err != nil || len(h.Waits) != 1 || h.Waits[0] != (conformance.Wait{Reason: "Rate limited by Acme", For: want}) {
			t.Errorf("%s: waits %v, %v", header, h.Waits, err)
		}
	}
	h, client := setup(t)
	h.Inject(always(withHeader(http.StatusServiceUnavailable, "Retry-After", "1e30")))
	_, err := get(t, client)
	wantFault(t, err, fault.Temporary, "Acme asks for a wait of")
}

func TestRefusalsAreFinal(t *testing.T) {
	for _, status := range []int{400, 401, 403, 404, 501} {
		h, client := setup(t)
		h.Inject(always(withHeader(status, "Retry-After", "1")))
		if _, err := get(t, client); fault.KindOf(err) != fault.Invalid || remote.StatusOf(err) != status || len(h.Requests()) != 1 {
			t.Errorf("%d: got %v after %d requests", status, err, len(h.Requests()))
		}
	}
}

func TestConnectionFaults(t *testing.T) {
	_, client := setup(t)
	failWith := func(cause error) error {
		client.Run.HTTP = remote.NewHTTPClient(func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: cause}
		})
		return client.JSON(t.Context(), remote.Request{URL: client.Origin + "/signed-path"}, nil)
	}
	wantFault(t, failWith(fault.New(fault.Forbidden, "not there")), fault.Forbidden, "cannot connect to Acme: not there")
	wantFault(t, failWith(errors.New("no route")), fault.Temporary, "gave up after 7 tries: cannot reach Acme: dial tcp: no route")
}

func TestDialerAppliesItsCheck(t *testing.T) {
	h, client := setup(t)
	client.Run.HTTP = remote.NewHTTPClient(remote.Dialer{}.DialContext)
	_, err := get(t, client)
	wantFault(t, err, fault.Forbidden, "an admin must set such an address")
	if len(h.Requests())+len(h.Waits) != 0 {
		t.Errorf("requests %v, waits %v", h.Requests(), h.Waits)
	}
}

func TestHTTPS(t *testing.T) {
	h, client := setup(t)
	secure := httptest.NewUnstartedServer(http.RedirectHandler(client.Origin, http.StatusFound))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	client.Origin = secure.URL
	_, err := get(t, client)
	wantFault(t, err, fault.Invalid, "certificate")

	client.Run.HTTP.Transport = secure.Client().Transport
	_, err = get(t, client)
	wantFault(t, err, fault.Invalid, "not https")
	if len(h.Requests()) != 0 {
		t.Errorf("the plain server got %v", h.Requests())
	}
}

func TestHandlerCanAskForAnotherTry(t *testing.T) {
	h, client := setup(t)
	verdicts := []error{remote.RetryAfter(7*time.Second, errors.New("throttled")), fault.New(fault.Temporary, "cut"), io.ErrShortWrite}
	err := client.Do(t.Context(), remote.Request{URL: client.Origin}, func(*http.Response) error { return verdicts[len(h.Requests())-1] })
	if !errors.Is(err, io.ErrShortWrite) || len(h.Waits) != 2 || h.Waits[0].For != 7*time.Second {
		t.Errorf("got %v after %v", err, h.Waits)
	}
}

func TestCredentialsFollowRedirectsOnlyWithinTheOrigin(t *testing.T) {
	h, client := setup(t)
	elsewhere := h.Listen(http.HandlerFunc(replyWithKey))
	for location, want := range map[string]string{"/moved": secret, elsewhere: ""} {
		n := len(h.Requests())
		h.Inject(conformance.Between(n, n, withHeader(http.StatusFound, "Location", location)))
		if key, err := get(t, client); key != want || err != nil {
			t.Errorf("%s was sent %q, %v", location, key, err)
		}
	}

	h.Inject(always(withHeader(http.StatusTemporaryRedirect, "Location", elsewhere+"/path?signature=1")))
	err := client.JSON(t.Context(), remote.Request{Method: http.MethodPost, URL: client.Origin}, nil)
	if want := "Acme answered 307 Temporary Redirect to " + strings.TrimPrefix(elsewhere, "http://"); fmt.Sprint(err) != want {
		t.Errorf("a redirected POST gave %v", err)
	}
	_, err = get(t, client)
	wantFault(t, err, fault.Invalid, "redirected 10 times")
}

func TestSecretsAreBlanked(t *testing.T) {
	h, client := setup(t)
	inJSON, _ := json.Marshal(secret)
	for body, want := range map[string]string{
		secret + " " + url.QueryEscape(secret) + "\n" + string(inJSON): `Error: [hidden] [hidden] "[hidden]"`,
		"see https://files.example.com/a?X-Signature=abc&b=1 now":      "see https://files.example.com/a?[hidden] now",
		strings.Repeat("x", 495) + secret:                              "x[hidd…",
	} {
		h.Inject(always(conformance.Answer(http.StatusInternalServerError, body)))
		_, err := get(t, client)
		wantFault(t, err, fault.Temporary, want)
	}
	if logged := strings.Join(h.Logs, ""); strings.Contains(logged, "s3cr") {
		t.Errorf("logged %s", logged)
	}

	err := client.RedactError(fault.Field("key", "%s is wrong", secret).WithRemedy(fault.Choose("Try x", "in.x")))
	if shown := fault.All(err)[0]; shown.Message() != "key: [hidden] is wrong" || shown.Kind != fault.Invalid || len(fault.RemediesOf(err)) != 1 {
		t.Errorf("got %+v", shown)
	}

	client.Credentials.Set("X-Key", "two\nlines")
	_, err = get(t, client)
	wantFault(t, err, fault.Invalid, "line break")
}

func TestJSONRepliesAreWholeAndBounded(t *testing.T) {
	h, client := setup(t)
	h.Inject(conformance.Between(0, 0, conformance.Answer(http.StatusOK, `"cut`)))
	if key, err := get(t, client); key != secret || err != nil {
		t.Errorf("got %q, %v", key, err)
	}

	h.Inject(always(conformance.Answer(http.StatusOK, "9100000000000000001")))
	var number any
	if err := client.JSON(t.Context(), remote.Request{URL: client.Origin}, &number); number != json.Number("9100000000000000001") {
		t.Errorf("got %v, %v", number, err)
	}
	_, err := get(t, client)
	wantFault(t, err, fault.Invalid, "not of the expected form")

	h.Inject(always(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Encoding", "gzip")
		packed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		defer packed.Close()
		_, _ = packed.Write(make([]byte, 65<<20))
	}))
	_, err = get(t, client)
	wantFault(t, err, fault.TooLarge, "64 MiB")
}

func TestAnAccountsJobsShareItsRate(t *testing.T) {
	h, client := setup(t)
	var limiters remote.Limiters
	var elapsed []time.Duration
	for _, account := range []string{"a", "a", "b", "a"} {
		job := *client
		job.Limiter = limiters.For(account, 2, 1)
		if _, err := get(t, &job); err != nil {
			t.Fatal(err)
		}
		elapsed = append(elapsed, h.Clock.Since(conformance.Epoch))
	}
	if fmt.Sprint(elapsed) != "[0s 500ms 500ms 1s]" {
		t.Errorf("requests were made at %v", elapsed)
	}
}

func TestSlotIsAskedForAgainAfterEachWait(t *testing.T) {
	h, client := setup(t)
	take := func() error { return remote.TakeSlot(t.Context(), client.Run, "quota", "key", time.Minute) }
	h.OnWait = func(wait conformance.Wait) { // another job gets there first
		h.OnWait = nil
		h.Clock.Advance(wait.For)
		_, _ = h.Slots.Take(t.Context(), "key", time.Minute)
	}
	if err := errors.Join(take(), take()); err != nil || fmt.Sprint(h.Waits) != "[{quota 1m0s} {quota 1m0s}]" {
		t.Errorf("got %v after %v", err, h.Waits)
	}
}
