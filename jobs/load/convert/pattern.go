package convert

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// pattern is a strptime pattern in Ruby's dialect.
type pattern struct {
	layout string
	// unit is set if the pattern is just a Unix time.
	unit                        Unit
	days, unix, fraction, zoned bool
}

var (
	directive = regexp.MustCompile(`%[-_^#]*[0-9]*:*.`)
	// timefmt reads six digits of a fraction.
	nanoDigits = regexp.MustCompile(`[.,]\d{6}(\d{1,3})(?:\D|$)`)
	// noZone tells times without a zone from those in UTC.
	noZone = time.FixedZone("none", 0)
)

func newPattern(format string) *pattern {
	p := &pattern{days: format == DayCount, unit: map[string]Unit{"%s": Seconds, "%Q": Milliseconds}[format]}
	p.layout = directive.ReplaceAllStringFunc(format, func(d string) string {
		letter := d[len(d)-1:]
		switch letter {
		case "N", "L", "f":
			p.fraction, letter = true, "f"
		case "Z", "z": // timefmt's %Z would read an unknown abbreviation as UTC
			p.zoned, letter = true, "z"
		case "s":
			p.unix = true
		}
		return "%" + letter
	})
	return p
}

func (p *pattern) read(text []byte) (moment, bool) {
	if p.unit != "" {
		return readUnix(text, p.unit)
	}
	if p.days {
		return readDayCount(text)
	}
	source, nanos := string(text), 0
	if p.zoned {
		source = withOffsets(source)
	}
	if p.fraction {
		if at := nanoDigits.FindStringSubmatchIndex(source); at != nil {
			nanos = atoi[int]([]byte(source[at[2]:at[3]] + "00")[:3])
			source = source[:at[2]] + source[at[3]:]
		}
	}
	t, err := timefmt.ParseInLocation(source, p.layout, noZone)
	if err != nil || p.rolledOver(source, t) {
		return moment{}, false
	}
	_, offset := t.Zone()
	return moment{
		wall: t.Unix() + int64(offset), nanos: int32(t.Nanosecond() + nanos),
		offset: int32(offset), zoned: p.unix || t.Location() != noZone,
	}, true
}

// DayCount is the format of a spreadsheet's dates once they have lost theirs, such as 46286.5.
const DayCount = "excel"

// readDayCount reads days since 1900, to the second. Before March of that year, spreadsheets disagree.
func readDayCount(text []byte) (moment, bool) {
	const march1900, lastDay = 61, 2958465
	days, err := strconv.ParseFloat(strings.Replace(string(text), ",", ".", 1), 64)
	if err != nil || !(days >= march1900 && days <= lastDay) {
		return moment{}, false
	}
	return moment{wall: midnight(1899, 12, 30) + int64(math.Round(days*secondsADay))}, true
}

// rolledOver reports whether timefmt made 30 February a day in March. Read with
// the month overruled to January, every day stays as it was written.
func (p *pattern) rolledOver(source string, t time.Time) bool {
	if t.Day() > 3 {
		return false
	}
	january, err := timefmt.ParseInLocation(source+" 01", p.layout+" %m", noZone)
	return err != nil || january.Day() != t.Day()
}
