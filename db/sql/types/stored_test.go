package types

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestStoredZonedValuesConvertAlikeEitherWay(t *testing.T) {
	random, quick := rand.New(rand.NewPCG(1, 2)), 0
	for _, zone := range []string{"America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati", "Europe/London", "-03:30"} {
		zoned := Type{Kind: Zoned, Zone: zone}
		for range 2000 {
			stored := StoredText(time.Unix(random.Int64N(4e9), random.Int64N(3)*25e7).In(Zone(zone)))
			got, done := AppendStoredZoned(nil, []byte(stored), Zone(zone).String())
			if want := ToSQLite(zoned, FromSQLite(zoned, stored)); done && string(got) != want {
				t.Fatalf("%s became %q, want %q", stored, got, want)
			}
			quick += int(Bit(done))
		}
	}
	if quick < 9000 {
		t.Errorf("only %d of 10000 took the quick way", quick)
	}
}
