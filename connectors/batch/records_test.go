package batch_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sluice/connectors/conformance"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

func withFile(t *testing.T, options option.Values, content string) *conformance.Harness {
	h, service := setup(t, options)
	service.Files = []string{content}
	return h
}

func TestProfilesAreFlattenedWithoutLoss(t *testing.T) {
	options := ofProfiles.With(option.Values{"custom_attributes": "city,custom_id,tier,renewal"})
	for name, test := range map[string]struct{ in, want string }{
		"digits": {
			`{"identifiers":{"custom_id":12345678901234567890123},"attributes":{"tier":1.50,"renewal":[ 1e400, {"a" : -0.10} ]}}`,
			`{"custom_id":"12345678901234567890123","tier":1.50,"renewal":[1e400,{"a":-0.10}]}`,
		},
		"custom named as native or identifier": {
			`{"attributes":{"city":"a","custom_id":"b","$city":"c"},"identifiers":{"custom_id":"d"}}`,
			`{"attributes.city":"a","attributes.custom_id":"b","city":"c","custom_id":"d"}`,
		},
		"unknown keys": {
			`{"identifiers":{"email":"a"},"attributes":{"$new":1,"new":2},"new":3,"meta":{"x":null}}`,
			`{"identifiers.email":"a","attributes.$new":1,"attributes.new":2,"new":3,"meta":{"x":null}}`,
		},
		"natives without $": {
			`{"attributes":{"email_address":"a","creation_date":1762236000,"region":"b","$region":"c"}}`,
			`{"email_address":"a","creation_date":"2025-11-04T06:00:00Z","attributes.region":"b","region":"c"}`,
		},
		"a list that wraps nothing": {`{"custom_id":"a","events":[{"x":1}]}`, `{"custom_id":"a","events":[{"x":1}]}`},
		"flat layout":               {`{"custom_id":7,"$city":"a","city":"b","tier":"c"}`, `{"custom_id":"7","city":"a","attributes.city":"b","tier":"c"}`},
		"top-level twins":           {`{"custom_id":"a","tier":"b","identifiers":{"custom_id":"c"},"attributes":{}}`, `{"record.custom_id":"a","record.tier":"b","custom_id":"c"}`},
		"repeated key":              {`{"x":1,"x":2,"x":3,"record.x":4}`, `{"x":1,"record.x":2,"record.x_":3,"record.record.x":4}`},
		"escaped key":               {`{"attributes":{"\u0024city":"\u00e9\n"},"a\"b":1}`, `{"city":"\u00e9\n","a\"b":1}`},
		"typed key":                 {`{"attributes":{"date(renewal)":"2027-01-01","url(tier)":"a","tier":"b"}}`, `{"renewal":"2027-01-01","attributes.url(tier)":"a","tier":"b"}`},
		"odd groups":                {`{"identifiers":null,"attributes":[1]}`, `{"attributes":[1]}`},
		"dates as numbers":          {`{"attributes":{"$creation_date":1762236000,"$install_date":1762236000123,"$last_activity":null}}`, `{"creation_date":"2025-11-04T06:00:00Z","install_date":"2025-11-04T06:00:00.123Z","last_activity":null}`},
		"not a date":                {`{"attributes":{"$creation_date":"never","$install_date":{"at":1},"$last_activity":20250101}}`, `{"creation_date_raw":"never","install_date_raw":{"at":1},"last_activity_raw":20250101}`},
	} {
		t.Run(name, func(t *testing.T) {
			const plain = `{"tier":1}`
			equal(t, withFile(t, options, test.in+plain).MustFetch().Lines, test.want, plain)
		})
	}
}

func TestEventTimeIsFoundUnderOtherNames(t *testing.T) {
	for in, want := range map[string]string{
		`{"event_date":"2026-11-03T10:00:00+02:00"}`:       `{"event_date":"2026-11-03T10:00:00+02:00"}`,
		`{"event_date":"2026-11-03 08:00:00"}`:             `{"event_date":"2026-11-03T08:00:00Z"}`,
		`{"timestamp":1793692800.25}`:                      `{"timestamp":1793692800.25,"event_date":"2026-11-03T08:00:00.25Z"}`,
		`{"event_date":null,"time":1793692800000}`:         `{"event_date":"2026-11-03T08:00:00Z","time":1793692800000}`,
		`{"event_date":"soon","date":"2026-11-03T08:00Z"}`: `{"event_date_raw":"soon","date":"2026-11-03T08:00Z","event_date":"2026-11-03T08:00:00Z"}`,
		`{"event":{"date":"2026-11-03T08:00:00Z"}}`:        `{"event":{"date":"2026-11-03T08:00:00Z"},"event_date":"2026-11-03T08:00:00Z"}`,
		`{"attributes":{"date":"2026-11-03T08:00:00Z"}}`:   `{"attributes.date":"2026-11-03T08:00:00Z","event_date":"2026-11-03T08:00:00Z"}`,
	} {
		h := withFile(t, ofEvents, in)
		equal(t, h.MustFetch().Lines, want)
		equal(t, h.Flags)
	}
}

