package batch_test

import (
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/connectors/batch"
	"sluice/connectors/batch/fake"
	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

const day = 24 * time.Hour

var (
	epoch       = conformance.Epoch // 2026-11-04T06:00:00Z
	ofProfiles  = option.Values{"profile_source": "ATTRIBUTES"}
	ofEvents    = option.Values{"profile_source": "EVENTS", "start_date": "2026-11-03"}
	incremental = ofEvents.With(option.Values{"incremental": "true"})
)

func serve(h *conformance.Harness, options option.Values) *fake.Service {
	service := fake.New(h.Now)
	service.Store = h.Listen(service)
	h.Set(fake.Credentials().With(options))
	h.Options["endpoint"] = h.Listen(service) + "/2.11/"
	return service
}

func setup(t testing.TB, options option.Values) (*conformance.Harness, *fake.Service) {
	h := conformance.New(t, batch.New())
	return h, serve(h, options)
}

func sent(id string, at time.Time) fake.Event {
	return fake.Event{Identity: fake.Identity{CustomID: id}, At: at, Type: "email_sent"}
}

func equal(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func mentions(t *testing.T, lines []string, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(lines, "\n"), want) {
		t.Errorf("want %q in %q", want, lines)
	}
}

func fails(t *testing.T, h *conformance.Harness, kind fault.Kind, want string) error {
	t.Helper()
	_, err := h.Fetch(t.Context())
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v (kind %d), want kind %d with %q", err, fault.KindOf(err), kind, want)
	}
	return err
}

func TestConformance(t *testing.T) {
	for name, options := range map[string]option.Values{"attributes": ofProfiles, "events": incremental} {
		t.Run(name, conformance.Suite{New: batch.New, Many: 25, Setup: func(h *conformance.Harness, records int) {
			service := serve(h, options)
			service.PerFile = 10
			service.Generate(fake.Generated{Profiles: records})
			for i := range records {
				service.AddEvents(sent(fmt.Sprint(i), epoch.Add(-time.Hour)))
			}
		}}.Run)
	}
}

func TestAttributes(t *testing.T) {
	h, service := setup(t, ofProfiles.With(option.Values{
		"native_attributes": "$email_address, city, $creation_date", "custom_attributes": "city,points,unused", "segment": "0420",
	}))
	service.AddProfiles(fake.Profile{
		Identity: fake.Identity{ProfileID: "p1", CustomID: "007", InstallationID: "i1"}, Segments: []string{"0420"},
		Attributes: map[string]any{
			"$email_address": "a@example.com", "$city": "Paris", "$creation_date": "2025-01-02T03:04:05Z", "$language": "fr",
			"city": "Lyon", "points": int64(9100000000000000001),
		},
	}, fake.Profile{Identity: fake.Identity{ProfileID: "anonymous"}, Segments: []string{"0420"}}, fake.Profile{Identity: fake.Identity{ProfileID: "outside"}})

	output := h.MustFetch()
	equal(t, output.Lines,
		`{"profile_id":"p1","custom_id":"007","installation_ids":["i1"],"city":"Paris","creation_date":"2025-01-02T03:04:05Z","email_address":"a@example.com","attributes.city":"Lyon","points":9100000000000000001}`,
		`{"profile_id":"anonymous"}`)
	equal(t, []string{service.Orders()[0].Body},
		`{"export_type":"ATTRIBUTES","identifiers":["custom_id","installation_ids"],"attributes":["$email_address","$city","$creation_date","city","points","unused"],"filter":{"segment":"0420"}}`)
	mentions(t, h.Logs, "No record has a value for unused.")
	if output.Window != nil || output.Cursor != nil || len(h.Flags) > 0 {
		t.Errorf("result %+v, flags %q", output.Result, h.Flags)
	}
}

func TestEventsKeepTheStartAndLeaveOutTheEnd(t *testing.T) {
	h, service := setup(t, ofEvents.With(option.Values{"end_date": "2026-11-04", "events": "email_sent,email_click", "identifiers": "custom_id"}))
	start := time.Date(2026, 11, 3, 0, 0, 0, 0, time.UTC)
	service.AddEvents(
		sent("before", start.Add(-time.Millisecond)), sent("first", start), sent("end", start.Add(day)),
		fake.Event{At: start.Add(time.Hour), Type: "sms_sent"},
		fake.Event{
			Identity: fake.Identity{CustomID: "last", InstallationID: "i1"}, At: start.Add(day - time.Millisecond),
			Type: "email_click", Orchestration: "orchestration_a", URL: "https://example.com/sale",
		})
	output := h.MustFetch()
	equal(t, output.Lines,
		`{"custom_id":"first","event_date":"2026-11-03T00:00:00Z","event_type":"email_sent"}`,
		`{"custom_id":"last","event_date":"2026-11-03T23:59:59.999Z","event_type":"email_click","orchestration_id":"orchestration_a","url":"https://example.com/sale"}`)
	equal(t, []string{service.Orders()[0].Body, output.Window.String()},
		`{"export_type":"EVENTS","from":"2026-11-02T23:59:59Z","to":"2026-11-04T00:00:01Z","identifiers":["custom_id"],"events":["email_sent","email_click"]}`,
		"2026-11-03T00:00:00Z to 2026-11-04T00:00:00Z")
}

