package fake_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/connectors/batch/fake"
)

func setup() (*clockwork.FakeClock, func(body string) *httptest.ResponseRecorder) {
	clock := clockwork.NewFakeClockAt(time.Date(2026, 11, 4, 6, 0, 0, 0, time.UTC))
	service := fake.New(clock.Now)
	return clock, func(body string) *httptest.ResponseRecorder {
		request := httptest.NewRequest(http.MethodPost, "/2.11/profiles/export", strings.NewReader(body))
		request.Header = http.Header{
			"Authorization": {"Bearer " + fake.APIKey}, "X-Batch-Project": {fake.ProjectKey}, "Content-Type": {"application/json"},
		}
		reply := httptest.NewRecorder()
		service.ServeHTTP(reply, request)
		return reply
	}
}

func TestRefusesWhatBatchDocumentsAsWrong(t *testing.T) {
	const log = `{"export_type":"EVENTS","events":["sms_sent"],`
	for body, want := range map[string]string{
		`{"export_type":"ATTRIBUTES"}`:                                             "at least one",
		`{"export_type":"ATTRIBUTES","identifiers":["custom_id"],"attributes":[]}`: "at least one",
		`{"export_type":"ATTRIBUTES","identifiers":["installation_id"]}`:           "does not allow",
		`{"export_type":"ATTRIBUTES","attributes":["$name"]}`:                      "does not allow",
		`{"export_type":"ATTRIBUTES","attributes":["a"],"segment":"A"}`:            "not a valid",
		`{"export_type":"REACHABILITY","from":"2026-11-01T00:00:00Z","to":"now"}`:  "channels needs",
		log + `"from":"2026-11-01","to":"now"}`:                                    "RFC 3339",
		log + `"from":"2026-08-06T05:59:59Z","to":"now"}`:                          "90 days",
		log + `"from":"2026-11-01T00:00:00Z","to":"2026-11-04T06:00:01Z"}`:         "future",
		log + `"from":"2026-11-04T06:00:00Z","to":"now"}`:                          "after from",
	} {
		_, post := setup()
		if reply := post(body); reply.Code != http.StatusBadRequest || !strings.Contains(reply.Body.String(), want) {
			t.Errorf("%s: got %d %s, want %q", body, reply.Code, reply.Body, want)
		}
	}
}

func TestLimitsRequestsAndSegmentExports(t *testing.T) {
	const body = `{"export_type":"ATTRIBUTES","attributes":["a"],"filter":{"segment":"A"}}`
	for pause, want := range map[time.Duration]int{0: 1, time.Second: 10, 12 * time.Minute: 20} {
		clock, post := setup()
		accepted := 0
		for range 20 {
			if post(body).Code == http.StatusAccepted {
				accepted++
			}
			clock.Advance(pause)
		}
		if accepted != want {
			t.Errorf("%s apart: %d accepted, want %d", pause, accepted, want)
		}
	}
}