func TestEventsWithoutATimeAreKeptAndFlagged(t *testing.T) {
	h := withFile(t, ofEvents, `[{"event_date":"2026-11-03T08:00:00Z"},{"when":"2026-11-03T08:00:00Z"}]`)
	equal(t, h.MustFetch().Lines, `{"event_date":"2026-11-03T08:00:00Z"}`, `{"when":"2026-11-03T08:00:00Z"}`)
	mentions(t, h.Flags, "no time under any of the names")
}

func TestFileLayouts(t *testing.T) {
	for _, content := range []string{
		`[{"n":1},{"n":2}]`, "{\"n\":1}\r\n{\"n\":2}", "\ufeff [\n {\n \"n\": 1\n },\n {\"n\": 2}\n]\n",
		`{"profiles":[{"n":1},{"n":2}]}`, `{"part":1,"data":[{"n":1}],"meta":{"count":1}} {"data":[{"n":2}]}`,
	} {
		equal(t, withFile(t, ofProfiles.With(option.Values{"custom_attributes": "n"}), content).MustFetch().Lines, `{"n":1}`, `{"n":2}`)
	}
	for _, content := range []string{"", "[]", " \n", `{"profiles":[]}`} {
		equal(t, withFile(t, ofProfiles, content).MustFetch().Lines)
	}
	h, service := setup(t, ofEvents)
	service.Lines, service.Gzip, service.Store = true, true, ""
	service.AddEvents(sent("a", epoch.Add(-time.Hour)), sent("b", epoch.Add(-time.Hour)))
	equal(t, h.MustFetch().Lines.Column(t, "custom_id"), "a", "b")
}

func TestFileCutAnywhereFails(t *testing.T) {
	const whole = `{"profiles":[{"identifiers":{"custom_id":12},"x":[true]},{"y":null}],"n":2}`
	h, service := setup(t, ofProfiles)
	for size := 1; size < len(whole); size++ {
		service.Files = []string{whole[:size]}
		_ = fails(t, h, fault.Temporary, "the file is cut off")
		h.Abandon()
	}
}

func TestBrokenFilesFail(t *testing.T) {
	for _, content := range []string{`[{"n":1},2]`, `[[{"n":1}]]`, `null`} {
		_ = fails(t, withFile(t, ofProfiles, content), fault.Invalid, "something other than a record")
	}
	for _, content := range []string{`{"n":1} <html>`, `[{"n":1} {"n":2}]`, `{"n":1}]`, `{"n":01}`, `{1:2}`, "id,email\n"} {
		_ = fails(t, withFile(t, ofProfiles, content), fault.Invalid, "not valid JSON")
	}
}

func TestLimits(t *testing.T) {
	huge := `{"x":"` + strings.Repeat("a", record.MaxRecordBytes+1<<20) + `"}`
	_ = fails(t, withFile(t, ofProfiles, huge), fault.TooLarge, "larger than 16 MiB")

	var wide strings.Builder
	for i := range 2 * record.MaxColumns {
		fmt.Fprintf(&wide, `{"k%d":1}`, i)
	}
	_ = fails(t, withFile(t, ofProfiles, wide.String()), fault.TooLarge, "different fields")
}

func TestRecordsThatAreNotUnderstoodFail(t *testing.T) {
	for content, want := range map[string]string{
		`{"people":[{"custom_id":"a"}]}`:                     "its records have people",
		`[{"custom_id":"a","properties":{"$city":"Paris"}}]`: "its records have custom_id, properties",
		`[{}]`: "records are empty",
		`{"data":[{"$city":"Paris"}],"custom_id":"a"}`: "not clear what a record is",
	} {
		withFile(t, ofProfiles, content).MustRefuse(fault.Invalid, want)
	}
	withFile(t, ofEvents, `{"log":[{"custom_id":"a"}]}`).MustRefuse(fault.Invalid, "its records have log")
	equal(t, withFile(t, ofProfiles, `[{"profile_id":"p","custom_id":"a"}]`).MustFetch().Lines.Column(t, "custom_id"), "a")
}
