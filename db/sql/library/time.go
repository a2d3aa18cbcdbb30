package library

import (
	"math"
	"time"

	"sluice/db/sql/types"
)

// inZone has the result remember a constant zone, for text that it is compared with.
func inZone(s *Site) {
	if s.Types[0].Kind.IsTime() {
		s.Result.Digits = s.Types[0].Digits
	}
	s.Result.Zone = optional(s.Constants, 1, "")
}

// unitFor reads the first argument, and refuses a part of a day for a date.
func unitFor(a Args, t types.Type) unit {
	u := unitNamed(a.Text(0))
	if t.Kind == types.Date && u.clock > 0 {
		types.Fail("a date has no %s; cast it to timestamp first", u.name)
	}
	return u
}

func fromUnixtime(a Args) Value {
	seconds := min(max(a.Float(0), -1e15), 1e15)
	return types.InRange(time.UnixMilli(int64(math.Floor(seconds*1000 + 0.5))).In(types.Zone(optional(a.Values, 1, "UTC"))))
}

func timeFunctions() []*Function {
	return []*Function{
		{Signature: "now() timestamptz", Aliases: "current_timestamp", Help: "When the query started, in UTC. Also `current_timestamp`, `current_date` and `localtimestamp`.",
			Eval: func(a Args) Value { return a.Env.Now.UTC().Truncate(time.Millisecond) }},
		{Signature: "current_date() date", As: "CAST(now() AS date)"},
		{Signature: "localtimestamp() timestamp", As: "CAST(now() AS timestamp)"},
		{Signature: "current_timezone() varchar", As: "'UTC'", Help: "`UTC`."},
		{Signature: "date(D) date", As: "CAST($1 AS date)", Help: "The date of a timestamp, in its zone."},
		{Signature: "date_trunc(unit varchar, D) D", Help: "The start of the second, minute, hour, day, week (Monday), month, quarter or year.",
			Eval: func(a Args) Value { return unitFor(a, a.Result).start(a.Time(1)) }},
		{Signature: "date_add(unit varchar, count bigint, D) D", Help: "The time so many units later.",
			Eval: func(a Args) Value { return types.Round(unitFor(a, a.Result).add(a.Time(2), a.Int(1)), a.Result.Digits) }},
		{Signature: "date_diff(unit varchar, from D, to D) bigint", Help: "The whole units from one time to another.",
			// With more digits than milliseconds, Trino counts by UTC's calendar.
			Trino: func(s *Site) string {
				if s.Types[1].Kind != types.Zoned {
					return "date_diff($*)"
				}
				return "date_diff($1, CAST(date_trunc('millisecond', $2) AS timestamp(3) with time zone), CAST(date_trunc('millisecond', $3) AS timestamp(3) with time zone))"
			},
			Eval: func(a Args) Value { return unitFor(a, a.Types[1]).count(a.Time(1), a.Time(2)) }},
		{Signature: "last_day_of_month(D) date", Help: "The last day of the month.",
			Eval: func(a Args) Value {
				date := fitTime(a.Time(0), a.Result)
				return date.AddDate(0, 0, daysInMonth(date)-date.Day())
			}},
		{Signature: "from_unixtime(seconds double, zone varchar?) timestamptz", Help: "The time of Unix seconds, in UTC or in a zone.", Refine: inZone, Eval: fromUnixtime},
		{Signature: "from_unixtime(seconds double, hours bigint, minutes bigint) timestamptz",
			As: "from_unixtime($1, format('%s%02d:%02d', IF($2 * 60 + $3 < 0, '-', '+'), abs($2 * 60 + $3) / 60, abs($2 * 60 + $3) % 60))"},
		{Signature: "to_unixtime(timestamptz) double", Help: "A time as Unix seconds.",
			Eval: func(a Args) Value { return float64(a.Time(0).Unix()) + float64(a.Time(0).Nanosecond())/1e9 }},
		{Signature: "at_timezone(timestamptz, zone varchar) timestamptz", Help: "The same instant in another zone. Also `x AT TIME ZONE zone`.", Refine: inZone,
			Eval: func(a Args) Value { return a.Time(0).In(types.Zone(a.Text(1))) }},
		{Signature: "with_timezone(timestamp, zone varchar) timestamptz", Help: "The instant at which a zone's clocks show a timestamp.", Refine: inZone,
			Eval: func(a Args) Value { return types.InRange(types.Place(a.Time(0), types.Zone(a.Text(1)))) }},
		{Signature: "to_milliseconds(days) bigint", Help: "An interval in milliseconds.", SQLite: spelled("$1"), Eval: func(a Args) Value { return a.Values[0] }},
	}
}

func timeField(name, aliases, help string, field func(time.Time) int) *Function {
	return &Function{Signature: name + "(D) bigint", Aliases: aliases, Help: help, Eval: func(a Args) Value { return int64(field(a.Time(0))) }}
}

// intervalField is a part of an interval: so many of its smallest units, counted up to a limit.
func intervalField(name, kind string, size, limit int64) *Function {
	return &Function{Signature: name + "(" + kind + ") bigint", Eval: func(a Args) Value { return a.Int(0) / size % limit }}
}

