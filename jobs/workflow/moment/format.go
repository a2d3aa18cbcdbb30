package moment

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// token matches bracketed text, and all that Moment.js takes for a token, supported here or not.
var token = regexp.MustCompile(`\[[^\[]*\]|[MDdwWQ]o|DDDo|M{1,4}|D{1,4}|d{1,4}|Y{4,6}|YY?|S+|ww?|WW?|hh?|HH?|kk?|mm?|ss?|zz?|ZZ?|` +
	`g{2,5}|G{2,5}|LTS?|L+|l+|N+|y+|[QeEaAxX]`)

var goLayouts = map[string]string{
	"YYYY": "2006", "Y": "2006", "YY": "06", "MMMM": "January", "MMM": "Jan", "MM": "01", "M": "1", "DDDD": "002", "DD": "02", "D": "2",
	"dddd": "Monday", "ddd": "Mon", "HH": "15", "hh": "03", "h": "3", "mm": "04", "m": "4", "ss": "05", "s": "5",
	"A": "PM", "a": "pm", "Z": "-07:00", "ZZ": "-0700", "z": "MST",
}

// Format writes a time by a pattern such as YYYY-MM-DD. An empty pattern gives ISO 8601.
func Format(t time.Time, pattern string) (string, error) {
	if pattern == "" {
		return t.Format(time.RFC3339), nil
	}
	var err error
	text := token.ReplaceAllStringFunc(pattern, func(name string) string {
		spelled, known := spell(t, name)
		if !known {
			err = fmt.Errorf("%s is not supported in a date format; write the like of YYYY-MM-DD HH:mm:ss, with other letters in [brackets]", name)
		}
		return spelled
	})
	return text, err
}

func spell(t time.Time, name string) (string, bool) {
	if layout, found := goLayouts[name]; found {
		return t.Format(layout), true
	}
	isoYear, isoWeek := t.ISOWeek()
	numbers := map[string]int64{
		"H": int64(t.Hour()), "DDD": int64(t.YearDay()), "Q": int64(t.Month()+2) / 3, "d": int64(t.Weekday()), "E": int64(ISOWeekday(t)),
		"W": int64(isoWeek), "GGGG": int64(isoYear), "X": t.Unix(), "x": t.UnixMilli(),
	}
	if n, found := numbers[name]; found {
		return strconv.FormatInt(n, 10), true
	}
	switch {
	case name == "WW":
		return fmt.Sprintf("%02d", isoWeek), true
	case name == "Do":
		return humanize.Ordinal(t.Day()), true
	case strings.HasPrefix(name, "S") && len(name) <= 9:
		return fmt.Sprintf("%09d", t.Nanosecond())[:len(name)], true
	case strings.HasPrefix(name, "["):
		return name[1 : len(name)-1], true
	}
	return "", false
}
