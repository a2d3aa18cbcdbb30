package schedule

import "time"

// timetable is an expression in a zone, which makes its readings into ticks.
// The zero timetable has no ticks.
type timetable struct {
	expression
	zone *time.Location
}

// next returns the first tick after a time, or zero if there is none. It goes
// through the zone's periods of one offset, in each of which the clock is plain.
func (t timetable) next(after time.Time) time.Time {
	if t.zone == nil {
		return time.Time{}
	}
	for from := after.Add(1).In(t.zone); from.Sub(after) < horizon; {
		start, end := period(from)
		reading := from.UTC().Add(offset(from))
		if t.fixedTime && !start.IsZero() {
			// Going on from where the clock stood before it changed makes up
			// the readings that it skipped, and passes over those that it repeats.
			stood := start.UTC().Add(offset(start.Add(-1)))
			if from.Equal(start) || stood.After(reading) {
				reading = stood
			}
		}
		tick := t.match(reading).Add(-offset(from)).In(t.zone)
		switch {
		case tick.Before(from):
			return from
		case end.IsZero() || tick.Before(end):
			return tick
		}
		from = end
	}
	return time.Time{}
}

// count returns how many ticks there are from first to until, and the last of them.
func (t timetable) count(first, until time.Time) (n int, last time.Time) {
	for tick := first.In(t.zone); !tick.IsZero() && !tick.After(until); tick = t.next(last) {
		// The rest of an hour is counted at once, unless the clock changes in it.
		rest := t.minutes.from(tick.Minute())
		last = tick.Add(time.Duration(rest.last()-tick.Minute()) * time.Minute)
		if rest.has(tick.Minute()) && !last.After(until) && offset(tick.Add(-1)) == offset(last) {
			n += rest.size()
		} else {
			n, last = n+1, tick
		}
	}
	return n, last
}

// period is ZoneBounds, which on the last day of a leap year can give an end
// that has already passed.
func period(t time.Time) (start, end time.Time) {
	start, end = t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		end = end.Add(day)
	}
	return start, end
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
