package record

import (
	_ "embed"
	"strings"
	"time"
	_ "time/tzdata" // zones must not depend on the machine

	"sluice/db/fault"
)

// Zone returns an IANA time zone; "" is UTC. It refuses abbreviations, which
// name different offsets in different places, and the machine's own zone.
func Zone(name string) (*time.Location, error) {
	if name == "" || strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	if strings.Contains(name, "/") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fault.New(fault.Invalid, "%q is not an IANA time zone such as Asia/Tokyo or UTC%s",
		name, fault.Suggest(name, ZoneNames()))
}

// The names in the tz database's zone.tab (public domain). Go cannot list the
// zones that it embeds.
//
//go:embed zones.txt
var zoneNames string

// ZoneNames lists the zones to offer and to suggest.
func ZoneNames() []string { return strings.Fields(zoneNames) }
