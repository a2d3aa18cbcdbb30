package dialect

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/db/record"
	"sluice/db/sqlite"
)

// abbreviations has the hours from UTC of the zones that Treasure Data's users write short.
var abbreviations = map[string]int{
	"Z": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "HKT": 8, "SGT": 8,
	"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10, "AKST": -9, "AKDT": -8,
	"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4,
}

// zoneAt returns the zone that an optional argument names.
func (c *clock) zoneAt(args []value, i int) (*time.Location, error) {
	switch {
	case i >= len(args) || args[i].Kind == sqlite.Null:
		return time.UTC, nil
	case args[i].Kind != sqlite.Text:
		return nil, fmt.Errorf("%d is not a time zone such as Asia/Tokyo", args[i].Int)
	}
	return c.zone(args[i].Text)
}

func (c *clock) zone(name string) (zone *time.Location, err error) {
	zone = c.zones[name]
	if zone != nil {
		return zone, nil
	}
	if zone, err = findZone(name); err == nil {
		c.zones[name] = zone
	}
	return zone, err
}

func findZone(name string) (*time.Location, error) {
	if hours, ok := abbreviations[strings.ToUpper(name)]; ok {
		return time.FixedZone(strings.ToUpper(name), hours*3600), nil
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, name); err == nil {
			_, offset := t.Zone()
			return time.FixedZone(name, offset), nil
		}
	}
	return record.Zone(name)
}

// timeText matches a date, a clock reading and a zone. A fraction of a second is dropped.
var timeText = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(?::(\d\d)(?:\.\d+)?)?)? ?([-+A-Za-z][-+\w:/]{0,40})?$`)

// seconds reads Unix seconds, or a time that is in zone unless it names its own.
func (c *clock) seconds(v value, zone *time.Location) (int64, error) {
	if v.Kind == sqlite.Integer {
		return v.Int, nil
	}
	text := strings.TrimSpace(v.Text)
	if parts := timeText.FindStringSubmatch(text); parts != nil {
		return c.parse(parts, zone)
	}
	// Fewer digits are more likely a year or a date such as 20260304.
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && len(text) > len("20260304") {
		return n, nil
	}
	return 0, notATime(text)
}

func (c *clock) parse(parts []string, zone *time.Location) (_ int64, err error) {
	if parts[4] != "" {
		if zone, err = c.zone(parts[4]); err != nil {
			return 0, err
		}
	}
	clock := strings.TrimSuffix(parts[2]+":"+parts[3], ":")
	t, err := time.Parse(time.DateTime, parts[1]+" "+clock+"00:00:00"[len(clock):])
	if err != nil {
		return 0, notATime(parts[0])
	}
	return place(t, zone).Unix(), nil
}

func notATime(text string) error {
	return fmt.Errorf("%.40q is not a time such as '2026-03-04' or '2026-03-04 05:06:07'", text)
}

// place returns when a zone's clocks show a reading, given in UTC. One that they
// skip is taken as far past the change as it is into the gap.
func place(reading time.Time, zone *time.Location) time.Time {
	t := time.Date(reading.Year(), reading.Month(), reading.Day(), reading.Hour(), reading.Minute(), reading.Second(), 0, zone)
	_, offset := t.Zone()
	return t.Add(time.Duration(max(reading.Unix()-t.Unix()-int64(offset), 0)) * time.Second)
}

// moment is seconds as a time in zone.
func (c *clock) moment(v value, zone *time.Location) (time.Time, error) {
	const first, last = -62135596800, 253402300799
	n, err := c.seconds(v, zone)
	if err == nil && (n < first || n > last) {
		err = fmt.Errorf("%d is not in the years 1 to 9999 as Unix seconds; divide milliseconds by 1000", n)
	}
	return time.Unix(n, 0).In(zone), err
}
