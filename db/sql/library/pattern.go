package library

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"sluice/db/sql/types"
)

// piece is a run of one letter in a pattern of Joda's, or literal text if it has no letter.
type piece struct {
	letter byte
	count  int
	text   string
}

const maxTimePatternBytes = 1000

// numberFields has the letters that stand for a number.
var numberFields = [256]func(time.Time) int{
	'y': time.Time.Year, 'Y': time.Time.Year, 'x': yearOfWeek, 'w': weekOfYear, 'e': dayOfWeek, 'D': time.Time.YearDay, 'd': time.Time.Day,
	'M': func(t time.Time) int { return int(t.Month()) },
	'H': time.Time.Hour, 'm': time.Time.Minute, 's': time.Time.Second,
	'h': func(t time.Time) int { return (t.Hour()+11)%12 + 1 },
	'K': func(t time.Time) int { return t.Hour() % 12 },
	'k': func(t time.Time) int { return (t.Hour()+23)%24 + 1 },
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// readPieces splits a pattern, and refuses the runs of letters that are not known.
func readPieces(pattern string, known func(piece) bool) (pieces []piece) {
	if pattern == "" || len(pattern) > maxTimePatternBytes || strings.HasPrefix(pattern, "%") {
		types.Refuse("the pattern is one such as 'yyyy-MM-dd HH:mm:ss'; for one such as '%%Y-%%m-%%d', use date_format or date_parse")
	}
	for quoted := false; pattern != ""; {
		first, run := pattern[0], pattern[:1]
		switch {
		case strings.HasPrefix(pattern, "''"):
			pieces, run = append(pieces, piece{text: "'"}), "''"
		case first == '\'':
			quoted = !quoted
		case quoted || !isLetter(first):
			pieces = append(pieces, piece{text: run})
		default:
			run = pattern[:len(pattern)-len(strings.TrimLeft(pattern, run))]
			pieces = append(pieces, piece{letter: first, count: len(run)})
			if !known(pieces[len(pieces)-1]) {
				types.Refuse("%q is not one of yyyy, MM, MMM, dd, EEE, HH, mm, ss, SSS, Z and z; put other letters in single quotes", run)
			}
		}
		pattern = pattern[len(run):]
	}
	return pieces
}

func readJoda(pattern string) []piece {
	return readPieces(pattern, func(p piece) bool {
		return numberFields[p.letter] != nil || strings.IndexByte("EaSZ", p.letter) >= 0 || p.letter == 'z' && p.count < 4
	})
}

// readJava reads a pattern of SimpleDateFormat, where it means the same as one of Joda's.
func readJava(pattern string) []piece {
	pieces := readPieces(pattern, func(p piece) bool {
		return strings.IndexByte("yMdDEHhKkamsu", p.letter) >= 0 || p.count == map[byte]int{'S': 3, 'X': 3, 'Z': 1, 'z': 1}[p.letter]
	})
	for i, p := range pieces {
		if p.letter == 'u' {
			pieces[i].letter = 'e'
		}
	}
	return pieces
}

// mysqlLetters has what each specifier of MySQL's stands for.
var mysqlLetters = map[byte]string{
	'a': "EEE", 'b': "MMM", 'c': "M", 'd': "dd", 'e': "d", 'f': "SSSSSS", 'H': "HH", 'h': "hh", 'I': "hh", 'i': "mm", 'j': "DDD",
	'k': "H", 'l': "h", 'M': "MMMM", 'm': "MM", 'p': "a", 'r': "hh:mm:ss a", 'S': "ss", 's': "ss", 'T': "HH:mm:ss", 'v': "ww",
	'W': "EEEE", 'x': "xxxx", 'Y': "yyyy", 'y': "yy",
}

func readMySQL(pattern string) (pieces []piece) {
	if len(pattern) > maxTimePatternBytes || pattern == "" {
		types.Refuse("the pattern is one such as '%%Y-%%m-%%d %%H:%%i:%%s'")
	}
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '%' {
			i++
			if i == len(pattern) {
				break
			}
			if strings.IndexByte("DUuVwX", pattern[i]) >= 0 {
				types.Fail("%%%c is not supported in a pattern", pattern[i])
			}
			if letters := mysqlLetters[pattern[i]]; letters != "" {
				pieces = append(pieces, readJoda(letters)...)
				continue
			}
		}
		pieces = append(pieces, piece{text: pattern[i : i+1]})
	}
	return pieces
}

func formatTime(t time.Time, pieces []piece) string {
	out := make([]byte, 0, 32)
	for _, p := range pieces {
		out = p.appendTo(out, t)
	}
	return string(out)
}

func (p piece) isName() bool { return p.letter == 'E' || p.letter == 'M' && p.count >= 3 }
func (p piece) isYear() bool { return p.letter == 'y' || p.letter == 'Y' || p.letter == 'x' }

