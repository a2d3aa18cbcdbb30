package dig

import (
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strconv"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/jobs/schedule"
)

// Schedule is when a workflow runs, and for which sessions.
type Schedule struct {
	// Runs is when runs start. Its delay holds their seconds, which cron lacks.
	Runs           schedule.Plan
	SkipOnOvertime bool
	SkipDelayedBy  time.Duration

	// sessions ticks at the start of each period that has a run.
	sessions schedule.Plan
	// start and end bound the runs, if they are not zero; end is the first moment without.
	start, end time.Time
}

// period is a schedule that names a time within an hour or a day.
type period struct {
	form    string
	pattern *regexp.Regexp
	// runs and sessions are cron lines, with the pattern's groups in them.
	runs, sessions string
}

const (
	minuteAndSecond = `(?P<minute>[0-5]?\d):(?P<second>[0-5]?\d)$`
	timeOfDay       = `(?P<hour>[01]?\d|2[0-3]):` + minuteAndSecond
)

var periods = map[string]period{
	"hourly>": {"MM:SS", regexp.MustCompile(`^` + minuteAndSecond), "$minute * * * *", "0 * * * *"},
	"daily>":  {"HH:MM:SS", regexp.MustCompile(`^` + timeOfDay), "$minute $hour * * *", "0 0 * * *"},
	"weekly>": {"Sun,HH:MM:SS", regexp.MustCompile(`^(?P<day>[0-7]|[A-Za-z]{3}), *` + timeOfDay),
		"$minute $hour * * $day", "0 0 * * $day"},
	"monthly>": {"D,HH:MM:SS", regexp.MustCompile(`^(?P<day>\d\d?), *` + timeOfDay), "$minute $hour $day * *", "0 0 $day * *"},
}

func parseSchedule(block *Node, zone *time.Location) (*Schedule, error) {
	if err := block.Only("hourly>", "daily>", "weekly>", "monthly>", "minutes_interval>", "cron>",
		"skip_on_overtime", "skip_delayed_by", "start", "end"); err != nil {
		return nil, err
	}
	s := &Schedule{Runs: schedule.Plan{Timezone: zone.String()}, sessions: schedule.Plan{Timezone: zone.String()}}
	for _, member := range block.Items {
		if err := s.set(member.Key, strings.TrimSpace(member.Text), zone); err != nil {
			return nil, member.Errorf("%s %w", member.Key, err)
		}
	}
	switch {
	case s.Runs.Cron == "":
		return nil, block.Errorf("schedule needs one of hourly>, daily>, weekly>, monthly>, minutes_interval> and cron>")
	case !s.end.IsZero() && !s.end.After(s.start):
		return nil, block.Errorf("the schedule's end is before its start")
	}
	return s, nil
}

func (s *Schedule) set(key, text string, zone *time.Location) (err error) {
	switch key {
	case "skip_on_overtime":
		if s.SkipOnOvertime, err = strconv.ParseBool(text); err != nil {
			return errors.New("must be true or false")
		}
	case "skip_delayed_by":
		s.SkipDelayedBy = parseSpan(text)
		if s.SkipDelayedBy <= 0 {
			return errors.New("must be a length of time, such as 90s, 15m, 2h or 1d 12h")
		}
	case "start", "end":
		date, err := time.ParseInLocation(time.DateOnly, text, zone)
		if err != nil {
			return errors.New("must be a date, such as 2026-03-04")
		}
		if key == "start" {
			s.start = date
		} else {
			s.end = date.AddDate(0, 0, 1)
		}
	default:
		if s.Runs.Cron != "" {
			return errors.New("is a second schedule; a workflow has one")
		}
		if err := s.setTicks(key, text); err != nil {
			return err
		}
		if problems := fault.All(s.Runs.Check()); len(problems) > 0 {
			return errors.New(problems[0].Message())
		}
	}
	return nil
}

func (s *Schedule) setTicks(key, text string) error {
	if p, named := periods[key]; named {
		if !p.pattern.MatchString(text) {
			return fmt.Errorf("must be written as %s", p.form)
		}
		seconds, _ := strconv.Atoi(p.pattern.ReplaceAllString(text, "$second")) // the pattern's digits
		s.Runs.Cron, s.Runs.Delay = p.pattern.ReplaceAllString(text, p.runs), time.Duration(seconds)*time.Second
		s.sessions.Cron = p.pattern.ReplaceAllString(text, p.sessions)
		return nil
	}
	switch n, _ := strconv.Atoi(text); {
	case key == "cron>":
		s.Runs.Cron = text
	case n > 0 && 60%n == 0:
		s.Runs.Cron = fmt.Sprintf("*/%d * * * *", n)
	case n > 0 && n%60 == 0 && 24*60%n == 0:
		s.Runs.Cron = fmt.Sprintf("0 */%d * * *", n/60)
	default:
		return errors.New("must divide an hour, or be whole hours that divide a day, such as 15 or 120; for other times use cron>")
	}
	s.sessions.Cron = s.Runs.Cron
	return nil
}

var span = regexp.MustCompile(`^(?:(\d{1,4})d)?((?:\d{1,9}[hms])*)$`)

// parseSpan returns 0 for text that is no length of time.
func parseSpan(text string) time.Duration {
	match := span.FindStringSubmatch(strings.ReplaceAll(text, " ", ""))
	if match == nil {
		return 0
	}
	days, _ := strconv.Atoi(match[1])       // none is 0
	rest, _ := time.ParseDuration(match[2]) // none is 0
	return time.Duration(days)*24*time.Hour + rest
}

// RunFrom returns when the first run at or after a time starts, or zero if there is none.
func (s *Schedule) RunFrom(t time.Time) time.Time {
	if t.Before(s.start) {
		t = s.start
	}
	start := next(s.Runs, t.Add(-1))
	if !s.end.IsZero() && !start.Before(s.end) {
		return time.Time{}
	}
	return start
}

// RunBy returns when the last run that is not after a time starts.
func (s *Schedule) RunBy(t time.Time) time.Time {
	if !s.end.IsZero() && !t.Before(s.end) {
		t = s.end.Add(-time.Second)
	}
	return latest(s.Runs, t)
}

// SessionAt returns the latest session time that is not after a time.
func (s *Schedule) SessionAt(t time.Time) time.Time { return latest(s.sessions, t) }

// latest finds how far back one must stand to see a tick by a time, since a plan only looks ahead.
func latest(plan schedule.Plan, by time.Time) time.Time {
	const longestGapInMinutes = 41 * 366 * 24 * 60
	ahead := func(minutes int) time.Time { return next(plan, by.Add(-time.Duration(minutes)*time.Minute)) }
	return ahead(sort.Search(longestGapInMinutes, func(minutes int) bool { return !ahead(minutes).After(by) }))
}

func next(plan schedule.Plan, after time.Time) time.Time {
	if starts := plan.Upcoming(after, 1); len(starts) > 0 {
		return starts[0]
	}
	return time.Time{}
}
