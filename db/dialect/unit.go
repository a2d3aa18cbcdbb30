package dialect

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"sluice/db/sqlite"
)

// unit is a length of the clock or the calendar. One of its three sizes is set.
type unit struct {
	code, name string
	// layout writes a time down to the unit.
	layout                string
	seconds, days, months int
}

var units = []unit{
	{code: "s", name: "second", layout: time.DateTime, seconds: 1},
	{code: "m", name: "minute", layout: "2006-01-02 15:04", seconds: 60},
	{code: "h", name: "hour", layout: "2006-01-02 15", seconds: 3600},
	{code: "d", name: "day", layout: time.DateOnly, days: 1},
	{code: "w", name: "week", layout: time.DateOnly, days: 7},
	{code: "M", name: "month", layout: "2006-01", months: 1},
	{code: "q", name: "quarter", layout: "2006-01", months: 3},
	{code: "y", name: "year", layout: "2006", months: 12},
}

func unitNamed(name string) (unit, error) {
	for _, u := range units {
		if strings.EqualFold(u.name, name) {
			return u, nil
		}
	}
	return unit{}, errors.New("the unit comes first, and is 'minute', 'hour', 'day', 'week', 'month', 'quarter' or 'year'")
}

func unitCoded(code string) (unit, bool) {
	for _, u := range units {
		if u.code == code {
			return u, true
		}
	}
	return unit{}, false
}

// step returns the start of the unit that lies n units after the one that holds t.
func (u unit) step(t time.Time, n int) time.Time {
	year, month, day := t.Date()
	switch {
	case u.seconds > 0:
		into := (t.Minute()*60 + t.Second()) % u.seconds
		return time.Unix(t.Unix()-int64(into)+int64(n)*int64(u.seconds), 0).In(t.Location())
	case u.days > 0:
		sinceMonday := (int(t.Weekday()) + 6) % 7
		day += n*u.days - sinceMonday%u.days
	default:
		month, day = month+time.Month(n*u.months-int(month-1)%u.months), 1
	}
	return place(time.Date(year, month, day, 0, 0, 0, 0, time.UTC), t.Location())
}

func formatUnit(t time.Time, code string) (string, error) {
	letter, short := strings.CutSuffix(code, "!")
	u, known := unitCoded(letter)
	switch {
	case !known:
		return "", fmt.Errorf("%.20q is not one of y, q, M, w, d, h, m and s, with or without a final !", code)
	case short:
		return u.step(t, 0).Format(u.layout), nil
	}
	return u.step(t, 0).Format(time.DateTime + "-0700"), nil
}

var (
	duration     = regexp.MustCompile(`^[-+]?(\d{1,11}[wdhms]){1,5}$`)
	durationPart = regexp.MustCompile(`(\d+)(.)`)
	unitCount    = regexp.MustCompile(`^([-+]?\d{1,9})([smhdwMqy])$`)
)

// parseDuration reads 1d6h as seconds. A sign is that of the whole.
func parseDuration(text string) (seconds int64, err error) {
	if !duration.MatchString(text) {
		return 0, fmt.Errorf("%.40q is not a duration such as '-1d' or '1h30m'; the units are w, d, h, m and s", text)
	}
	for _, part := range durationPart.FindAllStringSubmatch(text, -1) {
		n, _ := strconv.ParseInt(part[1], 10, 64)
		u, _ := unitCoded(part[2])
		seconds += n * int64(u.seconds+u.days*86400)
	}
	if text[0] == '-' {
		seconds = -seconds
	}
	return seconds, nil
}

func parseCount(text string) (n int, u unit, ok bool) {
	parts := unitCount.FindStringSubmatch(text)
	if parts == nil {
		return 0, u, false
	}
	n, _ = strconv.Atoi(parts[1])
	u, _ = unitCoded(parts[2])
	return n, u, true
}

// window reads a count of units, and after a slash where they are counted from:
// now, a count of units from now, or a time.
func (c *clock) window(text string, zone *time.Location) (*span, error) {
	mistake := fmt.Errorf("%.60q is not a window such as '-1d', '-7d/now', '-1d/-7d' or '-2d/2026-01-10'", text)
	length, offsets, hasOffset := strings.Cut(text, "/")
	n, u, ok := parseCount(length)
	if !ok {
		return nil, mistake
	}
	from, exact := c.now.In(zone), false
	for offset := range strings.SplitSeq(offsets, "/") {
		if count, by, isCount := parseCount(offset); isCount {
			from, exact = by.step(from, count), false
		} else if offset == "now" {
			exact = true
		} else if hasOffset {
			var err error
			offset, exact = strings.CutSuffix(offset, ")")
			if from, err = c.moment(sqlite.TextValue(offset), zone); err != nil {
				return nil, mistake
			}
		}
	}
	near, far := from.Unix(), u.step(from, n).Unix()
	if !exact {
		near = u.step(from, 0).Unix()
	}
	return &span{min(near, far), max(near, far)}, nil
}
