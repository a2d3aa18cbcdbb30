package setup

import (
	"strings"
	"time"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/jobs/schedule"
	"sluice/jobs/source/config"
)

type scheduleFile struct {
	Cron     string `yaml:"cron" help:"Five fields, or @hourly, @daily, @weekly or @monthly."`
	Timezone string `yaml:"timezone" help:"An IANA zone such as Europe/Paris. The default is UTC."`
	Delay    string `yaml:"delay" help:"How long after each tick a run starts, such as 15m."`
}

func (f scheduleFile) plan() (schedule.Plan, error) {
	plan := schedule.Plan{Cron: f.Cron, Timezone: f.Timezone}
	if f.Delay != "" {
		var err error
		plan.Delay, err = option.ParseDuration(f.Delay)
		if err != nil {
			return plan, fault.Field("schedule.delay", "%w", err)
		}
	}
	return plan, config.Under("schedule", plan.Check())
}

var withoutZeros = strings.NewReplacer("h0m0s", "h", "m0s", "m")

func scheduleBlock(plan schedule.Plan) (b config.Block) {
	b.Add("cron", plan.Cron)
	if plan.Timezone != time.UTC.String() {
		b.Add("timezone", plan.Timezone)
	}
	if plan.Delay != 0 {
		b.Add("delay", withoutZeros.Replace(plan.Delay.String()))
	}
	return b
}

// pausing is whether a schedule is paused. A file that does not say leaves that as it is,
// since an undo or a restore pauses things for reasons that no file knows.
type pausing struct {
	paused bool
	said   bool
}

func pausingOf(given *bool) pausing {
	return pausing{paused: given != nil && *given, said: given != nil}
}

func (p *pausing) inherit(a *applier, e *entry, present pausing) {
	if !p.said && present.paused {
		p.paused = true
		a.notef("The %s stays paused.", e.title())
	}
}
