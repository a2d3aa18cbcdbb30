package batch_test

import (
	"context"
	"errors"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors/batch/fake"
	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/db/fault"
)

// threeFiles takes these requests: 0 orders, 1 polls, then 2 to 7 fetch a link and a file in turn.
func threeFiles(t *testing.T) (*conformance.Harness, *fake.Service) {
	h, service := setup(t, ofEvents)
	service.PerFile, service.Takes = 1, time.Second
	for _, id := range []string{"a", "b", "c"} {
		service.AddEvents(sent(id, epoch.Add(-time.Hour)))
	}
	return h, service
}

func failAtSecondFile(t *testing.T, h *conformance.Harness) {
	h.Inject(conformance.Between(4, math.MaxInt, conformance.Answer(http.StatusServiceUnavailable, "maintenance")))
	_ = fails(t, h, fault.Temporary, "part 2: gave up after 7 tries: Batch answered 503 Service Unavailable: maintenance")
	h.Inject(nil)
}

func wantOrders(t *testing.T, service *fake.Service, want int) {
	t.Helper()
	if got := len(service.Orders()); got != want {
		t.Errorf("%d exports were ordered, want %d", got, want)
	}
}

func TestCleanRunKeepsToTheRateLimit(t *testing.T) {
	h, _ := threeFiles(t)
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b", "c")
	if got := h.Requests(); len(got) != 8 {
		t.Errorf("some request was refused and made again: %q", got)
	}
}

func TestRetryResumesTheExportAndSkipsFinishedFiles(t *testing.T) {
	h, service := threeFiles(t)
	failAtSecondFile(t, h)
	before := len(h.Requests())
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b", "c")
	equal(t, h.Requests()[before:], "GET /2.11/exports/view", "GET /2.11/exports/download", "GET /store", "GET /2.11/exports/download", "GET /store")
	wantOrders(t, service, 1)
}

func TestRetryOrdersAgainIfTheExportIsGone(t *testing.T) {
	h, service := threeFiles(t)
	failAtSecondFile(t, h)
	service.Forget()
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b", "c")
	wantOrders(t, service, 2)
}

func TestCancelledWaitIsResumed(t *testing.T) {
	h, service := threeFiles(t)
	ctx, cancel := context.WithCancel(t.Context())
	h.OnWait = func(conformance.Wait) { cancel() }
	if _, err := h.Fetch(ctx); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b", "c")
	wantOrders(t, service, 1)
}

func TestExpiredLinkIsReplaced(t *testing.T) {
	h, _ := threeFiles(t)
	h.Inject(conformance.Between(5, 5, func(w http.ResponseWriter, r *http.Request, service http.Handler) {
		h.Clock.Advance(21 * time.Minute)
		service.ServeHTTP(w, r)
	}))
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b", "c")
	mentions(t, h.Logs, "403 Forbidden after a redirect")
	if strings.Contains(strings.ToLower(strings.Join(h.Logs, "")), "signature") {
		t.Errorf("the link is in the log: %q", h.Logs)
	}
}

func TestSlowExportTimesOutAndIsResumed(t *testing.T) {
	h, service := threeFiles(t)
	service.Takes, h.Options["export_timeout"] = 15*time.Minute, "10m"
	_ = fails(t, h, fault.Temporary, "is still RUNNING after 10m")
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b", "c")
	wantOrders(t, service, 1)
}

func TestUnknownStatusKeepsWaiting(t *testing.T) {
	h, _ := threeFiles(t)
	h.Inject(conformance.Between(1, 2, conformance.Answer(http.StatusOK, `{"id":"x","status":"ARCHIVING"}`)))
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b", "c")
}

func TestRefusalsShowWhatBatchSaid(t *testing.T) {
	for want, answer := range map[string]conformance.Fault{
		"400 Bad Request: $city is not allowed": conformance.Answer(400, `{"error_code":31,"error_message":"$city is not allowed"}`),
		"404 Not Found: <h1>Gone</h1>":          conformance.Answer(404, "<h1>Gone</h1>\n"),
		"gave no id":                            conformance.Answer(202, `{}`),
	} {
		h, _ := setup(t, ofProfiles)
		h.Inject(conformance.Between(0, 9, answer))
		_ = fails(t, h, fault.Invalid, want)
	}
}

func TestFailedExportIsNotAnEmptyOne(t *testing.T) {
	h, _ := setup(t, ofProfiles.With(option.Values{"segment": "NOPE"}))
	_ = fails(t, h, fault.Invalid, "Unknown segment NOPE")

	h, service := setup(t, ofProfiles)
	service.Failure = "denied for " + fake.APIKey
	_ = fails(t, h, fault.Invalid, "denied for [hidden]")
}

