package dig

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

func mustParse(t *testing.T, files Files) *Workflow {
	t.Helper()
	w, err := Parse(files, "w.dig")
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestMistakesNameTheirLine(t *testing.T) {
	aliases := "_export:\n  a0: &a0 [x]\n"
	for i := 1; i < 30; i++ {
		aliases += fmt.Sprintf("  a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
	}
	var tasks strings.Builder
	for i := range maxTasks {
		fmt.Fprintf(&tasks, "+t%d: {echo>: x}\n", i)
	}
	const task = "+a:\n  echo>: x\n"
	for text, want := range map[string]string{
		"":                                  "w.dig, line 1: +w needs an operator",
		"+a:\n  sh>: ls":                    "w.dig, line 2: the operator sh> is not supported",
		task + "  _background: true":        "line 3: _background is not supported",
		task + "sla:\n  time: 2am":          "line 4: time must be written as HH:MM:SS",
		task + "  +b: {echo>: y}":           "has both an operator and +tasks",
		task + task:                         "line 3: +a is given twice",
		task + "---\n" + task:               "one YAML document",
		"+a:\n\techo>: x":                   "w.dig, line 2:",
		"+a+b: {echo>: x}":                  "cannot be a task's name",
		"timezone: Mars/Base\n" + task:      "line 1: timezone:",
		"!include: 'part.dig'":              "with a space before the colon",
		"!include : '../part.dig'":          "is not a file inside the project",
		"!include : '/etc/part.dig'":        "is not a file inside the project",
		"!include : 'none.dig'":             "line 1: the project has no file none.dig",
		"!include : 'loop.dig'":             "loop.dig, line 1: w.dig includes itself",
		task + "!include : 'part.dig'":      "part.dig, line 1: task +a is already in w.dig, line 1",
		"schedule:\n  daily>: 7am\n" + task: "line 2: daily> must be written as HH:MM:SS",
		"schedule:\n  dayly>: 7am\n" + task: `(did you mean "daily>"?)`,
		"schedule: {minutes_interval>: 7}":  "must divide an hour",
		"schedule: {cron>: '* * *'}":        "needs five fields",
		"schedule: {start: 2026-01-01}":     "schedule needs one of",
		"_export: &a {b: *a}":               "nested more than",
		aliases:                             "more than 100000 values",
		tasks.String():                      "at most 1000 tasks",
	} {
		_, err := Parse(Files{"w.dig": text, "part.dig": task, "loop.dig": "!include : 'w.dig'"}, "w.dig")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestVariables(t *testing.T) {
	params := map[string]string{"given": "${a} ${secret:key}", "b": "wins"}
	for text, want := range map[string]string{
		"${a} ${ td.db } $a":      "1-2 0420 $a",
		"${b}":                    "wins",
		"${given}":                "${a} ${secret:key}",
		"$${a}":                   "${a}",
		"${task_name}":            "+w+t",
		"${td.other}":             "kept",
		"${hidden}":               "can fill only a connector's secret options",
		"${moment(a).format('')}": `line 9: ${moment(a).format('')}: "1-2" is not a date`,
		"${a":                     "is never closed",
		"${gven}":                 `(did you mean "given"?)`,
		"${list}":                 "[1]",
		"${td.last_results.n}":    "needs an earlier td>",
	} {
		w := mustParse(t, Files{
			"w.dig": "_export:\n  a: 1\n  b: loses\n  hidden: ${secret:key}\n  list: [${a}]\n  td: {db: '1', other: kept}\n" +
				"+t:\n  _export: {a: ${a}-2}\n  echo>: " + text + "\n!include : 'sub/one.dig'",
			"sub/one.dig": "!include : 'two.dig'",
			"sub/two.dig": "_export: {td: {db: 0420}}",
		})
		root, rootErr := w.Root.Enter(NewScope(Clock{Now: time.Now, Zone: time.UTC}, nil, params))
		step, err := w.Root.Children[0].Enter(root.Scope)
		got := step.Value(step.Command).String()
		if err := errors.Join(rootErr, err, step.Done()); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestVariablesCannotGrowWithoutBound(t *testing.T) {
	text := "+t: {echo>: x}\n_export:\n  a0: ${given}\n"
	for i := 1; i < 60; i++ {
		text += fmt.Sprintf("  a%d: ${a%d}${a%[2]d}\n", i, i-1)
	}
	for _, given := range []string{"", "x"} {
		_, err := mustParse(t, Files{"w.dig": text}).Root.Enter(NewScope(Clock{Now: time.Now, Zone: time.UTC}, nil, map[string]string{"given": given}))
		if err == nil || !strings.Contains(err.Error(), "longer than 64 KiB") {
			t.Errorf("%q: %v", given, err)
		}
	}
}

func TestGivenTextStaysInsideSQLQuotes(t *testing.T) {
	scope := NewScope(Clock{Now: time.Now, Zone: time.UTC}, map[string]string{"own": "a','b"}, map[string]string{"v": `it's "x"`, "n": "-1", "lines": "\nDROP"})
	for text, want := range map[string]string{
		`'${v}' "${v}" ${n}`:       `'it''s "x"' "it's ""x""" -1`,
		`'a''b ${v}'`:              `'a''b it''s "x"'`,
		"-- it's ${lines}\n'${v}'": "-- it's ?\n'it''s \"x\"'",
		`IN ('${own}')`:            `IN ('a','b')`,
		`1-${n}`:                   `1- -1`,
	} {
		if value, err := scope.Expand(&Node{Kind: Scalar, Text: text}); err != nil || value.SQL() != want {
			t.Errorf("%s: got %s and %v, want %s", text, value.SQL(), err, want)
		}
	}
}

func TestSchedulesAndTheirSessions(t *testing.T) {
	// In Paris, 02:00 on Sunday 29 March does not exist.
	now := time.Date(2026, 3, 28, 11, 0, 0, 0, time.UTC)
	for schedule, want := range map[string][4]string{ // run, and its last, own and next session
		"hourly>: '32:10'":                     {"03-28T12:32:10+01", "03-28T11:00:00+01", "03-28T12:00:00+01", "03-28T13:00:00+01"},
		"daily>: 07:00:00":                     {"03-29T07:00:00+02", "03-28T00:00:00+01", "03-29T00:00:00+01", "03-30T00:00:00+02"},
		"daily>: 02:30:00":                     {"03-29T03:00:00+02", "03-28T00:00:00+01", "03-29T00:00:00+01", "03-30T00:00:00+02"},
		"weekly>: Mon,09:00:00":                {"03-30T09:00:00+02", "03-23T00:00:00+01", "03-30T00:00:00+02", "04-06T00:00:00+02"},
		"monthly>: 31,9:00:00":                 {"03-31T09:00:00+02", "01-31T00:00:00+01", "03-31T00:00:00+02", "05-31T00:00:00+02"},
		"minutes_interval>: 60":                {"03-28T12:00:00+01", "03-28T11:00:00+01", "03-28T12:00:00+01", "03-28T13:00:00+01"},
		"cron>: 42 4 1 * *":                    {"04-01T04:42:00+02", "03-01T04:42:00+01", "04-01T04:42:00+02", "05-01T04:42:00+02"},
		"daily>: 7:00:00\n  start: 2026-05-02": {"05-02T07:00:00+02", "05-01T00:00:00+02", "05-02T00:00:00+02", "05-03T00:00:00+02"},
	} {
		w := mustParse(t, Files{"w.dig": "timezone: Europe/Paris\nschedule:\n  " + schedule + "\n+t: {echo>: x}"})
		run := w.Schedule.RunFrom(now)
		v := w.TimeVariables(w.Schedule.SessionAt(run), time.Time{})
		for i, got := range []string{run.Format(time.RFC3339), v["last_session_time"], v["session_time"], v["next_session_time"]} {
			if got != "2026-"+want[i]+":00" {
				t.Errorf("%s: time %d is %s, want %s", schedule, i, got, want[i])
			}
		}
	}
}

func TestSessionVariables(t *testing.T) {
	w := mustParse(t, Files{"w.dig": "timezone: Asia/Tokyo\n+t: {echo>: x}"})
	session, err := w.SessionTime("daily", time.Date(2026, 3, 3, 20, 0, 0, 0, time.UTC))
	want := "map[session_date:2026-03-04 session_date_compact:20260304 session_local_time:2026-03-04 00:00:00 " +
		"session_time:2026-03-04T00:00:00+09:00 session_tz_offset:+0900 session_unixtime:1772550000 timezone:Asia/Tokyo]"
	if got := fmt.Sprint(w.TimeVariables(session, time.Time{})); err != nil || got != want {
		t.Errorf("got %s and %v", got, err)
	}
}

func TestRetryPauses(t *testing.T) {
	w := mustParse(t, Files{"w.dig": "echo>: x\n_retry: {limit: 99, interval: 10, interval_type: exponential}"})
	step, err := w.Root.Enter(NewScope(Clock{Now: time.Now, Zone: time.UTC}, nil, nil))
	got := []time.Duration{step.Retry.Pause(1), step.Retry.Pause(3), step.Retry.Pause(99)}
	if err != nil || !slices.Equal(got, []time.Duration{10 * time.Second, 40 * time.Second, 24 * time.Hour}) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestGatherTakesOnlyWhatIsNamed(t *testing.T) {
	folder := fstest.MapFS{
		"w.dig":     {Data: []byte("\ufeff+a: {td>: 'q/${name}.sql'}\n+b: {td_load>: load.yml}")},
		"q/one.sql": {}, "q/two.sql": {}, "q/notes.txt": {}, "load.yml": {}, "private.yml": {},
	}
	files, err := Gather(folder, []string{"w.dig"}, nil)
	if want := []string{"load.yml", "q/one.sql", "q/two.sql", "w.dig"}; err != nil || !slices.Equal(files.Names(), want) {
		t.Errorf("got %v and %v", files.Names(), err)
	}
	folder["load.yml"].Data = make([]byte, maxFileBytes+1)
	if _, err := Gather(folder, []string{"w.dig"}, nil); err == nil || !strings.Contains(err.Error(), "load.yml is larger") {
		t.Errorf("a large file: %v", err)
	}
}
