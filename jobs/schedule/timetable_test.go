package schedule

import (
	"slices"
	"testing"
	"time"
)

func TestClockChanges(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"15 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "28 03:00+02, 29 02:15+02, 30 02:15+02"},
		{"15 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00Z", "31 02:15+02, 01 02:15+01, 02 02:15+01"},
		{"15 2 * * *", "Europe/Berlin", "2027-10-31T01:05:00Z", "01 02:15+01, 02 02:15+01, 03 02:15+01"},
		{"0,30 2,3 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "28 03:00+02, 28 03:30+02, 29 02:00+02"},
		{"15 * * * *", "Europe/Berlin", "2027-03-28T00:00:00Z", "28 01:15+01, 28 03:15+02, 28 04:15+02"},
		{"15 * * * *", "Europe/Berlin", "2027-10-31T00:00:00Z", "31 02:15+02, 31 02:15+01, 31 03:15+01"},
		{"@daily", "America/Santiago", "2027-09-04T12:00:00Z", "05 01:00-03, 06 00:00-03, 07 00:00-03"},
		{"@daily", "Africa/Cairo", "2027-04-29T12:00:00Z", "30 01:00+03, 01 00:00+03, 02 00:00+03"},
		{"0 12 * * *", "Pacific/Apia", "2011-12-29T00:00:00Z", "29 12:00-10, 31 00:00+14, 31 12:00+14"},
	} {
		from, _ := time.Parse(time.RFC3339, c.from)
		if got := upcoming(Plan{Cron: c.cron, Timezone: c.zone}, from, 3, "02 15:04-07"); got != c.want {
			t.Errorf("%q in %s from %s: got %s, want %s", c.cron, c.zone, c.from, got, c.want)
		}
	}
}

// watchClock finds ticks as a cron daemon does, by looking at the clock. It
// looks every quarter of an hour, so the expression must keep to those.
func watchClock(table timetable, from, until time.Time) []time.Time {
	const step = 15 * time.Minute
	selected := func(reading time.Time) bool {
		return table.minutes.has(reading.Minute()) && table.hours.has(reading.Hour()) && table.firesOn(reading)
	}
	var ticks []time.Time
	furthest := from.Add(offset(from.In(table.zone)))
	for now := from.Add(step); !now.After(until); now = now.Add(step) {
		reading, passed := now.Add(offset(now.In(table.zone))), false
		for furthest.Before(reading) {
			furthest = furthest.Add(step)
			passed = passed || selected(furthest)
		}
		if table.fixedTime && passed || !table.fixedTime && selected(reading) {
			ticks = append(ticks, now)
		}
	}
	return ticks
}

func TestAYearOfTicks(t *testing.T) {
	zones := []string{
		"UTC", "Europe/Berlin", "Europe/Dublin", "America/Santiago", "America/Havana", "America/Nuuk", "Africa/Cairo",
		"Africa/Casablanca", "Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "Asia/Kathmandu",
	}
	crons := []string{"@daily", "15 2 * * *", "45 1 * * *", "30 23 * * *", "*/15 1-3 * * *", "0 2 * * 0", "@hourly", "0,45 */2 * * *"}
	for _, zone := range zones {
		for _, cron := range crons {
			// 2040 is a leap year past the end of the zones' tables, where their rules take over.
			for _, from := range []time.Time{newYear, newYear.AddDate(13, 1, 0)} {
				table, err := Plan{Cron: cron, Timezone: zone}.timetable()
				if err != nil {
					t.Fatal(err)
				}
				until := from.AddDate(1, 0, 0)
				var ticks []time.Time
				for tick := table.next(from); !tick.After(until); tick = table.next(tick) {
					ticks = append(ticks, tick)
				}
				if want := watchClock(table, from, until); !slices.EqualFunc(ticks, want, time.Time.Equal) {
					t.Fatalf("%q in %s from %s: %d ticks differ from the clock's %d", cron, zone, from, len(ticks), len(want))
				}
				if n, last := table.count(ticks[0], until); n != len(ticks) || !last.Equal(ticks[n-1]) {
					t.Errorf("%q in %s from %s: counted %d to %s, want %d", cron, zone, from, n, last, len(ticks))
				}
			}
		}
	}
}

func BenchmarkCountAYearOfMinutes(b *testing.B) {
	table, _ := Plan{Cron: "* * * * *", Timezone: "Europe/Berlin"}.timetable()
	for b.Loop() {
		if n, _ := table.count(newYear, newYear.AddDate(1, 0, 0)); n != 525_601 {
			b.Fatal(n)
		}
	}
}