func (p piece) appendTo(out []byte, t time.Time) []byte {
	switch {
	case p.letter == 0:
		return append(out, p.text...)
	case p.isName():
		name := t.Month().String()
		if p.letter == 'E' {
			name = t.Weekday().String()
		}
		if p.count < 4 {
			name = name[:3]
		}
		return append(out, name...)
	case p.letter == 'S':
		return append(out, (fmt.Sprintf("%03d", t.Nanosecond()/1e6) + strings.Repeat("0", p.count))[:p.count]...)
	case p.letter == 'Z' && p.count > 2:
		return append(out, t.Location().String()...)
	case p.letter == 'Z':
		return t.AppendFormat(out, []string{"-0700", "-07:00"}[p.count-1])
	case numberFields[p.letter] == nil:
		return t.AppendFormat(out, map[byte]string{'a': "PM", 'X': "Z07:00", 'z': "MST"}[p.letter])
	}
	number := numberFields[p.letter](t)
	if p.isYear() && p.count == 2 {
		number %= 100
	}
	missing := p.count - 1
	for rest := number / 10; rest > 0; rest /= 10 {
		missing--
	}
	return strconv.AppendInt(append(out, strings.Repeat("0", max(missing, 0))...), int64(number), 10)
}

// timeReader reads text by a pattern.
type timeReader struct {
	rest   string
	fields map[byte]int
	zone   *time.Location
	// pivot is the last year that two digits stand for.
	pivot int
}

// parseTime returns a time in the zone that the text names, or else in UTC.
func parseTime(text string, pieces []piece, pivot int) time.Time {
	r := timeReader{rest: text, fields: map[byte]int{'y': 1970, 'M': 1, 'd': 1}, zone: time.UTC, pivot: pivot}
	fits := true
	for i, p := range pieces {
		beforeNumber := i+1 < len(pieces) && numberFields[pieces[i+1].letter] != nil && !pieces[i+1].isName()
		fits = fits && r.read(p, beforeNumber)
	}
	f := r.fields
	if hour, twelve := f['h']; twelve {
		fits = fits && 1 <= hour && hour <= 12
		f['H'] = hour%12 + 12*f['a']
	}
	t, valid := types.Civil(f['y'], f['M'], f['d'], f['H'], f['m'], f['s'], f['S'])
	if days, given := f['D']; given {
		t = t.AddDate(0, 0, days-t.YearDay())
		valid = valid && t.Year() == f['y']
	}
	if !fits || !valid || r.rest != "" {
		types.Fail("%.60q does not fit the pattern; try(…) gives null for such values", text)
	}
	if weekday, given := f['E']; given && weekday != int(t.Weekday()) {
		types.Refuse("%.60q names another day of the week than its date has", text)
	}
	return types.InRange(types.Place(t, r.zone))
}

func (r *timeReader) skip(text string) bool {
	found := len(r.rest) >= len(text) && strings.EqualFold(r.rest[:len(text)], text)
	if found {
		r.rest = r.rest[len(text):]
	}
	return found
}

func (r *timeReader) digits(most int) (number, count int) {
	for ; count < most && count < len(r.rest) && r.rest[count]-'0' <= 9; count++ {
		number = number*10 + int(r.rest[count]-'0')
	}
	r.rest = r.rest[count:]
	return number, count
}

func (r *timeReader) read(p piece, beforeNumber bool) bool {
	switch {
	case p.letter == 0:
		return r.skip(p.text)
	case p.isName():
		return r.readName(p.letter)
	case p.letter == 'a':
		r.fields['a'] = int(types.Bit(r.skip("PM")))
		return r.fields['a'] == 1 || r.skip("AM")
	case p.letter == 'Z', p.letter == 'X':
		return r.readZone(p)
	case p.letter == 'S':
		fraction, count := r.digits(min(max(p.count, 3*(p.count/2)), 9))
		for range 9 - count {
			fraction *= 10
		}
		r.fields['S'] = fraction / 1e6 * 1e6
		return count > 0
	case p.letter == 'y', p.letter == 'Y':
		return r.readYear(p, beforeNumber)
	case strings.IndexByte("MdHhms", p.letter) >= 0, p.letter == 'D':
		number, count := r.digits(map[bool]int{true: 3, false: 2}[p.letter == 'D'])
		r.fields[p.letter] = number
		return count > 0
	}
	types.Refuse("reading %s from text is not supported", strings.Repeat(string(p.letter), p.count))
	return false
}

func (r *timeReader) readYear(p piece, beforeNumber bool) bool {
	most := 9
	if beforeNumber {
		most = p.count
	}
	year, count := r.digits(most)
	if p.count == 2 && count == 2 {
		year = r.pivot - (r.pivot-year)%100
	}
	r.fields['y'] = year
	return count > 0
}

func (r *timeReader) readName(letter byte) bool {
	for i := range 12 {
		name, number := time.Month(i+1).String(), i+1
		if letter == 'E' {
			name, number = time.Weekday(i%7).String(), i%7
		}
		if r.skip(name) || r.skip(name[:3]) {
			r.fields[letter] = number
			return true
		}
	}
	return false
}

func (r *timeReader) readZone(p piece) bool {
	characters := "+-:0123456789Z"
	if p.letter == 'Z' && p.count > 2 {
		characters += "/_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXY"
	}
	name := r.rest[:len(r.rest)-len(strings.TrimLeft(r.rest, characters))]
	r.rest, r.zone = r.rest[len(name):], types.Zone(name)
	return name != ""
}
