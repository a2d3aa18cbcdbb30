package dig

import (
	"fmt"
	"slices"
	"time"

	"sluice/db/record"
	"sluice/jobs/workflow/moment"
)

func newMoment(s Scope, a arguments) (Value, error) { return s.momentIn(s.clock.Zone, a) }

func newUTCMoment(s Scope, a arguments) (Value, error) { return s.momentIn(time.UTC, a) }

func newUnixMoment(s Scope, a arguments) (Value, error) {
	milliseconds, err := onNumber(func(seconds float64) float64 { return seconds * 1000 })(s, a)
	if err != nil {
		return Value{}, err
	}
	return newMoment(s, arguments{milliseconds})
}

// momentIn reads a moment from nothing, which is now, from another, from milliseconds or from text.
func (s Scope) momentIn(zone *time.Location, a arguments) (Value, error) {
	t, err := s.clock.Now(), error(nil)
	switch given := a.at(0); {
	case len(a) == 0:
	case given.shape == timeShape:
		t = given.time
	case len(a) > 1 && !slices.Contains(isoFormats, a[1].String()):
		err = fmt.Errorf("moment reads only ISO 8601, not the format %q", a[1])
	case given.shape == numberShape && len(given.String()) != len("20060102"):
		t = time.UnixMilli(int64(given.asNumber()))
	default:
		t, err = moment.Parse(given.String(), zone)
	}
	return instant(t.In(zone)).from(originOf(a...)), err
}

var isoFormats = []string{"YYYY-MM-DD", "YYYYMMDD", "YYYY-MM", "YYYY-MM-DD HH:mm:ss", "YYYY-MM-DDTHH:mm:ssZ"}

// momentFields are the methods that give a number.
var momentFields = map[string]func(time.Time) int64{
	"unix": time.Time.Unix, "valueOf": time.Time.UnixMilli,
	"year":        func(t time.Time) int64 { return int64(t.Year()) },
	"month":       func(t time.Time) int64 { return int64(t.Month()) - 1 },
	"date":        func(t time.Time) int64 { return int64(t.Day()) },
	"day":         func(t time.Time) int64 { return int64(t.Weekday()) },
	"isoWeekday":  func(t time.Time) int64 { return int64(moment.ISOWeekday(t)) },
	"hour":        func(t time.Time) int64 { return int64(t.Hour()) },
	"minute":      func(t time.Time) int64 { return int64(t.Minute()) },
	"daysInMonth": func(t time.Time) int64 { return int64(moment.DaysInMonth(t)) },
}

func isMomentMethod(name string) bool {
	return momentFields[name] != nil || slices.Contains([]string{
		"add", "subtract", "startOf", "endOf", "format", "toISOString", "utc", "local", "tz", "clone", "diff", "isBefore", "isAfter", "isSame",
	}, name)
}

func (s Scope) momentMethod(name string, a arguments) (Value, error) {
	if a[0].shape != timeShape {
		return Value{}, fmt.Errorf("%s needs a moment, as in moment(session_time).%[1]s(…)", name)
	}
	t := a[0].time
	if field := momentFields[name]; field != nil {
		if len(a) > 1 {
			return Value{}, fmt.Errorf("%s only reads; to change a moment, use add, startOf or endOf", name)
		}
		return number(float64(field(t))), nil
	}
	switch name {
	case "add":
		return moved(t, a.at(1).asNumber(), a.at(2))
	case "subtract":
		return moved(t, -a.at(1).asNumber(), a.at(2))
	case "startOf":
		unit, err := moment.UnitNamed(a.at(1).String())
		return instant(moment.StartOf(t, unit)), err
	case "endOf":
		unit, err := moment.UnitNamed(a.at(1).String())
		return instant(moment.EndOf(t, unit)), err
	case "format":
		text, err := moment.Format(t, a.at(1).String())
		return written(text), err
	case "toISOString":
		return written(t.UTC().Format("2006-01-02T15:04:05.000Z")), nil
	case "utc":
		return instant(t.UTC()), nil
	case "local":
		return instant(t.In(s.clock.Zone)), nil
	case "tz":
		zone, err := record.Zone(a.at(1).String())
		if err != nil {
			return Value{}, err
		}
		return instant(t.In(zone)), nil
	case "clone":
		return a[0], nil
	default:
		return s.compareMoments(name, a)
	}
}

func moved(t time.Time, amount float64, unitName Value) (Value, error) {
	unit, err := moment.UnitNamed(unitName.String())
	if err != nil {
		return Value{}, err
	}
	t, err = moment.Add(t, amount, unit)
	return instant(t), err
}

// compareMoments is diff, isBefore, isAfter and isSame, which take another moment and may take a unit.
func (s Scope) compareMoments(name string, a arguments) (Value, error) {
	t, unit := a[0].time, moment.Millisecond
	other, err := s.momentIn(s.clock.Zone, arguments{a.at(1)})
	if err == nil && len(a) > 2 {
		unit, err = moment.UnitNamed(a[2].String())
	}
	if name == "diff" {
		return number(float64(moment.Diff(t, other.time, unit))), err
	}
	order := moment.StartOf(t, unit).Compare(moment.StartOf(other.time.In(t.Location()), unit))
	return boolean(order == map[string]int{"isBefore": -1, "isSame": 0, "isAfter": 1}[name]), err
}
