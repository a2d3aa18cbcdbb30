package types

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// maxZones bounds the cache of zones, whose names come from people's rows.
const maxZones = 1024

var (
	zones = struct {
		sync.RWMutex
		byName map[string]*time.Location
	}{byName: map[string]*time.Location{}}

	zoneOffset = regexp.MustCompile(`^(?:UTC|GMT)?([-+])(\d\d?)(?::?([0-5]\d))?$`)
	zoneName   = regexp.MustCompile(`^[A-Z][-+\w]{1,30}(/[-+\w]{1,30}){0,2}$`)
)

// Zone returns the zone of an IANA name or an offset.
func Zone(name string) *time.Location {
	if name == "UTC" || name == "" {
		return time.UTC
	}
	zones.RLock()
	zone := zones.byName[name]
	zones.RUnlock()
	if zone != nil {
		return zone
	}
	zone = loadZone(name)
	zones.Lock()
	defer zones.Unlock()
	if len(zones.byName) >= maxZones {
		clear(zones.byName)
	}
	zones.byName[strings.Clone(name)] = zone
	return zone
}

func loadZone(name string) *time.Location {
	switch strings.ToUpper(name) {
	case "Z", "UTC", "GMT":
		return time.UTC
	}
	if parts := zoneOffset.FindStringSubmatch(name); parts != nil {
		if minutes := number(parts[2])*60 + number(parts[3]); minutes <= 14*60 {
			return OffsetZone(minutes * 60 * number(parts[1]+"1"))
		}
	}
	for _, known := range record.ZoneNames() {
		if strings.EqualFold(known, name) {
			name = known
		}
	}
	if zoneName.MatchString(name) && name != "Local" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	Fail("%.60q is not a time zone such as Asia/Tokyo, UTC or +09:00%s", name, fault.Suggest(name, record.ZoneNames()))
	return nil
}

// OffsetZone returns the zone that is always so many seconds east of UTC.
func OffsetZone(seconds int) *time.Location {
	if seconds == 0 {
		return time.UTC
	}
	return time.FixedZone(time.Unix(0, 0).In(time.FixedZone("", seconds)).Format("-07:00"), seconds)
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // a pattern has matched them, or they are absent
	return n
}

