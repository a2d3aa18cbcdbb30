// Package moment is the date arithmetic of Moment.js, which Digdag's workflows use.
package moment

import (
	"fmt"
	"math"
	"strings"
	"time"
)

// Unit is a unit of time.
type Unit int

const (
	Millisecond Unit = iota
	Second
	Minute
	Hour
	Day
	// Week starts on Sunday, and ISOWeek on Monday.
	Week
	ISOWeek
	Month
	Quarter
	Year
)

var (
	shortUnits = map[string]Unit{
		"ms": Millisecond, "s": Second, "m": Minute, "h": Hour, "d": Day, "D": Day, "w": Week, "W": ISOWeek, "M": Month, "Q": Quarter, "y": Year,
	}
	longUnits = map[string]Unit{
		"millisecond": Millisecond, "second": Second, "minute": Minute, "hour": Hour, "day": Day,
		"week": Week, "isoweek": ISOWeek, "month": Month, "quarter": Quarter, "year": Year,
	}

	// Each unit is a length of time, a number of days or a number of months.
	lengths = map[Unit]time.Duration{Millisecond: time.Millisecond, Second: time.Second, Minute: time.Minute, Hour: time.Hour}
	days    = map[Unit]int{Day: 1, Week: 7, ISOWeek: 7}
	months  = map[Unit]int{Month: 1, Quarter: 3, Year: 12}
)

// UnitNamed reads a unit such as d, day or days.
func UnitNamed(name string) (Unit, error) {
	if unit, found := shortUnits[name]; found {
		return unit, nil
	}
	if unit, found := longUnits[strings.TrimSuffix(strings.ToLower(name), "s")]; found {
		return unit, nil
	}
	return 0, fmt.Errorf("%q is not a unit of time such as hours, days, weeks, months or years", name)
}

var layouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700",
	"2006-01-02T15:04:05", time.DateTime, "2006-01-02T15:04", "2006-01-02 15:04", time.DateOnly, "2006-01", "20060102",
}

// Parse reads an ISO 8601 time into a zone, which is also that of a time without an offset.
func Parse(text string, zone *time.Location) (time.Time, error) {
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t.In(zone), nil
		}
	}
	return time.Time{}, fmt.Errorf("%.60q is not a date such as 2026-03-04 or a time such as 2026-03-04T07:00:00+09:00", text)
}

// Add moves a time. Days and months keep the time of day, and a month after 31 January is the end of February.
func Add(t time.Time, amount float64, unit Unit) (time.Time, error) {
	const longest = 200 * 366 * 24 * time.Hour
	roughLength := lengths[unit] + time.Duration(days[unit]+31*months[unit])*24*time.Hour
	if math.IsNaN(amount) || math.Abs(amount)*float64(roughLength) > float64(longest) {
		return t, fmt.Errorf("a time can be moved by up to about 200 years, not by %v of that unit", amount)
	}
	switch {
	case days[unit] > 0:
		return t.AddDate(0, 0, int(math.Round(amount*float64(days[unit])))), nil
	case months[unit] > 0:
		return addMonths(t, int(math.Round(amount*float64(months[unit])))), nil
	default:
		return t.Add(time.Duration(amount * float64(lengths[unit]))), nil
	}
}

func addMonths(t time.Time, n int) time.Time {
	first := time.Date(t.Year(), t.Month()+time.Month(n), 1, 0, 0, 0, 0, time.UTC)
	day := min(t.Day(), DaysInMonth(first))
	return time.Date(first.Year(), first.Month(), day, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
}

// DaysInMonth is the length of a time's month.
func DaysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// StartOf returns the first moment of the unit that holds a time.
func StartOf(t time.Time, unit Unit) time.Time {
	if length := lengths[unit]; length > 0 {
		return t.Add(-wallClock(t).Sub(wallClock(t).Truncate(length)))
	}
	return startAfter(t, unit, 0)
}

// EndOf returns the last millisecond of the unit that holds a time.
func EndOf(t time.Time, unit Unit) time.Time {
	if length := lengths[unit]; length > 0 {
		return StartOf(t, unit).Add(length - time.Millisecond)
	}
	return startAfter(t, unit, 1).Add(-time.Millisecond)
}

// startAfter returns the start of the nth unit after the one that holds a time. The unit is a day or longer.
func startAfter(t time.Time, unit Unit, n int) time.Time {
	year, month, day := t.Date()
	switch {
	case unit == Week:
		day -= int(t.Weekday())
	case unit == ISOWeek:
		day -= ISOWeekday(t) - 1
	case months[unit] > 0:
		month -= (month - 1) % time.Month(months[unit])
		day = 1
	}
	month += time.Month(n * months[unit])
	day += n * days[unit]
	start := time.Date(year, month, day, 0, 0, 0, 0, t.Location())
	if start.Hour() == 23 {
		return start.Add(time.Hour) // The clocks skipped midnight.
	}
	return start
}

// ISOWeekday is 1 for Monday and 7 for Sunday.
func ISOWeekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// Diff counts the whole units from earlier to t.
func Diff(t, earlier time.Time, unit Unit) int64 {
	earlier = earlier.In(t.Location())
	switch {
	case t.Before(earlier):
		return -Diff(earlier, t, unit)
	case days[unit] > 0:
		return (wallClock(t).UnixMilli() - wallClock(earlier).UnixMilli()) / (int64(days[unit]) * 24 * time.Hour.Milliseconds())
	case months[unit] > 0:
		n := (t.Year()-earlier.Year())*12 + int(t.Month()-earlier.Month())
		if addMonths(earlier, n).After(t) {
			n--
		}
		return int64(n / months[unit])
	default:
		return (t.UnixMilli() - earlier.UnixMilli()) / lengths[unit].Milliseconds()
	}
}

// wallClock is the time in UTC at which clocks there show what they show at t in its own zone.
func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}
