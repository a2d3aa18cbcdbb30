package schedule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// mostTimesListed is how many times of day are still easier to read one by one.
const mostTimesListed = 6

// Words says the plan in a sentence, or returns "" if Check refuses it.
func (p Plan) Words() string {
	table, err := p.timetable()
	switch {
	case err != nil:
		return ""
	case p.Cron == "":
		return "Not scheduled"
	}
	words := table.timeWords()
	if dates := table.dateWords(); dates != everyDay || !strings.Contains(strings.ToLower(words), "every") {
		words += " " + dates
	}
	words += " (" + table.zone.String() + ")"
	if p.Delay > 0 {
		words += ", " + spell(p.Delay) + " late"
	}
	return words
}

func (e expression) timeWords() string {
	if e.hours.size()*e.minutes.size() <= mostTimesListed {
		var times []string
		for _, sinceMidnight := range e.timesOfDay() {
			times = append(times, time.Time{}.Add(sinceMidnight).Format("15:04"))
		}
		return "At " + english.WordSeries(times, "and")
	}
	minuteStep, hourStep := e.minutes.step(60), e.hours.step(24)
	if e.minutes == between(0, 0) && hourStep > 0 {
		return "Every " + every(hourStep, "hour")
	}
	words := "At " + english.PluralWord(e.minutes.size(), "minute", "") + " " + e.minutes.words(strconv.Itoa)
	switch {
	case minuteStep > 0 && hourStep == 1:
		return "Every " + every(minuteStep, "minute")
	case minuteStep > 0:
		words = "Every " + every(minuteStep, "minute")
	case hourStep == 1:
		return words + " of every hour"
	}
	return words + " of " + english.PluralWord(e.hours.size(), "hour", "") + " " + e.hours.words(strconv.Itoa)
}

const everyDay = "every day"

func (e expression) dateWords() string {
	months := e.months.words(func(n int) string { return time.Month(n).String() })
	// Sunday goes last, so that a weekend is "Saturday and Sunday".
	weekdays := (e.weekdays | e.weekdays<<7) & between(1, 7)
	byName := "on " + weekdays.words(func(n int) string { return time.Weekday(n % 7).String() })
	byNumber, inMonths := "on the "+e.days.words(humanize.Ordinal)+" of "+months, " in "+months
	if e.months == monthField.all {
		byNumber, inMonths = "on the "+e.days.words(humanize.Ordinal)+" of every month", ""
	}
	anyNumber, anyName := e.days == dayField.all, e.weekdays == everyWeekday
	switch {
	case anyNumber && anyName, e.eitherDay && (anyNumber || anyName):
		return everyDay + inMonths
	case anyNumber:
		return byName + inMonths
	case anyName:
		return byNumber
	case e.eitherDay:
		return byNumber + ", and also " + byName + inMonths
	default:
		return byNumber + ", if it falls " + byName
	}
}

// step returns n if the set is every nth number of a cycle, and otherwise 0.
func (s set) step(cycle int) int {
	n := cycle / s.size()
	if s.size() < 2 || cycle%s.size() != 0 || slices.ContainsFunc(s.members(), func(member int) bool { return member%n != 0 }) {
		return 0
	}
	return n
}

// words lists the members, with three or more in a row as a range.
func (s set) words(name func(int) string) string {
	var parts []string
	for s != 0 {
		first := s.first()
		last := (^s).from(first).first() - 1
		if last-first >= 2 {
			parts, s = append(parts, name(first)+" to "+name(last)), s.from(last+1)
		} else {
			parts, s = append(parts, name(first)), s.from(first+1)
		}
	}
	return english.WordSeries(parts, "and")
}

func every(n int, unit string) string {
	return strings.TrimPrefix(english.Plural(n, unit, ""), "1 ")
}

// spell writes a length of time as in "1 hour 30 minutes".
func spell(length time.Duration) string {
	var parts []string
	for _, unit := range []struct {
		name   string
		length time.Duration
	}{{"day", day}, {"hour", time.Hour}, {"minute", time.Minute}, {"second", time.Second}} {
		if n := int(length / unit.length); n > 0 {
			parts = append(parts, english.Plural(n, unit.name, ""))
		}
		length %= unit.length
	}
	return strings.Join(parts, " ")
}

// lateWords tells a job's log why it starts late, and what it stands in for.
func lateWords(ticks int, first, last time.Time, late time.Duration) []string {
	const layout = "2006-01-02 15:04 MST"
	const why = "Sluice was stopped, the computer was asleep or the run before had not ended"
	switch {
	case ticks > 1:
		return []string{fmt.Sprintf("Missed %s scheduled runs, from %s to %s: %s. This run catches up once for them all",
			humanize.Comma(int64(ticks)), first.Format(layout), last.Format(layout), why)}
	case late >= time.Minute:
		return []string{fmt.Sprintf("The run for %s starts %s late: %s", last.Format(layout), spell(late.Truncate(time.Minute)), why)}
	}
	return nil
}
