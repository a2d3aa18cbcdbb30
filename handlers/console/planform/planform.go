// Package planform turns a schedule into the fields of a form, and back.
package planform

import (
	"slices"
	"strings"
	"time"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/jobs/schedule"
	"sluice/views/kit"
)

// Values fills the fields. A plan without a cron shows the frequency unscheduled.
func Values(plan schedule.Plan, unscheduled string) option.Values {
	values := option.Values{kit.FrequencyField: plan.Cron, kit.CronField: "", kit.DelayField: "", kit.ScheduleZoneField: plan.Timezone}
	if plan.Cron == "" {
		values[kit.FrequencyField] = unscheduled
	} else if !slices.Contains(kit.Frequencies, plan.Cron) {
		values[kit.FrequencyField], values[kit.CronField] = kit.CustomCron, plan.Cron
	}
	if plan.Delay != 0 {
		values[kit.DelayField] = shorten(plan.Delay.String())
	}
	return values
}

// shorten writes a duration as it is typed: 2h, not 2h0m0s.
var shorten = strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace

// Plan reads the fields of something that repeats. With an error, it has what could be read.
func Plan(values option.Values) (schedule.Plan, error) {
	text := func(name string) string { return strings.TrimSpace(values[name]) }
	plan := schedule.Plan{Cron: text(kit.FrequencyField), Timezone: text(kit.ScheduleZoneField)}
	if plan.Cron == kit.CustomCron {
		plan.Cron = text(kit.CronField)
	}
	if plan.Cron == "" {
		return plan, fault.Field(kit.CronField, "this is required")
	}
	if delay := text(kit.DelayField); delay != "" {
		var err error
		if plan.Delay, err = option.ParseDuration(delay); err != nil {
			return plan, fault.Field(kit.DelayField, "%w", err)
		}
	}
	return plan, nil
}

const runsListed = 5

// Outlook says what a plan comes to. One without a cron, or with a mistake, comes to nothing.
func Outlook(plan schedule.Plan, now time.Time) kit.Schedule {
	if plan.Cron == "" {
		return kit.Schedule{}
	}
	return kit.Schedule{Words: plan.Words(), Upcoming: plan.Upcoming(now, runsListed)}
}
