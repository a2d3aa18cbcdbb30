package convert

import (
	"bytes"
	"regexp"
	"time"

	"sluice/db/record"
)

// timeStyle reads the usual spellings of dates and times.
type timeStyle struct {
	monthFirst bool
	// lenient also takes 20240131, 31.01.24 and Unix times.
	lenient bool
	// format is the one chosen for the column, and pattern that format if it is one.
	format  string
	pattern *pattern
	// zone is that of the input.
	zone *zone
}

// spelling is what reading a time found out.
type spelling struct {
	ok, clock, shortYear bool
	// ordered says that the reading depends on the date order.
	ordered bool
}

// yearLast matches Mon Sep 21 14:13:20 PDT 2026, as the command date and Java print it.
var yearLast = regexp.MustCompile(`^([A-Z][a-z]{2} [A-Z][a-z]{2} +\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$`)

func (style timeStyle) read(text []byte) (m moment, found spelling) {
	if style.pattern != nil {
		if m, ok := style.pattern.read(text); ok {
			return m, spelling{ok: m.inRange(), clock: true}
		}
		if !isISODate(text) {
			return moment{}, spelling{}
		}
	}
	s := scanner{text}
	year, month, day := style.date(&s, &found)
	found.ok = validDate(year, month, day)
	if found.ok {
		m.wall = midnight(year, month, day)
		found.clock = !s.done()
		found.ok = !found.clock || s.clock(&m) && s.offset(&m) && s.abbreviation(&m, style.zone) && s.done()
	}
	if !found.ok && len(text) > 0 && !isDigit(text[0]) && yearLast.Match(text) {
		return style.read(yearLast.ReplaceAll(text, []byte("$1 $3 $2")))
	}
	if !found.ok && style.lenient {
		// Smaller numbers are more often a spreadsheet's count of days.
		if m, ok := readUnix(text, ""); ok && max(m.wall, -m.wall) >= EarliestUnix {
			return m, spelling{ok: true, clock: true}
		}
	}
	return m, found
}

// date takes a date. It returns a zero for some part if there is none.
func (style timeStyle) date(s *scanner, found *spelling) (year, month, day int) {
	word := s.letters()
	if nameIndex(word, 7, func(i int) string { return time.Weekday(i - 1).String() }) > 0 {
		s.take(",")
		s.spaces()
		word = s.letters()
	}
	if len(word) > 0 { // Jan 31, 2024
		s.takeAny(".", "-", "/")
		s.spaces()
		day = s.small()
		s.takeAny("st", "nd", "rd", "th")
		s.takeAny(",", "-", "/")
		s.spaces()
		return s.year(found), monthNamed(word), day
	}

	first := s.digits()
	if len(first) == 8 && (style.lenient || s.peek() == 'T') { // 20240131
		return atoi[int](first[:4]), atoi[int](first[4:6]), atoi[int](first[6:])
	}
	if len(first) == 4 && s.take("年") {
		month, _ = s.small(), s.take("月")
		day, _ = s.small(), s.take("日")
		return atoi[int](first), month, day
	}
	s.takeAny("st", "nd", "rd", "th")
	mark := s.takeAny("-", "/", ". ", ".", " ")
	if len(first) == 0 || len(first) > 2 && len(first) != 4 {
		return 0, 0, 0
	}
	word = s.letters()
	if len(word) > 0 {
		s.takeAny("-", "/", ". ", ", ", " ")
		if len(first) == 4 && mark != "" { // 2024-Jan-31
			return atoi[int](first), monthNamed(word), s.small()
		}
		// 31 Jan 2024, 31-Jan-24, 31JAN2024
		year = s.year(found)
		if found.shortYear && mark == "" {
			return 0, 0, 0
		}
		return year, monthNamed(word), atoi[int](first)
	}
	before := len(s.rest)
	month = s.small()
	if mark == "" || mark == " " || !s.take(mark) {
		return 0, 0, 0
	}
	if len(first) == 4 { // 2024-01-31
		day = s.small()
		if mark == ". " {
			s.take(".") // 2024. 1. 31.
		}
		if mark == "." && before-len(s.rest) < len("01.31") && !style.lenient {
			return 0, 0, 0 // 2024.1.5 is a version
		}
		return atoi[int](first), month, day
	}

	year, day = s.year(found), atoi[int](first)
	padded := mark == "." && len(first) == 2 && before-len(s.rest) == len("01.24")
	if found.shortYear && mark != "/" && !padded && !style.lenient && style.format == "" {
		return 0, 0, 0 // 1.2.10 and 12-10-11 are versions and codes
	}
	found.ordered = mark[0] != '.' || style.format == record.MonthFirst
	if found.ordered && style.monthFirst {
		return year, day, month
	}
	return year, month, day
}

