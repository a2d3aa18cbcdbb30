package wizard

import (
	"errors"
	"strconv"

	"sluice/db/fault"
	"sluice/handlers/console/planform"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

const runsListed = 5

func (v *visit) applySchedule() {
	saved := v.change.Schedule
	values := planform.Values(saved, "@daily")
	for name, value := range values {
		values[name] = v.placed(name, value)
	}
	if v.placed(view.RepeatField, strconv.FormatBool(saved.Cron != "")) != "true" {
		v.change.Schedule.Cron = ""
		return
	}
	plan, err := planform.Plan(values)
	if problem, wrong := errors.AsType[*fault.Error](err); wrong {
		v.mistakes.add(view.PlacementStep, problem)
	}
	plan.Timezone = changedZone(saved.Timezone, plan.Timezone)
	v.change.Schedule = plan
}

func (v *visit) schedule() *view.Schedule {
	plan := v.change.Schedule
	if plan.Cron == "" || v.mistakes[view.PlacementStep][kit.DelayField] != "" {
		return &view.Schedule{}
	}
	return &view.Schedule{Words: plan.Words(), Upcoming: plan.Upcoming(v.Clock.Now(), runsListed)}
}