func TestSegmentExportsAreTwelveMinutesApart(t *testing.T) {
	h, service := setup(t, ofProfiles.With(option.Values{"segment": fake.GeneratedSegment}))
	service.Generate(fake.Generated{Profiles: 50})
	h.MustFetch()
	h.Sample = 5
	h.MustFetch()
	h.Sample, h.Options["segment"] = 0, ""
	h.MustFetch()
	h.Options["segment"] = fake.GeneratedSegment
	h.MustFetch()

	var minutes []string
	for _, order := range service.Orders() {
		minutes = append(minutes, order.At.Format("15:04"))
	}
	equal(t, minutes, "06:00", "06:12", "06:12", "06:24")
	if !slices.ContainsFunc(h.Waits, func(w conformance.Wait) bool { return strings.Contains(w.Reason, "every 12 minutes") }) {
		t.Errorf("no wait gave the reason: %v", h.Waits)
	}
}

func TestOrderOutlastsAnHourlyQuota(t *testing.T) {
	for quota, kind := range map[time.Duration]fault.Kind{time.Hour: fault.Internal, 3 * time.Hour: fault.Temporary} {
		h, _ := threeFiles(t)
		h.Inject(func(int, *http.Request) conformance.Fault {
			if h.Now().Sub(epoch) < quota {
				return conformance.Answer(http.StatusTooManyRequests, "")
			}
			return nil
		})
		if output, err := h.Fetch(t.Context()); fault.KindOf(err) != kind || (kind == fault.Internal && len(output.Lines) != 3) {
			t.Errorf("quota of %s: got %d records, %v", quota, len(output.Lines), err)
		}
	}
}

func TestPreviewStopsAtItsSample(t *testing.T) {
	h, service := threeFiles(t)
	service.PerFile, h.Sample = 2, 1
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a")
	if got := h.Requests(); len(got) != 4 {
		t.Errorf("want one file read, got %q", got)
	}
}

func TestOrchestrationFilterHoldsWhateverBatchDoesWithIt(t *testing.T) {
	for _, behaviour := range []struct{ ignore, hide bool }{{false, false}, {true, false}, {true, true}} {
		h, service := setup(t, ofEvents.With(option.Values{"orchestration_ids": "orchestration_a"}))
		service.IgnoreOrchestrations, service.HideOrchestrations = behaviour.ignore, behaviour.hide
		for _, orchestration := range []string{"", "orchestration_a", "orchestration_b"} {
			service.AddEvents(fake.Event{At: epoch.Add(-time.Hour), Type: "push_sent", Orchestration: orchestration})
		}
		equal(t, h.MustFetch().Lines.Column(t, "orchestration_id"), "orchestration_a")
		wantOrders(t, service, 1)
	}
}

func TestOrchestrationFilterOnUnexpectedRecords(t *testing.T) {
	h, service := setup(t, ofEvents.With(option.Values{"orchestration_ids": "orch_a"}))
	service.Files = []string{`{"n":1,"custom_id":"u","orchestration_id":"orchestration_a"} {"n":2,"message":{"orchestration_id":"orch_a"}} {"n":3,"orchestration_id":"orch_b"}`}
	equal(t, h.MustFetch().Lines.Column(t, "n"), "1", "2")

	service.Files = []string{`{"n":1,"custom_id":"u","campaign":"a"}`}
	equal(t, h.MustFetch().Lines.Column(t, "n"), "1")

	service.HideOrchestrations = true
	_ = fails(t, h, fault.Invalid, "orchestration_ids: Batch did not confirm this filter")
}

func TestARefusedDefaultAttributeIsLeftOut(t *testing.T) {
	h, service := setup(t, ofProfiles.With(option.Values{"custom_attributes": "loyalty_tier"}))
	service.Generate(fake.Generated{Profiles: 1})
	service.UnknownAttributes = []string{"$topic_preferences", "$email_marketing"}
	row := h.MustFetch().Lines.Records(t)[0]
	if row["city"] == nil || row["loyalty_tier"] == nil || row["topic_preferences"] != nil {
		t.Errorf("got %v", row)
	}
	mentions(t, h.Flags, "left empty: $email_marketing, $topic_preferences.")

	// A refusal that names nothing leaves the attributes that Batch documents.
	service.UnknownAttributes = nil
	next := len(h.Requests())
	h.Inject(conformance.Between(next, next, conformance.Answer(http.StatusBadRequest, `{"error_message":"Invalid attributes"}`)))
	h.MustFetch()
	mentions(t, h.Flags, "in.native_attributes: $email_address,$email_marketing,$phone_number,$sms_marketing,$language,$region,$timezone")

	service.UnknownAttributes = []string{"loyalty_tier"}
	h.MustRefuse(fault.Invalid, "Unknown attribute loyalty_tier")
	service.UnknownAttributes = []string{"$city"}
	h.Set(option.Values{"native_attributes": "$city, $region"})
	h.MustRefuse(fault.Invalid, "Unknown attribute $city")
}
