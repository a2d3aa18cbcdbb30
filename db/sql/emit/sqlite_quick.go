package emit

import (
	"strings"
	"unicode/utf8"

	"sluice/db/sql/plan"
	"sluice/db/sql/types"
)

// This file has the common calls that Go can answer from the bytes of one text, without making
// values of it. Each leaves any text that it is not sure of to the general way.

type quick = func(out, text []byte) (_ []byte, done bool)

// quickCall returns nil unless the expression is such a call, of a value that SQLite works out.
func (s *sqliteWriter) quickCall(e *plan.Expr) quick {
	if e.Op != plan.Call {
		return nil
	}
	switch name := e.Site.Name; {
	case name == "lower" && isPassed(e.Args[0]):
		return shiftLetters('A', 'a')
	case name == "upper" && isPassed(e.Args[0]):
		return shiftLetters('a', 'A')
	case name != "$strftime":
		return nil
	}
	pattern, constant := e.Args[0].Value.(string)
	modified := e.Args[1]
	if !constant || modified.Op != plan.Call || modified.Site.Name != "$modified" || len(modified.Args) > 1 {
		return nil
	}
	if moment := modified.Args[0]; moment.Type.Kind == types.Timestamp && isPassed(moment) || s.storedZoned(moment) != "" {
		return pickFromClock(pattern)
	}
	return nil
}

// shiftLetters changes the case of text that is all ASCII.
func shiftLetters(from, to byte) quick {
	return func(out, text []byte) ([]byte, bool) {
		var all byte
		for _, c := range text {
			all |= c
			if c-from < 26 {
				c += to - from
			}
			out = append(out, c)
		}
		return out, all < utf8.RuneSelf
	}
}

// clockFields says where a stored timestamp has each of some letters of strftime.
var clockFields = map[byte][2]int{
	'Y': {0, 4}, 'm': {5, 7}, 'd': {8, 10}, 'H': {11, 13}, 'M': {14, 16}, 'S': {17, 19}, 'F': {0, 10}, 'T': {11, 19}, 'R': {11, 16},
}

// pickFromClock returns nil for a pattern with other letters.
func pickFromClock(pattern string) quick {
	pieces := strings.Split(pattern, "%")
	fields := make([][2]int, len(pieces))
	for i := 1; i < len(pieces); i++ {
		if pieces[i] == "" || clockFields[pieces[i][0]][1] == 0 {
			return nil
		}
		fields[i], pieces[i] = clockFields[pieces[i][0]], pieces[i][1:]
	}
	return func(out, text []byte) ([]byte, bool) {
		if !types.StartsWithClock(text) {
			return out, false
		}
		for i, field := range fields {
			out = append(append(out, text[field[0]:field[1]]...), pieces[i]...)
		}
		return out, true
	}
}
