package schedule

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"sluice/db/fault"
)

// newYear is a Friday.
var newYear = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func upcoming(p Plan, now time.Time, n int, layout string) string {
	var starts []string
	for _, start := range p.Upcoming(now, n) {
		starts = append(starts, start.Format(layout))
	}
	return strings.Join(starts, ", ")
}

func TestDaysAreReadAsLinuxReadsThem(t *testing.T) {
	for cron, want := range map[string]string{
		"0 0 * * 7":         "270103, 270110, 270117",
		"0 0 * * 5-7":       "270102, 270103, 270108",
		"0 0 * * SAT-Sun":   "270102, 270103, 270109",
		"0 0 * * sun-sun":   "270103, 270110, 270117",
		"0 0 * * 1-7/3":     "270103, 270104, 270107",
		"0 0 * * 2-7/3":     "270105, 270108, 270112",
		"0 0 * * */3":       "270102, 270103, 270106",
		"0 0 13 * fri":      "270108, 270113, 270115",
		"0 0 */2 * mon":     "270111, 270125, 270201",
		"0 0 1-31/2 * mon":  "270103, 270104, 270105",
		"0 0 2,* * mon":     "270102, 270103, 270104",
		"0 0 1 * */7":       "270801, 281001, 290401",
		"0 0 31 apr mon":    "270405, 270412, 270419",
		"0 0 31 * *":        "270131, 270331, 270531",
		"0 0 29 feb *":      "280229, 320229, 360229",
		"0 0 29 2 */7":      "320229, 600229, 880229",
		" 0\t0 1 jan-mar *": "270201, 270301, 280101",
		"@weekly":           "270103, 270110, 270117",
		"@monthly":          "270201, 270301, 270401",
		"@annually":         "280101, 290101, 300101",
	} {
		if got := upcoming(Plan{Cron: cron}, newYear, 3, "060102"); got != want {
			t.Errorf("%q fires on %s, want %s", cron, got, want)
		}
	}
	if got := upcoming(Plan{Cron: "0 0 29 2 *"}, newYear.AddDate(70, 0, 0), 1, "2006"); got != "2104" {
		t.Errorf("the leap day after 2096 is in %s", got)
	}
}

func TestCheckRefuses(t *testing.T) {
	for cron, want := range map[string]string{
		"CRON_TZ=Asia/Tokyo": "time zone", "TZ=UTC 0 0 * * *": "time zone",
		"@every 1ms": "@hourly", "@reboot": "@hourly",
		"0 6 31 4 *": "never fires", "0 0 30 2 *": "never fires",
		" ": "five fields", "* * * *": "five fields", "0 * * * * *": "five fields",
		"60 * * * *": "minute", "*/0 * * * *": "minute", ", * * * *": "minute", "5/10 * * * *": "minute", "*-3 * * * *": "minute",
		"0 24 * * *": "hour", "0 5-1 * * *": "hour", "0 mon * * *": "hour",
		"0 0 ? * *": "day of the month", "0 0 0 * *": "day of the month", "0 0 L * *": "day of the month",
		"0 0 * 13 *": "valid month", "0 0 * * 8": "day of the week", "0 0 * * 1#2": "day of the week", "0 0 * * jan": "day of the week",
		strings.Repeat("1,", 300) + "1 * * * *": "at most",
	} {
		plan := Plan{Cron: cron}
		if err := plan.Check(); err == nil || !strings.HasPrefix(err.Error(), "cron: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want a word of %q", cron, err, want)
		}
		if plan.Upcoming(newYear, 1) != nil || plan.Words() != "" || !plan.Timing(newYear, false).DueAt.IsZero() {
			t.Errorf("%q has runs", cron)
		}
	}
	var fields []string
	for _, problem := range fault.All(Plan{Cron: "soon", Timezone: "PST", Delay: -time.Second}.Check()) {
		fields = append(fields, problem.Field)
	}
	if !slices.Equal(fields, []string{"cron", "timezone", "delay"}) {
		t.Errorf("mistakes in %v", fields)
	}
}

func TestWords(t *testing.T) {
	for cron, want := range map[string]string{
		"* * * * *":          "Every minute",
		"*/15 * * * *":       "Every 15 minutes",
		"*/25 * * * *":       "At minutes 0, 25 and 50 of every hour",
		"@hourly":            "Every hour",
		"0 */2 * * *":        "Every 2 hours",
		"10 * * * sat,sun":   "At minute 10 of every hour on Saturday and Sunday",
		"*/30 9-17 * * 1-5":  "Every 30 minutes of hours 9 to 17 on Monday to Friday",
		"30 6,18 * jul *":    "At 06:30 and 18:30 every day in July",
		"@monthly":           "At 00:00 on the 1st of every month",
		"@yearly":            "At 00:00 on the 1st of January",
		"0 0 1,15 * fri":     "At 00:00 on the 1st and 15th of every month, and also on Friday",
		"0 0 1-7 * */7":      "At 00:00 on the 1st to 7th of every month, if it falls on Sunday",
		"0 0 1-31 * mon-tue": "At 00:00 every day",
	} {
		if got := (Plan{Cron: cron}).Words(); got != want+" (UTC)" {
			t.Errorf("%q: got %q, want %q", cron, got, want)
		}
	}
	plan := Plan{Cron: "10 0 * * *", Timezone: "Asia/Tokyo", Delay: 5 * time.Minute}
	if got := plan.Words(); got != "At 00:10 every day (Asia/Tokyo), 5 minutes late" {
		t.Error(got)
	}
}

func TestTiming(t *testing.T) {
	plan := Plan{Cron: "@daily", Timezone: "Europe/London", Delay: 10 * time.Minute}
	now := newYear.Add(3 * time.Minute)
	timing := plan.Timing(now, false)
	if !timing.DueAt.Equal(newYear.Add(plan.Delay)) || !timing.DueAt.Equal(plan.Upcoming(now, 1)[0]) {
		t.Errorf("a tick within its delay is due at %s", timing.DueAt)
	}
	if !timing.StaleAt.Equal(now.Add(36 * time.Hour)) {
		t.Errorf("stale at %s", timing.StaleAt)
	}
	for _, idle := range []Plan{plan, {}} {
		if timing := idle.Timing(now, idle == plan); !timing.DueAt.IsZero() || !timing.StaleAt.IsZero() || PlanOf(timing) != idle {
			t.Errorf("%+v", timing)
		}
	}
	var decoded Plan
	if data, _ := json.Marshal(plan); json.Unmarshal(data, &decoded) != nil || decoded != plan {
		t.Errorf("through JSON: %+v", decoded)
	}
}

func TestStalenessAllowsForTheLongestGap(t *testing.T) {
	for cron, want := range map[string]time.Duration{
		"* * * * *": 61 * time.Minute, "@hourly": 2 * time.Hour, "0 0,20 * * *": 30 * time.Hour,
		"0 9-17 * * 1-5": 64*time.Hour + day, "@monthly": 32 * day, "0 0 31 * *": 62 * day,
	} {
		if got := (Plan{Cron: cron}).Timing(newYear, false).StaleAfter; got != want {
			t.Errorf("%q is stale after %s, want %s", cron, got, want)
		}
	}
}
