package dialect

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"sluice/db/sqlite"
)

// The functions that only UseTimeIndex writes.
const (
	startSuffix = "_START"
	endSuffix   = "_END"
	textForTime = "TD_TIME_COLUMN"
)

type value = sqlite.Value

// span is the Unix seconds from start up to end.
type span struct{ start, end int64 }

// clock is what the functions of one query share.
type clock struct {
	now   time.Time
	zones map[string]*time.Location
}

// Functions returns the TD functions for one query, whose scheduled time is now.
func Functions(now time.Time) []sqlite.Function {
	c := &clock{now: now.Truncate(time.Second), zones: map[string]*time.Location{}}
	return slices.Concat([]sqlite.Function{
		{Name: "TD_SCHEDULED_TIME", Call: func([]value) (value, error) { return sqlite.IntValue(now.Unix()), nil }},
		c.zoned("TD_TIME_PARSE", 1, c.timeParse),
		c.zoned("TD_TIME_FORMAT", 2, c.timeFormat),
		c.zoned("TD_TIME_ADD", 2, c.timeAdd),
		c.zoned("TD_DATE_TRUNC", 2, c.dateTrunc),
		c.zoned("TD_TIME_STRING", 2, c.timeString),
		{Name: textForTime, Title: "TD_TIME_RANGE or TD_INTERVAL", Least: 1, Most: 1, Call: func([]value) (value, error) {
			return value{}, errors.New("this query's time is text, not Unix seconds; write TD_TIME_PARSE(time)")
		}},
	}, c.within("TD_TIME_RANGE", 3, c.timeRange), c.within("TD_INTERVAL", 2, c.interval))
}

// zoned is a function with an optional zone after its arguments, which is null if one of those is.
func (c *clock) zoned(name string, count int, call func([]value, *time.Location) (value, error)) sqlite.Function {
	return sqlite.Function{Name: name, Least: count, Most: count + 1, Call: func(args []value) (value, error) {
		zone, err := c.zoneAt(args, count)
		if err != nil || slices.Contains(args[:count], value{}) {
			return value{}, err
		}
		return call(args, zone)
	}}
}

// within is a function that asks whether a time is in the span that its other
// arguments describe, with the two that give the span's ends.
func (c *clock) within(name string, most int, describe func([]value, *time.Location) (*span, error)) []sqlite.Function {
	var lastArgs []value
	var last *span
	answer := func(args []value, from func(span, *time.Location) (value, error)) (value, error) {
		zone, err := c.zoneAt(args, most-1)
		if err == nil && !slices.Equal(args, lastArgs) {
			last, err = describe(args, zone)
			lastArgs = slices.Clone(args)
		}
		if err != nil || last == nil {
			return value{}, err
		}
		return from(*last, zone)
	}
	bound := func(suffix string, of func(span) int64) sqlite.Function {
		return sqlite.Function{Name: name + suffix, Title: name, Least: 1, Most: most, Call: func(args []value) (value, error) {
			return answer(args, func(s span, _ *time.Location) (value, error) { return sqlite.IntValue(of(s)), nil })
		}}
	}
	return []sqlite.Function{
		bound(startSuffix, func(s span) int64 { return s.start }),
		bound(endSuffix, func(s span) int64 { return s.end }),
		{Name: name, Least: 2, Most: most + 1, Call: func(args []value) (value, error) {
			return answer(args[1:], func(s span, zone *time.Location) (value, error) {
				if args[0].Kind == sqlite.Null {
					return value{}, nil
				}
				t, err := c.seconds(args[0], zone)
				if s.start <= t && t < s.end {
					return sqlite.IntValue(1), err
				}
				return sqlite.IntValue(0), err
			})
		}},
	}
}

func (c *clock) timeRange(args []value, zone *time.Location) (*span, error) {
	bounds := [2]int64{math.MinInt64, math.MaxInt64}
	for i, arg := range args[:min(len(args), 2)] {
		if arg.Kind == sqlite.Null {
			continue
		}
		var err error
		if bounds[i], err = c.seconds(arg, zone); err == nil {
			continue
		}
		if _, notZone := c.zone(arg.Text); notZone == nil && i == 1 {
			err = fmt.Errorf("the zone comes after the end; for no end write TD_TIME_RANGE(time, start, NULL, '%s')", arg.Text)
		}
		return nil, err
	}
	return &span{bounds[0], bounds[1]}, nil
}

func (c *clock) interval(args []value, zone *time.Location) (*span, error) {
	if args[0].Kind == sqlite.Null {
		return nil, nil //nolint:nilnil // null in, null out
	}
	return c.window(args[0].Text, zone)
}

func (c *clock) timeParse(args []value, zone *time.Location) (value, error) {
	if t, err := c.seconds(args[0], zone); err == nil {
		return sqlite.IntValue(t), nil
	}
	return value{}, nil
}

func (c *clock) timeFormat(args []value, zone *time.Location) (value, error) {
	t, err := c.moment(args[0], zone)
	if err != nil {
		return value{}, err
	}
	text, err := formatJava(t, args[1].Text)
	return sqlite.TextValue(text), err
}

func (c *clock) timeAdd(args []value, zone *time.Location) (value, error) {
	t, err := c.moment(args[0], zone)
	if err != nil {
		return value{}, err
	}
	seconds, err := parseDuration(args[1].Text)
	return sqlite.IntValue(t.Unix() + seconds), err
}

func (c *clock) dateTrunc(args []value, zone *time.Location) (value, error) {
	u, err := unitNamed(args[0].Text)
	if err != nil {
		return value{}, err
	}
	t, err := c.moment(args[1], zone)
	return sqlite.IntValue(u.step(t, 0).Unix()), err
}

func (c *clock) timeString(args []value, zone *time.Location) (value, error) {
	t, err := c.moment(args[0], zone)
	if err != nil {
		return value{}, err
	}
	text, err := formatUnit(t, args[1].Text)
	return sqlite.TextValue(text), err
}
