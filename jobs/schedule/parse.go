package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const longestCron = 500

var shorthands = map[string]string{
	"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@midnight": "0 0 * * *", "@weekly": "0 0 * * 0",
	"@monthly": "0 0 1 * *", "@yearly": "0 0 1 1 *", "@annually": "0 0 1 1 *",
}

// field is one of an expression's five.
type field struct {
	name, values string
	all          set
	// place is where the library's parser reads it.
	place cron.ParseOption
	pick  func(*cron.SpecSchedule) uint64
}

var (
	minuteField = field{"minute", "0-59", between(0, 59), cron.Minute, func(s *cron.SpecSchedule) uint64 { return s.Minute }}
	hourField   = field{"hour", "0-23", between(0, 23), cron.Hour, func(s *cron.SpecSchedule) uint64 { return s.Hour }}
	dayField    = field{"day of the month", "1-31", between(1, 31), cron.Dom, func(s *cron.SpecSchedule) uint64 { return s.Dom }}
	monthField  = field{"month", "1-12 or jan-dec", between(1, 12), cron.Month, func(s *cron.SpecSchedule) uint64 { return s.Month }}
	// The library's weekdays stop at 6, so they are read as hours, which have a 7.
	weekdayField = field{"day of the week", "0-7 or sun-sat", between(0, 7), cron.Hour, hourField.pick}

	weekdayNumbers = strings.NewReplacer("*", "0-7", "sun-sun", "0", "0-sun", "0", "-sun", "-7",
		"sun", "0", "mon", "1", "tue", "2", "wed", "3", "thu", "4", "fri", "5", "sat", "6")
	everyWeekday = between(0, 6)
)

// Only lists of these reach the library, which also takes "?", "5/10", "*-3"
// and empty lists, and panics on "TZ=".
const (
	value = `(\d{1,2}|[a-z]{3})`
	item  = `(` + value + `|(\*|` + value + `-` + value + `)(/\d{1,4})?)`
)

var list = regexp.MustCompile(`^` + item + `(,` + item + `)*$`)

// parse reads an expression as Linux cron does.
func parse(text string) (expression, error) {
	texts, err := split(text)
	if err != nil {
		return expression{}, err
	}
	var sets [5]set
	for i, f := range []field{minuteField, hourField, dayField, monthField, weekdayField} {
		var ok bool
		if sets[i], ok = f.read(texts[i]); !ok {
			return expression{}, fmt.Errorf("%q is not a valid %s; use %s, or a form such as *, 1,3,5, 1-5, */2 or 1-5/2", texts[i], f.name, f.values)
		}
	}
	e := expression{
		minutes: sets[0], hours: sets[1], days: sets[2], months: sets[3],
		weekdays:  (sets[4] | sets[4]>>7) & everyWeekday,
		fixedTime: texts[1][0] != '*' && sets[1] != hourField.all,
		// Linux looks only at the first character, so "*/2" counts as a star.
		eitherDay: texts[2][0] != '*' && texts[4][0] != '*',
	}
	if e.match(time.Unix(0, 0).UTC()).IsZero() {
		return expression{}, errors.New("never fires, since none of its months has such a day")
	}
	return e, nil
}

func split(text string) ([]string, error) {
	if len(text) > longestCron {
		return nil, fmt.Errorf("must be at most %d characters long", longestCron)
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if long, ok := shorthands[text]; ok {
		text = long
	}
	switch texts := strings.Fields(text); {
	case strings.Contains(text, "tz="):
		return nil, errors.New("must not name a time zone; set the schedule's time zone instead")
	case strings.HasPrefix(text, "@"):
		return nil, fmt.Errorf("%q is not one of @hourly, @daily, @weekly, @monthly and @yearly; for every 15 minutes, write */15 * * * *", text)
	case len(texts) != 5:
		return nil, fmt.Errorf("needs five fields (minute, hour, day of the month, month, day of the week) as in 10 0 * * *, not %d", len(texts))
	default:
		return texts, nil
	}
}

func (f field) read(text string) (set, bool) {
	if !list.MatchString(text) {
		return 0, false
	}
	if f.name == weekdayField.name {
		text = weekdayNumbers.Replace(text)
	}
	parsed, err := cron.NewParser(f.place).Parse(text)
	if err != nil {
		return 0, false
	}
	values := set(f.pick(parsed.(*cron.SpecSchedule))) & between(0, 59) // the top bit is the library's own
	return values, values&^f.all == 0
}
