package wizard

import (
	"errors"
	"strconv"

	"sluice/db/fault"
	"sluice/handlers/console/planform"
	"sluice/handlers/httpio"
	"sluice/views/kit"
	view "sluice/views/pages/wizard"
)

func (v *visit) applySchedule() {
	saved := v.change.Schedule
	values := planform.Values(saved, "@daily")
	for name, value := range values {
		values[name] = v.placed(name, value)
	}
	if v.placed(kit.RepeatField, strconv.FormatBool(saved.Cron != "")) != "true" {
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

func (v *visit) schedule() *kit.Schedule {
	if v.mistakes[view.PlacementStep][kit.DelayField] != "" {
		return &kit.Schedule{}
	}
	shown := planform.Outlook(v.change.Schedule, v.Clock.Now())
	ctx, actor := httpio.Caller(v.c)
	// A new source has no origin, and so is not paused.
	origin, _ := v.Sources.Get(ctx, actor, max(v.change.ID, v.change.CloneOf))
	shown.Paused = origin.Paused
	return &shown
}
