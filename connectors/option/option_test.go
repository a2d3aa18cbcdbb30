package option

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"sluice/db/fault"
)

var shop = Set{
	{Name: "key", Kind: Secret, Required: true},
	{Name: "target", Kind: Choice, Choices: Items("orders", "online_store"), Default: "orders"},
	{Name: "ids", Kind: List, Required: true, Pattern: regexp.MustCompile(`^\d+$`), Rule: "ids are digits",
		ShownWhen: []Condition{When("target", "online_store")}},
	{Name: "incremental", Kind: Bool},
	{Name: "tries", Kind: Int, Min: 1, Max: 9},
	{Name: "to", Kind: TimeOrNow},
	{Name: "lookback", Kind: Duration},
	{Name: "endpoint", Kind: URL},
}

func TestResolveGivesStandardSpellings(t *testing.T) {
	got, err := shop.Resolve(Values{"key": " k ", "target": "Online Store", "ids": "1, 02,1,", "incremental": "True", "to": "NOW"})
	want := Values{"key": "k", "target": "online_store", "ids": "1,02", "incremental": "true", "to": "now"}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestResolveDropsOptionsThatDoNotApply(t *testing.T) {
	got, err := shop.Resolve(Values{"key": "k", "ids": "junk"})
	if err != nil || !maps.Equal(got, Values{"key": "k", "target": "orders", "incremental": "false"}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestResolveReportsEveryBadField(t *testing.T) {
	_, err := shop.Resolve(Values{
		"key": "{your_key}", "target": "online_store", "ids": ",", "incremental": "maybe", "tries": "10",
		"to": "07/09/2026", "lookback": "-1h", "endpoint": "https://me:pw@shop.example", "tagret": "x",
	})
	got := map[string]string{}
	for _, problem := range fault.All(err) {
		got[problem.Field] = problem.Message()
	}
	for field, want := range map[string]string{
		"key": "placeholder", "ids": "required", "incremental": "true or false", "tries": "at most 9",
		"to": "not a date", "lookback": "length of time", "endpoint": "password", "tagret": `did you mean "target"`,
	} {
		if !strings.Contains(got[field], want) {
			t.Errorf("%s: got %q, want %q in it", field, got[field], want)
		}
	}
}

func TestParseTimeSpellings(t *testing.T) {
	want := time.Date(2026, 9, 7, 0, 0, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-09-07", "2026-09-07T00:00:00.000Z", "2026-09-07T00:00", "2026-09-07 09:00:00 +0900", "2026-09-07 00:00:00 UTC",
	} {
		if got, err := ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
}