// Reading returns what the clocks of a time's zone show, as a time in UTC.
func Reading(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// Place returns when a zone's clocks show a reading. One that they show twice is the
// first, and one that they skip is as far past the change as it is into the gap.
func Place(reading time.Time, zone *time.Location) time.Time {
	if zone == time.UTC {
		return reading
	}
	withOffsetOf := func(near time.Time) time.Time {
		_, offset := near.In(zone).Zone()
		return reading.Add(-time.Duration(offset) * time.Second).In(zone)
	}
	early, late := withOffsetOf(reading.Add(-24*time.Hour)), withOffsetOf(reading.Add(24*time.Hour))
	if !Reading(early).Equal(reading) && Reading(late).Equal(reading) {
		return late
	}
	return early
}

// InRange refuses a time that cannot be stored.
func InRange(t time.Time) time.Time {
	const first, last = -62135596800, 253402300799
	if seconds := t.Unix(); seconds < first || seconds > last {
		Refuse("the time is not in the years 1 to 9999; if it came from milliseconds, divide them by 1000")
	}
	return t
}

// Round rounds a time to so many digits of a second.
func Round(t time.Time, digits int) time.Time {
	if digits == AnyDigits {
		return t
	}
	unit := time.Second
	for range digits {
		unit /= 10
	}
	return t.Round(unit)
}

// WrittenTime is a time as text gave it.
type WrittenTime struct {
	// Reading is the date and the clock, in UTC.
	Reading  time.Time
	HasClock bool
	// Digits counts those after the seconds' point.
	Digits int
	// Zone is "" if the text has none.
	Zone string
}

var timeText = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?):(\d\d?)(?::(\d\d?)(?:\.(\d+))?)?)? *([-+A-Za-z][-+\w:/]{0,40})?$`)

// ReadTime reads a date with an optional clock and zone.
func ReadTime(text string) (written WrittenTime, valid bool) {
	if t, plain := readStored(text); plain {
		return WrittenTime{Reading: t, HasClock: len(text) > len(time.DateOnly)}, true
	}
	parts := timeText.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return written, false
	}
	nanoseconds := number((parts[7] + "000000000")[:9])
	reading, valid := Civil(number(parts[1]), number(parts[2]), number(parts[3]), number(parts[4]), number(parts[5]), number(parts[6]), nanoseconds)
	return WrittenTime{Reading: reading, HasClock: parts[4] != "", Digits: min(len(parts[7]), 9), Zone: parts[8]}, valid
}

// In returns the moment, which is in zone unless the text named its own.
func (w WrittenTime) In(zone *time.Location) time.Time {
	if w.Zone != "" {
		zone = Zone(w.Zone)
	}
	return InRange(Place(w.Reading, zone))
}

// Civil is time.Date in UTC, which reports whether the calendar has such a time.
func Civil(year, month, day, hour, minute, second, nanosecond int) (time.Time, bool) {
	t := time.Date(year, time.Month(month), day, hour, minute, second, nanosecond, time.UTC)
	return t, 1 <= month && month <= 12 && hour < 24 && minute < 60 && second < 60 && (1 <= day && day <= 28 || t.Day() == day)
}

// readStored reads the two forms that most stored values have, several times faster than a pattern does.
func readStored(text string) (time.Time, bool) {
	const shape = "0000-00-00 00:00:00"
	if len(text) != len(time.DateOnly) && len(text) != len(shape) {
		return time.Time{}, false
	}
	var fields [6]int
	field := 0
	for i := range len(text) {
		switch digit := text[i] - '0'; {
		case shape[i] == '0' && digit <= 9:
			fields[field] = fields[field]*10 + int(digit)
		case shape[i] == text[i]:
			field++
		default:
			return time.Time{}, false
		}
	}
	return Civil(fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], 0)
}

// AppendClock writes a time's date and clock, with so many digits of a second.
func AppendClock(text []byte, t time.Time, digits int) []byte {
	// Go has a fast path for this one layout.
	start := len(text)
	text = Reading(t).AppendFormat(text, time.RFC3339)[:start+len(time.DateTime)]
	text[start+len(time.DateOnly)] = ' '
	if digits == 0 || digits == AnyDigits && t.Nanosecond() == 0 {
		return text
	}
	fraction := fmt.Sprintf(".%09d", t.Nanosecond())
	if digits == AnyDigits {
		return append(text, strings.TrimRight(fraction, "0")...)
	}
	return append(text, fraction[:1+digits]...)
}

// DateText writes a time's date.
func DateText(t time.Time) string {
	var buffer [32]byte
	return string(AppendClock(buffer[:0], t, 0)[:len(time.DateOnly)])
}

// StoredText writes a timestamp as a table holds it: with its offset, unless it is in UTC.
func StoredText(t time.Time) string {
	var buffer [40]byte
	text := AppendClock(buffer[:0], t, AnyDigits)
	if t.Location() != time.UTC {
		text = t.AppendFormat(text, "-07:00")
	}
	return string(text)
}

// IntervalText writes an interval of a kind as Trino does.
func IntervalText(kind Kind, amount int64) string {
	sign := []string{"-", "", ""}[cmp.Compare(amount, 0)+1]
	amount = max(amount, -amount)
	if kind == Months {
		return fmt.Sprintf("%s%d-%d", sign, amount/12, amount%12)
	}
	const day = 24 * 60 * 60 * 1000
	return fmt.Sprintf("%s%d %s", sign, amount/day, time.UnixMilli(amount%day).UTC().Format("15:04:05.000"))
}