func dayOfWeek(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }
func weekOfYear(t time.Time) int {
	_, week := t.ISOWeek()
	return week
}

func yearOfWeek(t time.Time) int {
	year, _ := t.ISOWeek()
	return year
}

func offsetOf(t time.Time) int {
	_, offset := t.Zone()
	return offset
}

func timeFields() []*Function {
	return []*Function{
		timeField("year", "", "The year. Each part is also `extract(year FROM x)`.", time.Time.Year),
		timeField("quarter", "", "From 1 to 4.", func(t time.Time) int { return (int(t.Month()) + 2) / 3 }),
		timeField("month", "", "From 1 to 12.", func(t time.Time) int { return int(t.Month()) }),
		timeField("week", "week_of_year", "The ISO week, from 1 to 53.", weekOfYear),
		timeField("year_of_week", "yow", "The year of the ISO week.", yearOfWeek),
		timeField("day", "day_of_month", "From 1 to 31.", time.Time.Day),
		timeField("day_of_week", "dow", "From 1 for Monday to 7.", dayOfWeek),
		timeField("day_of_year", "doy", "From 1 to 366.", time.Time.YearDay),
		timeField("hour", "", "From 0 to 23.", time.Time.Hour),
		timeField("minute", "", "From 0 to 59.", time.Time.Minute),
		timeField("second", "", "From 0 to 59.", time.Time.Second),
		timeField("millisecond", "", "From 0 to 999.", func(t time.Time) int { return t.Nanosecond() / 1e6 }),
		{Signature: "timezone_hour(timestamptz) bigint", Help: "The hours of the zone's offset.", Eval: func(a Args) Value { return int64(offsetOf(a.Time(0)) / 3600) }},
		{Signature: "timezone_minute(timestamptz) bigint", Help: "The minutes of it.", Eval: func(a Args) Value { return int64(offsetOf(a.Time(0)) / 60 % 60) }},
		intervalField("year", "months", 12, math.MaxInt64),
		intervalField("month", "months", 1, 12),
		intervalField("day", "days", day.Milliseconds(), math.MaxInt64),
		intervalField("hour", "days", time.Hour.Milliseconds(), 24),
		intervalField("minute", "days", time.Minute.Milliseconds(), 60),
		intervalField("second", "days", time.Second.Milliseconds(), 60),
		intervalField("millisecond", "days", 1, 1000),
	}
}

func timeArithmetic() (all []*Function) {
	for _, kind := range []string{"days", "months"} {
		all = append(all,
			&Function{Signature: "+(D, " + kind + ") D", Trino: spelled("($1 + $2)"), Refine: keepsMilliseconds, Eval: addInterval},
			&Function{Signature: "+(" + kind + ", D) D", As: "$2 + $1"},
			&Function{Signature: "-(D, " + kind + ") D", As: "$1 + -$2"},
			&Function{Signature: "+(" + kind + ", " + kind + ") " + kind, Trino: spelled("($1 + $2)"), Eval: func(a Args) Value { return intervalOf(a.Float(0) + a.Float(1)) }},
			&Function{Signature: "-(" + kind + ", " + kind + ") " + kind, As: "$1 + -$2"},
			&Function{Signature: "-(" + kind + ") " + kind, As: "$1 * -1"},
			&Function{Signature: "*(" + kind + ", double) " + kind, Trino: spelled("($1 * $2)"), Eval: func(a Args) Value { return intervalOf(a.Float(0) * a.Float(1)) }},
			&Function{Signature: "*(double, " + kind + ") " + kind, As: "$2 * $1"},
			&Function{Signature: "/(" + kind + ", double) " + kind, Trino: spelled("($1 / $2)"), Eval: func(a Args) Value { return intervalOf(a.Float(0) / a.Float(1)) }},
		)
	}
	return append(all, &Function{Signature: "-(D, D) days", Trino: spelled("($1 - $2)"), Eval: func(a Args) Value {
		return types.Round(a.Time(0), 3).UnixMilli() - types.Round(a.Time(1), 3).UnixMilli()
	}})
}

func intervalOf(amount float64) int64 {
	if !(math.Abs(amount) < 1<<53) {
		types.Refuse("the interval is too long")
	}
	return int64(amount)
}

func keepsMilliseconds(s *Site) {
	if s.Types[1].Kind == types.Days && s.Result.Kind != types.Date && s.Result.Digits != types.AnyDigits {
		s.Result.Digits = max(s.Result.Digits, 3)
	}
}

func addInterval(a Args) Value {
	if a.Types[1].Kind == types.Months {
		return unitNamed("month").add(a.Time(0), a.Int(1))
	}
	if a.Result.Kind == types.Date && a.Int(1)%day.Milliseconds() != 0 {
		types.Fail("hours, minutes and seconds cannot be added to a date; cast it to timestamp first")
	}
	return unitNamed("millisecond").add(a.Time(0), a.Int(1))
}
