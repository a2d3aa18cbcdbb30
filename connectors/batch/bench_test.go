package batch_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"sluice/connectors"
	"sluice/connectors/batch/fake"
	"sluice/connectors/conformance"
	"sluice/connectors/option"
)

const million = 1_000_000

// BenchmarkFlatten fetches a million records from files that are ready made.
func BenchmarkFlatten(b *testing.B) {
	const who = `{"identifiers":{"profile_id":"profile_%012d","custom_id":"u-%[1]d"},`
	for name, test := range map[string]struct {
		options option.Values
		record  string
	}{
		"events": {ofEvents, who + `"event_type":"email_click","event_date":"2026-11-03T08:15:42Z","orchestration_id":"orchestration_4mz8","url":"https://example.com/sale"}`},
		"profiles": {ofProfiles, who + `"attributes":{"$email_address":"u%[1]d@example.com","$email_marketing":"subscribed","$language":"fr",` +
			`"$creation_date":"2025-01-02T03:04:05Z","$topic_preferences":["news","offers"]}}`},
	} {
		b.Run(name, func(b *testing.B) {
			h, service := setup(b, test.options)
			var file strings.Builder
			for i := range million / 20 {
				fmt.Fprintf(&file, test.record+"\n", i)
			}
			for range 20 {
				service.Files = append(service.Files, file.String())
			}
			b.SetBytes(20 * int64(file.Len()))
			fetchMillion(b, h)
		})
	}
}

// BenchmarkGenerated includes the fake's work, and reports the memory of both.
func BenchmarkGenerated(b *testing.B) {
	h, service := setup(b, ofEvents.With(option.Values{"start_date": epoch.Add(-million * time.Second).Format(time.RFC3339), "end_date": epoch.Format(time.RFC3339)}))
	service.Generate(fake.Generated{Profiles: 10_000, EventEvery: time.Second})
	fetchMillion(b, h)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "MB-from-OS")
}

func fetchMillion(b *testing.B, h *conformance.Harness) {
	for b.Loop() {
		run, err := h.Run()
		if err != nil {
			b.Fatal(err)
		}
		spool := &countingSpool{}
		run.Spool = spool
		if _, err := h.Connector.Fetch(b.Context(), run); err != nil || spool.records != million {
			b.Fatal(spool.records, err)
		}
	}
}

// countingSpool is its own part, and keeps nothing.
type countingSpool struct {
	conformance.Spool
	records int
}

func (s *countingSpool) Create(string) (connectors.Part, error) { return s, nil }
func (s *countingSpool) Close() error                           { return nil }
func (s *countingSpool) Discard()                               {}

func (s *countingSpool) Write(line []byte) (int, error) {
	s.records++
	return len(line), nil
}