// small takes a number of one or two digits, or returns -1.
func (s *scanner) small() int {
	if digits := s.digits(); len(digits) == 1 || len(digits) == 2 {
		return atoi[int](digits)
	}
	return -1
}

// year reads two digits as 1969 to 2068, as strptime does.
func (s *scanner) year(found *spelling) int {
	switch digits := s.digits(); len(digits) {
	case 4:
		return atoi[int](digits)
	case 2:
		found.shortYear = true
		return 1969 + (atoi[int](digits)+31)%100
	}
	return 0
}

func monthNamed(word []byte) int {
	if equalFold(word, "sept") {
		return int(time.September)
	}
	return nameIndex(word, 12, func(i int) string { return time.Month(i).String() })
}

// nameIndex finds a word, whole or in three letters, among the names 1 to count.
func nameIndex(word []byte, count int, name func(int) string) int {
	for i := 1; i <= count && len(word) > 0; i++ {
		if equalFold(word, name(i)) || equalFold(word, name(i)[:3]) {
			return i
		}
	}
	return 0
}

// clock takes the time of day that follows a date.
func (s *scanner) clock(m *moment) bool {
	iso := s.takeAny("T", "t") != ""
	if !iso {
		s.takeAny(",", ":", " at")
		s.spaces()
	}
	var hour, minute, second int
	var ok bool
	if digits := s.digits(); iso && len(digits) == 6 {
		hour, minute, second, ok = atoi[int](digits[:2]), atoi[int](digits[2:4]), atoi[int](digits[4:]), s.fraction(m)
	} else if (len(digits) == 1 || len(digits) == 2) && s.take(":") {
		hour = atoi[int](digits)
		if minute, ok = s.pair(); ok && s.take(":") {
			second, ok = s.pair()
			ok = ok && s.fraction(m)
		}
	}
	s.spaces()
	switch half := s.takeAny("AM", "PM", "am", "pm", "a.m.", "p.m."); half {
	case "AM", "am", "a.m.":
		hour, ok = hour%12, ok && hour <= 12
	case "PM", "pm", "p.m.":
		hour, ok = hour%12+12, ok && hour <= 12
	}
	m.wall += int64(hour*3600 + minute*60 + second)
	return ok && hour < 24 && minute < 60 && second < 60
}

func (s *scanner) pair() (int, bool) {
	digits := s.digits()
	return atoi[int](digits), len(digits) == 2
}

// fraction takes a fraction of a second, if there is one. It fails on digits
// finer than a nanosecond.
func (s *scanner) fraction(m *moment) bool {
	if mark := s.peek(); mark != '.' && mark != ',' {
		return true
	}
	s.cut(1)
	written := s.digits()
	digits := bytes.TrimRight(written, "0")
	if len(written) == 0 || len(digits) > 9 {
		return false
	}
	m.nanos = int32(atoi[int](digits) * int(powersOfTen[9-len(digits)]))
	return true
}

// offset takes a zone's offset, if there is one.
func (s *scanner) offset(m *moment) bool {
	s.spaces()
	m.zoned = s.takeAny("Z", "z", "UTC", "GMT") != ""
	sign := s.takeAny("+", "-")
	if sign == "" {
		return true
	}
	digits := s.digits()
	hours, minutes, ok := atoi[int](digits), 0, len(digits) == 2
	if len(digits) == 4 {
		hours, minutes, ok = hours/100, hours%100, true
	} else if ok && s.take(":") {
		minutes, ok = s.pair()
	}
	m.zoned, m.offset = true, int32(hours*3600+minutes*60)
	if sign == "-" {
		m.offset = -m.offset
	}
	if bytes.HasPrefix(s.rest, []byte(" (")) && bytes.HasSuffix(s.rest, []byte(" Time)")) { // as JavaScript does
		s.rest = nil
	}
	return ok && hours < 24 && minutes < 60
}