func TestReachability(t *testing.T) {
	h, service := setup(t, ofEvents.With(option.Values{"profile_source": "reachability"}))
	service.AddChanges(fake.Reachability{Identity: fake.Identity{CustomID: "u1", InstallationID: "i1"}, At: epoch.Add(-time.Second), Channel: "push", Reason: "UNSUBSCRIBED"})
	equal(t, h.MustFetch().Lines,
		`{"custom_id":"u1","installation_id":"i1","event_date":"2026-11-04T05:59:59Z","channel":"push","reasons":["UNSUBSCRIBED"]}`)
	equal(t, []string{service.Orders()[0].Body},
		`{"export_type":"REACHABILITY","from":"2026-11-02T23:59:59Z","to":"now","identifiers":["custom_id","installation_id"],"channels":["email","push","sms"]}`)
}

func TestDefaultsAreEverything(t *testing.T) {
	for name, want := range map[string]int{"native_attributes": 19, "events": 14, "channels": 3} {
		field := batch.New().Spec().Source.Where(func(f option.Field) bool { return f.Name == name })[0]
		if got := len(strings.Split(field.Default, ",")); got != want {
			t.Errorf("%s defaults to %d items, want %d", name, got, want)
		}
	}
}

func TestBadOptionsAreRefusedBeforeAnyRequest(t *testing.T) {
	for want, options := range map[string]option.Values{
		"profile_source: this is required":        {},
		"project_key: is still a placeholder":     ofProfiles.With(option.Values{"project_key": "{your_project_key}"}),
		`custom_attributes: "Tier" is not valid`:  ofProfiles.With(option.Values{"custom_attributes": "Tier"}),
		"at most 30":                              ofProfiles.With(option.Values{"custom_attributes": strings.Repeat("a", 31)}),
		`did you mean "email_click"`:              ofEvents.With(option.Values{"events": "email_clik"}),
		"start_date: this is required":            {"profile_source": "EVENTS"},
		"start_date: must be in the last 90 days": ofEvents.With(option.Values{"start_date": "2026-08-06"}),
		"start_date: must not be in the future":   ofEvents.With(option.Values{"start_date": "2026-11-05"}),
		"end_date: must not be in the future":     ofEvents.With(option.Values{"end_date": "2026-11-05"}),
		"end_date: must be later than the start":  ofEvents.With(option.Values{"end_date": "2026-11-03"}),
	} {
		h, _ := setup(t, options)
		_ = fails(t, h, fault.Invalid, want)
		equal(t, h.Requests())
	}
}

func TestShapeDeclaresOnlyWhatWasAskedFor(t *testing.T) {
	spec := batch.New().Spec()
	for want, options := range map[string]option.Values{
		"{[{custom_id string  } {installation_id string  } {event_date timestamp  }] event_date [] false true false false}": ofEvents,
		"{[{custom_id string  } {phone_number string  } {last_activity timestamp  } {tier   } {attributes.region   }]  [] false false false false}": ofProfiles.With(
			option.Values{"identifiers": "custom_id", "native_attributes": "$phone_number,$last_activity", "custom_attributes": "tier,region"}),
	} {
		resolved, err := spec.Source.Resolve(options)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, []string{fmt.Sprint(spec.Shape(resolved))}, want)
	}
}

func TestConnectionTestOrdersNothing(t *testing.T) {
	h, _ := setup(t, nil)
	if err := h.Test(t.Context()); err != nil {
		t.Fatal(err)
	}
	h.Options["rest_api_key"] = "wrong-key"
	equal(t, []string{fmt.Sprint(h.Test(t.Context()))},
		"check the REST API Key and the Project Key: Batch answered 401 Unauthorized: The API key is not valid for this project")
	equal(t, h.Requests(), "GET /2.11/exports/list", "GET /2.11/exports/list")
}

func TestDemoHasEverySourceAndKeepsGrowing(t *testing.T) {
	for _, source := range []string{"ATTRIBUTES", "EVENTS", "REACHABILITY"} {
		h := conformance.New(t, batch.New())
		handler, credentials := fake.Demo(h.Now)
		server := httptest.NewServer(handler)
		defer server.Close()
		h.Set(credentials.With(incremental).With(option.Values{"endpoint": server.URL, "profile_source": source}))
		first := h.MustFetch().Lines
		if len(first) < 50 || len(h.Flags) > 0 || strings.Contains(strings.Join(h.Logs, ""), "No record has") {
			t.Errorf("%s: %d records, log %q", source, len(first), h.Logs)
		}
		if source == "ATTRIBUTES" {
			continue
		}
		h.Clock.Advance(time.Hour)
		read := record.Range{Start: epoch.Add(-30 * time.Hour), End: h.MustFetch().Window.End}
		incrementally := slices.Sorted(slices.Values(h.Table.Lines))
		h.Backfill = &read
		all := slices.Sorted(slices.Values(h.MustFetch().Lines))
		if len(all) <= len(first) || !slices.Equal(all, incrementally) {
			t.Errorf("%s: %d records at first, %d after an hour, %d in one export", source, len(first), len(incrementally), len(all))
		}
	}
}
