package wizard

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/connectors/option"
	"sluice/db/fault"
	view "sluice/views/pages/wizard"
)

const runsListed = 5

func (v *visit) applySchedule() {
	plan := &v.change.Schedule
	frequency, custom := "@daily", ""
	if slices.Contains(view.Frequencies, plan.Cron) {
		frequency = plan.Cron
	} else if plan.Cron != "" {
		frequency, custom = view.Custom, plan.Cron
	}
	repeats := v.placed(view.RepeatField, strconv.FormatBool(plan.Cron != "")) == "true"
	frequency, custom = v.placed(view.FrequencyField, frequency), v.placed(view.CronField, custom)
	delay, zone := v.placed(view.DelayField, spell(plan.Delay)), v.placed(view.ScheduleZoneField, plan.Timezone)
	if plan.Cron = ""; !repeats {
		return
	}
	plan.Cron, plan.Timezone, plan.Delay = frequency, changedZone(plan.Timezone, zone), 0
	if frequency == view.Custom {
		plan.Cron = custom
	}
	if plan.Cron == "" {
		v.mistakes.add(view.PlacementStep, fault.Field(view.CronField, "is required"))
	}
	if delay != "" {
		var err error
		if plan.Delay, err = option.ParseDuration(delay); err != nil {
			v.mistakes.add(view.PlacementStep, fault.Field(view.DelayField, "%w", err))
		}
	}
}

// spell writes a delay as it is typed: 2h, not 2h0m0s.
func spell(delay time.Duration) string {
	if delay == 0 {
		return ""
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(delay.String())
}

func (v *visit) schedule() *view.Schedule {
	plan := v.change.Schedule
	if plan.Cron == "" || v.mistakes[view.PlacementStep][view.DelayField] != "" {
		return &view.Schedule{}
	}
	return &view.Schedule{Words: plan.Words(), Upcoming: plan.Upcoming(v.Clock.Now(), runsListed)}
}
