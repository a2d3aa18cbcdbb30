package dialect

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

const maxPatternBytes = 1000

// layouts has the runs of letters in a Java pattern, as Go writes them.
var layouts = map[string]string{
	"yyyy": "2006", "yy": "06", "y": "2006", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1", "dd": "02", "d": "2",
	"DDD": "002", "EEEE": "Monday", "EEE": "Mon", "E": "Mon", "HH": "15", "hh": "03", "h": "3", "a": "PM",
	"mm": "04", "m": "4", "ss": "05", "s": "5", "Z": "-0700", "XXX": "Z07:00", "z": "MST",
}

func formatJava(t time.Time, pattern string) (string, error) {
	if pattern == "" || len(pattern) > maxPatternBytes || strings.HasPrefix(pattern, "%") {
		return "", errors.New("the second argument is a Java pattern such as 'yyyy-MM-dd HH:mm:ss', not one of strftime")
	}
	var out []byte
	for quoted := false; pattern != ""; {
		first := pattern[0]
		run := pattern[:1]
		switch {
		case strings.HasPrefix(pattern, "''"):
			out, run = append(out, '\''), "''"
		case first == '\'':
			quoted = !quoted
		case quoted || first|0x20 < 'a' || first|0x20 > 'z':
			out = append(out, first)
		default:
			run = pattern[:len(pattern)-len(strings.TrimLeft(pattern, run))]
			var err error
			if out, err = appendField(out, t, run); err != nil {
				return "", err
			}
		}
		pattern = pattern[len(run):]
	}
	return string(out), nil
}

func appendField(out []byte, t time.Time, letters string) ([]byte, error) {
	switch layout, known := layouts[letters]; {
	case known:
		return t.AppendFormat(out, layout), nil
	case letters == "H":
		return fmt.Append(out, t.Hour()), nil
	case letters == "SSS":
		return append(out, "000"...), nil
	}
	return nil, fmt.Errorf("%q is not one of yyyy, MM, MMM, dd, EEE, HH, mm, ss, SSS, Z and z; put other letters in single quotes", letters)
}
