package schedule

import (
	"math/bits"
	"time"
)

// horizon is the longest wait for any date: 29 February on one day of the week.
const horizon = 41 * 365 * day

// set holds numbers from 0 to 63.
type set uint64

func between(low, high int) set { return 1<<(high+1) - 1<<low }

func (s set) has(n int) bool { return s>>n&1 == 1 }
func (s set) from(n int) set { return s >> n << n }
func (s set) size() int      { return bits.OnesCount64(uint64(s)) }
func (s set) first() int     { return bits.TrailingZeros64(uint64(s)) }
func (s set) last() int      { return bits.Len64(uint64(s)) - 1 }

func (s set) members() []int {
	var members []int
	for ; s != 0; s = s.from(s.first() + 1) {
		members = append(members, s.first())
	}
	return members
}

// expression is a parsed cron line. It knows nothing of zones: it selects
// readings of a wall clock, which are written as times in UTC.
type expression struct {
	minutes, hours, days, months, weekdays set
	// fixedTime says that the hours are named, rather than a wildcard.
	fixedTime bool
	// eitherDay says that a date needs only one of days and weekdays.
	eitherDay bool
}

func (e expression) firesOn(date time.Time) bool {
	_, month, number := date.Date()
	byNumber, byName := e.days.has(number), e.weekdays.has(int(date.Weekday()))
	return e.months.has(int(month)) && (byNumber && byName || e.eitherDay && (byNumber || byName))
}

// match returns the first selected reading at or after one, or zero if there is none.
func (e expression) match(reading time.Time) time.Time {
	reading = reading.Add(time.Minute - 1).Truncate(time.Minute)
	for limit := reading.Add(horizon); reading.Before(limit); {
		hour, minute, _ := reading.Clock()
		switch {
		case e.hours.from(hour) == 0 || !e.firesOn(reading):
			reading = reading.Truncate(day).Add(day)
		case !e.hours.has(hour) || e.minutes.from(minute) == 0:
			reading = reading.Truncate(time.Hour).Add(time.Hour)
		default:
			return reading.Add(time.Duration(e.minutes.from(minute).first()-minute) * time.Minute)
		}
	}
	return time.Time{}
}

// timesOfDay lists the selected times of one day, as time since midnight.
func (e expression) timesOfDay() []time.Duration {
	var times []time.Duration
	minutes := e.minutes.members()
	for _, hour := range e.hours.members() {
		for _, minute := range minutes {
			times = append(times, time.Duration(hour*60+minute)*time.Minute)
		}
	}
	return times
}

// longestGap returns the longest wait from one selected reading to the next.
func (e expression) longestGap(now time.Time) time.Duration {
	var longest time.Duration
	times := e.timesOfDay()
	for i := 1; i < len(times); i++ {
		longest = max(longest, times[i]-times[i-1])
	}
	today, waited := now.UTC().Truncate(day), time.Duration(0)
	for ahead := time.Duration(0); ahead < horizon; ahead += day {
		waited += day
		if e.firesOn(today.Add(ahead)) {
			longest, waited = max(longest, waited-times[len(times)-1]+times[0]), 0
		}
	}
	return longest
}
