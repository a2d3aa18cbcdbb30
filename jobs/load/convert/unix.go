package convert

import (
	"fmt"
	"math"
	"slices"
	"time"

	"sluice/db/record"
)

// Unit is what a Unix time counts. The empty Unit goes by each value's size.
type Unit string

const (
	Seconds      Unit = "sec"
	Milliseconds Unit = "milli"

	// EarliestUnix, in 1973, is the least number that is taken for a time unasked.
	EarliestUnix = 1e8
	// MostSeconds, in the year 5138, is where a number is taken for milliseconds.
	MostSeconds = 1e11
)

var units = []Unit{Seconds, Milliseconds, "micro", "nano"}

func (u Unit) Check() error {
	if u != "" && !slices.Contains(units, u) {
		return fmt.Errorf("%q is not one of %v", u, units)
	}
	return nil
}

// perSecond returns how many of the unit make a second, for a number of some size.
func (u Unit) perSecond(size float64) int64 {
	if u != "" {
		return int64(powersOfTen[3*slices.Index(units, u)])
	}
	per := int64(1)
	for size = math.Abs(size); size >= MostSeconds && per < 1e9; size /= 1000 {
		per *= 1000
	}
	return per
}

// Count returns a time in the unit, which is seconds if empty.
func (u Unit) Count(t time.Time) int64 {
	per := u.perSecond(0)
	return t.Unix()*per + int64(t.Nanosecond())/(1e9/per)
}

func readUnix(text []byte, unit Unit) (moment, bool) {
	s := scanner{text}
	negative := s.take("-")
	digits := s.digits()
	n, ok := exactLong(digits, 0, false)
	var part moment
	if !ok || len(digits) == 0 || !s.fraction(&part) || !s.done() {
		return moment{}, false
	}
	per := unit.perSecond(float64(n))
	seconds, nanos := n/per, n%per*(1e9/per)+int64(part.nanos)/per
	if negative {
		seconds, nanos = -seconds, -nanos
	}
	t := time.Unix(seconds, nanos)
	m := moment{wall: t.Unix(), nanos: int32(t.Nanosecond()), zoned: true}
	return m, m.inRange()
}

// TimeReader reads single cells as instants, without guessing.
type TimeReader struct {
	style timeStyle
	zone  *zone
	unit  Unit
}

// NewTimeReader reads text by a format, which may be empty, and in a zone if it
// has none of its own. It reads numbers as Unix times.
func NewTimeReader(format string, zone *time.Location, unit Unit) *TimeReader {
	r := &TimeReader{style: timeStyle{format: format, monthFirst: format == record.MonthFirst}, zone: newZone(zone), unit: unit}
	if isPattern(format) {
		r.style.pattern = newPattern(format)
	}
	return r
}

// Read returns false for a cell that is no time, or whose date order would be a guess.
func (r *TimeReader) Read(b *record.Batch, cell record.Cell) (time.Time, bool) {
	text := (&Input{Batch: b}).text(cell)
	if !cell.HasText() {
		text = b.AppendText(make([]byte, 0, 32), cell)
	}
	m, found := r.style.read(text)
	ok := found.ok && (!found.ordered || r.style.format != "")
	if !ok && r.style.pattern == nil {
		m, ok = readUnix(text, r.unit)
	}
	return time.Unix(r.zone.pin(m).unix(), int64(m.nanos)).UTC(), ok
}

// UnixSeconds fills out with the Unix seconds of the column's stored cells,
// which are numbers in some unit, dates or timestamps. Nulls stay null.
func (c *Column) UnixSeconds(b *record.Batch, stored, out []record.Cell, unit Unit) {
	for row, cell := range stored {
		switch cell.Kind {
		case record.Null:
		case record.Int:
			n := cell.Int()
			if per := unit.perSecond(float64(n)); n%per < 0 {
				cell = record.IntCell(n/per - 1)
			} else {
				cell = record.IntCell(n / per)
			}
		case record.Float:
			seconds := math.Floor(cell.Float() / float64(unit.perSecond(cell.Float())))
			cell = (record.Cell{})
			if math.Abs(seconds) <= maxExact {
				cell = record.IntCell(int64(seconds))
			}
		default:
			cell = record.IntCell(c.storedUnix(b.Bytes(cell)))
		}
		out[row] = cell
	}
}

func (c *Column) storedUnix(text []byte) int64 {
	if len(text) == dateLength {
		return c.storage.pin(moment{wall: midnight(isoDate(text))}).unix()
	}
	m := moment{wall: isoWall(text)}
	if !c.storage.utc {
		(&scanner{text[len(text)-len("+09:00"):]}).offset(&m)
	}
	return m.unix()
}
