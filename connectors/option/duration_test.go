package option

import (
	"testing"
	"time"
)

func TestALengthOfTimeIsReadAsPagesWriteIt(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"1h 30m": 90 * time.Minute, "1h30m": 90 * time.Minute, "7d": 168 * time.Hour, "1d 12h": 36 * time.Hour, "2m 5s": 125 * time.Second, "0": 0,
	} {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%q is %s (%v), want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "1 5m", "1h 30", "-1h", "1.5d", "d", "999999d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}
