package types

import (
	"fmt"
	"strings"
	"testing"
)

func TestTheCacheOfZonesIsBounded(t *testing.T) {
	for _, name := range []string{"Europe///.//London", "Europe/./London", "../zoneinfo/Europe/London", "Local", strings.Repeat("A", 1<<20)} {
		if Attempt(func() { Zone(name) }) == nil {
			t.Errorf("%.40s is taken for a zone", name)
		}
	}
	for minutes := range 14 * 60 {
		for _, sign := range []string{"+", "-", "UTC+"} {
			name := fmt.Sprintf("%s%d:%02d", sign, minutes/60, minutes%60)
			if failure := Attempt(func() { Zone(name) }); failure != nil || len(zones.byName) > maxZones {
				t.Fatalf("after %s the cache has %d zones (%v)", name, len(zones.byName), failure)
			}
		}
	}
}
