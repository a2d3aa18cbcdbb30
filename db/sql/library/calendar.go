package library

import (
	"slices"
	"strings"
	"time"

	"sluice/db/sql/types"
)

// unit is a length of the clock or the calendar. One of its three sizes is set.
type unit struct {
	name string
	// code and pattern are its letter in the TD functions, and how they write a time down to it.
	code, pattern string
	clock         time.Duration
	days, months  int64
}

const day = 24 * time.Hour

var units = []unit{
	{name: "millisecond", clock: time.Millisecond},
	{name: "second", code: "s", pattern: "yyyy-MM-dd HH:mm:ss", clock: time.Second},
	{name: "minute", code: "m", pattern: "yyyy-MM-dd HH:mm", clock: time.Minute},
	{name: "hour", code: "h", pattern: "yyyy-MM-dd HH", clock: time.Hour},
	{name: "day", code: "d", pattern: "yyyy-MM-dd", days: 1},
	{name: "week", code: "w", pattern: "yyyy-MM-dd", days: 7},
	{name: "month", code: "M", pattern: "yyyy-MM", months: 1},
	{name: "quarter", code: "q", pattern: "yyyy-MM", months: 3},
	{name: "year", code: "y", pattern: "yyyy", months: 12},
}

func unitNamed(name string) unit {
	i := slices.IndexFunc(units, func(u unit) bool { return strings.EqualFold(u.name, name) })
	if i < 0 {
		types.Fail("%.40q is not a unit; it is 'millisecond', 'second', 'minute', 'hour', 'day', 'week', 'month', 'quarter' or 'year'", name)
	}
	return units[i]
}

func unitCoded(code string) (unit, bool) {
	i := slices.IndexFunc(units, func(u unit) bool { return u.code == code && code != "" })
	return units[max(i, 0)], i >= 0
}

// start returns the start of the unit that holds t, in t's zone. A week starts on Monday.
func (u unit) start(t time.Time) time.Time {
	reading := types.Reading(t)
	switch {
	case u.clock > 0:
		return t.Add(reading.Truncate(u.clock).Sub(reading))
	case u.days > 0:
		// Go counts from a Monday.
		return types.Place(reading.Truncate(day*time.Duration(u.days)), t.Location())
	}
	year, month, _ := reading.Date()
	month -= (month - 1) % time.Month(u.months)
	return types.Place(time.Date(year, month, 1, 0, 0, 0, 0, time.UTC), t.Location())
}

// add keeps the clock's reading across days, and takes a month's last day for one that it lacks.
func (u unit) add(t time.Time, count int64) time.Time {
	const calendarSpan = 10_000 * 366 * 24 * 3600 * 1000
	milliseconds := max(u.clock.Milliseconds(), (u.days+u.months*28)*day.Milliseconds())
	if count > calendarSpan/milliseconds || count < -calendarSpan/milliseconds {
		types.InRange(time.Unix(calendarSpan, 0))
	}
	reading := types.Reading(t)
	switch {
	case u.clock > 0:
		total := count * milliseconds
		return types.InRange(time.Unix(t.Unix()+total/1000, int64(t.Nanosecond())+total%1000*1e6).In(t.Location()))
	case u.days > 0:
		reading = reading.AddDate(0, 0, int(count*u.days))
	default:
		first := reading.AddDate(0, 0, 1-reading.Day()).AddDate(0, int(count*u.months), 0)
		reading = first.AddDate(0, 0, min(reading.Day(), daysInMonth(first))-1)
	}
	return types.InRange(types.Place(reading, t.Location()))
}

func daysInMonth(t time.Time) int {
	return time.Date(t.Year(), t.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// count returns the whole units from one time to another, by the first one's calendar.
func (u unit) count(from, to time.Time) int64 {
	if u.clock > 0 {
		return (to.UnixMilli() - from.UnixMilli()) / u.clock.Milliseconds()
	}
	from, to = types.Reading(from), types.Reading(to.In(from.Location()))
	if u.days > 0 {
		return (to.UnixMilli() - from.UnixMilli()) / (u.days * day.Milliseconds())
	}
	if to.Before(from) {
		return -u.count(to, from)
	}
	months := int64((to.Year()-from.Year())*12 + int(to.Month()-from.Month()))
	if unitNamed("month").add(from, months).After(to) {
		months--
	}
	return months / u.months
}
