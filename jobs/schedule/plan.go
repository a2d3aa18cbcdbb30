// Package schedule reads cron schedules and starts work when it falls due.
package schedule

import (
	"errors"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	day          = 24 * time.Hour
	longestDelay = 31 * day
)

// Plan is when something is to run.
type Plan struct {
	// Cron is empty for what runs only when asked.
	Cron string `json:"cron,omitempty"`
	// Timezone is UTC if empty.
	Timezone string `json:"timezone,omitempty"`
	// Delay starts each run this long after its tick, so that late data can arrive.
	Delay time.Duration `json:"delay,omitempty"`
}

// PlanOf returns the plan behind a stored timing.
func PlanOf(timing catalog.Timing) Plan {
	return Plan{Cron: timing.Cron, Timezone: timing.Timezone, Delay: timing.Delay}
}

// Check reports every mistake, by field: cron, timezone and delay.
func (p Plan) Check() error {
	_, err := p.timetable()
	return err
}

// timetable returns the plan's ticks. A plan without a cron, or with a mistake, has none.
func (p Plan) timetable() (timetable, error) {
	var problems []error
	var parsed expression
	var err error
	if p.Cron != "" {
		if parsed, err = parse(p.Cron); err != nil {
			problems = append(problems, fault.Field("cron", "%w", err))
		}
	}
	zone, err := record.Zone(p.Timezone)
	if err != nil {
		problems = append(problems, fault.Field("timezone", "%w", err))
	}
	if p.Delay < 0 || p.Delay > longestDelay || p.Delay%time.Second != 0 {
		problems = append(problems, fault.Field("delay", "must be a whole number of seconds, from 0 to %s", spell(longestDelay)))
	}
	if problems != nil || p.Cron == "" {
		return timetable{}, errors.Join(problems...)
	}
	return timetable{expression: parsed, zone: zone}, nil
}

// Upcoming returns when the next n runs start, in the plan's zone.
func (p Plan) Upcoming(now time.Time, n int) []time.Time {
	table, _ := p.timetable()
	var starts []time.Time
	for tick := now.Add(-p.Delay); len(starts) < n; {
		tick = table.next(tick)
		if tick.IsZero() {
			break
		}
		starts = append(starts, tick.Add(p.Delay))
	}
	return starts
}

// Timing returns what to store for a plan that takes effect now.
func (p Plan) Timing(now time.Time, paused bool) catalog.Timing {
	timing := catalog.Timing{Cron: p.Cron, Timezone: p.Timezone, Delay: p.Delay, Paused: paused}
	table, _ := p.timetable()
	tick := table.next(now.Add(-p.Delay))
	if tick.IsZero() {
		return timing
	}
	// The margin leaves room for a clock change, the run itself and its retries.
	gap := table.longestGap(now)
	timing.StaleAfter = gap + min(max(gap/2, time.Hour), day)
	if !paused {
		timing.DueAt, timing.StaleAt = tick.Add(p.Delay).UTC(), now.Add(timing.StaleAfter).UTC()
	}
	return timing
}
