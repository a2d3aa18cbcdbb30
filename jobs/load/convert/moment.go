package convert

import (
	"bytes"
	"time"
)

const (
	secondsADay = 24 * 60 * 60
	// The years 1 to 9999, which sort as text and which SQLite reads.
	firstSecond, lastSecond = -62135596800, 253402300799
)

// moment is a time on a wall clock, with the clock's offset if that is known.
type moment struct {
	// wall counts seconds as if the clock showed UTC.
	wall   int64
	nanos  int32
	offset int32
	zoned  bool
}

func (m moment) unix() int64   { return m.wall - int64(m.offset) }
func (m moment) inRange() bool { return firstSecond <= m.wall && m.wall <= lastSecond }

func validDate(year, month, day int) bool {
	days := [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	leapDay := month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
	return year >= 1 && month >= 1 && month <= 12 && day >= 1 && (day <= days[month-1] || leapDay)
}

func midnight(year, month, day int) int64 {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix()
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func (m moment) appendDate(dst []byte) []byte {
	year, month, day := time.Unix(m.wall, 0).UTC().Date()
	dst = appendPair(appendPair(dst, year/100), year%100)
	dst = appendPair(append(dst, '-'), int(month))
	return appendPair(append(dst, '-'), day)
}

func (m moment) appendTimestamp(dst []byte) []byte {
	hour, minute, second := time.Unix(m.wall, 0).UTC().Clock()
	dst = appendPair(append(m.appendDate(dst), ' '), hour)
	dst = appendPair(append(dst, ':'), minute)
	dst = appendPair(append(dst, ':'), second)
	if m.nanos != 0 {
		dst = append(dst, '.')
		for unit := int32(1e8); unit > 0; unit /= 10 {
			dst = append(dst, byte('0'+m.nanos/unit%10))
		}
		dst = bytes.TrimRight(dst, "0")
	}
	if !m.zoned {
		return dst
	}
	sign, minutes := byte('+'), int(m.offset)/60
	if minutes < 0 {
		sign, minutes = '-', -minutes
	}
	dst = appendPair(append(dst, sign), minutes/60)
	return appendPair(append(dst, ':'), minutes%60)
}

// zone is a location that remembers the last span in which its offset held.
type zone struct {
	location   *time.Location
	utc        bool
	start, end int64
	offset     int32
}

func newZone(location *time.Location) *zone {
	return &zone{location: location, utc: location == time.UTC}
}

// offsetAt is in whole minutes, since a stored offset has no seconds.
func (z *zone) offsetAt(unix int64) int32 {
	if z.utc || z.start <= unix && unix < z.end {
		return z.offset
	}
	t := time.Unix(unix, 0).In(z.location)
	_, offset := t.Zone()
	start, end := t.ZoneBounds()
	z.offset, z.start, z.end = int32(offset-offset%60), start.Unix(), end.Unix()
	if end.IsZero() {
		z.end = lastSecond
	}
	return z.offset
}

// pin gives a zoneless time its offset. One that a clock change skips or
// repeats gets the offset from before the change.
func (z *zone) pin(m moment) moment {
	if m.zoned {
		return m
	}
	before, after := z.offsetAt(m.wall-secondsADay), z.offsetAt(m.wall+secondsADay)
	m.offset, m.zoned = before, true
	if before != after && z.offsetAt(m.wall-int64(before)) != before && z.offsetAt(m.wall-int64(after)) == after {
		m.offset = after
	}
	return m
}

// place returns a time as this zone stores it, reading a zoneless one in from.
func (z *zone) place(m moment, from *zone) moment {
	keepsClock := !m.zoned && from == z
	m = from.pin(m)
	if !keepsClock {
		offset := z.offsetAt(m.unix())
		m.wall, m.offset = m.unix()+int64(offset), offset
	}
	m.zoned = !z.utc
	return m
}
