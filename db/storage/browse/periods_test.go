package browse

import (
	"testing"
	"time"
)

func TestPeriodsStartOnRoundTimes(t *testing.T) {
	first := time.Date(2026, 9, 23, 14, 13, 20, 0, time.UTC)
	for span, want := range map[time.Duration]string{
		0:          "2026-09-23T14:13:20Z to 2026-09-23T14:13:21Z",
		2 * day:    "2026-09-23T14:00:00Z to 2026-09-23T15:00:00Z",
		365 * day:  "2026-09-21T00:00:00Z to 2026-09-28T00:00:00Z",
		3650 * day: "2026-07-01T00:00:00Z to 2026-10-01T00:00:00Z",
	} {
		if got := periods(first, first.Add(span))[0].String(); got != want {
			t.Errorf("over %s: got %s, want %s", span, got, want)
		}
	}
}
