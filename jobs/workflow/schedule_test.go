package workflow_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/cmd/client"
	"sluice/db/catalog"
	"sluice/handlers/api"
	"sluice/web"
)

// scheduled is a server whose clock stands at noon on 1 March.
type scheduled struct {
	*sluice
	clock *clockwork.FakeClock
}

func startScheduled(t *testing.T, workflow string) scheduled {
	t.Parallel()
	clock := clockwork.NewFakeClockAt(time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC))
	s := scheduled{start(t, web.Config{Clock: clock}), clock}
	s.push(texts{"w.dig": workflow})
	return s
}

// look wakes the scheduler, which may have set its timer after the clock had moved.
func (s scheduled) look() api.Workflow {
	s.must(s.call(http.MethodPost, "/api/projects/p/workflows/w/resume", nil))
	projects, err := client.Get[[]api.Project](s.Context(), s.Client, "/api/projects")
	s.must(err)
	return projects[0].Workflows[0]
}

// pass moves the clock, and checks the sessions that have run once nothing is due.
func (s scheduled) pass(d time.Duration, want string) {
	s.Helper()
	s.clock.Advance(d)
	var w api.Workflow
	s.until("nothing due", func() bool {
		w = s.look()
		return (w.NextRunAt.IsZero() || w.NextRunAt.After(s.clock.Now())) && s.look().LastRunID == w.LastRunID && w.LastStatus.Finished()
	})
	var sessions []string
	for id := range w.LastRunID {
		if run, err := client.Get[api.WorkflowRun](s.Context(), s.Client, fmt.Sprint("/api/workflow_runs/", id+1)); err == nil {
			sessions = append(sessions, run.SessionTime.Format("2T15"))
		}
	}
	if got := strings.Join(sessions, " "); got != want {
		s.Errorf("sessions: %q, want %q", got, want)
	}
}

const day = 24 * time.Hour

func TestMissedSessions(t *testing.T) {
	const daily, usesSession = "schedule:\n  daily>: 07:00:30\n", "echo>: ${session_date}"
	for workflow, want := range map[string]string{
		daily + usesSession:                                              "2T00 3T00 4T00 5T00",
		daily + "echo>: TD_INTERVAL(time, '-1d')":                        "2T00 3T00 4T00 5T00",
		daily + "echo>: any time":                                        "5T00",
		daily + "  skip_delayed_by: 1d 6h\n" + usesSession:               "4T00 5T00",
		daily + "  skip_delayed_by: 1h\n" + usesSession:                  "",
		daily + "  start: 2027-03-03\n  end: 2027-03-04\n" + usesSession: "3T00 4T00",
		daily + "  end: 2027-03-03\necho>: any time":                     "3T00",
		"timezone: Asia/Tokyo\n" + daily + usesSession:                   "1T15 2T15 3T15 4T15",
	} {
		t.Run(workflow, func(t *testing.T) { startScheduled(t, workflow).pass(4*day, want) })
	}
}

func TestASessionRunsOnce(t *testing.T) {
	const flow = "schedule: {daily>: '%s'}\necho>: after ${last_executed_session_date}."
	s := startScheduled(t, fmt.Sprintf(flow, "13:00:30"))
	s.pass(time.Hour+29*time.Second, "")
	s.pass(time.Second, "1T00")
	s.push(texts{"w.dig": fmt.Sprintf(flow, "14:00:00")})
	s.pass(time.Hour, "1T00")

	s.must(s.call(http.MethodPost, "/api/projects/p/workflows/w/pause", nil))
	s.clock.Advance(day)
	s.pass(0, "1T00") // which resumes it
	s.pass(day, "1T00 3T00")
	if log := s.ends(2, catalog.Success); !strings.Contains(log, "after 2027-03-01.") {
		t.Errorf("log: %s", log)
	}
}

func TestAWorkflowNeverOverlapsItself(t *testing.T) {
	const flow = "schedule: {hourly>: '00:00', skip_on_overtime: %t}\n" +
		"+slow: {td_ddl>: , database: db, rename_tables: [{from: a, to: b}], _retry: {limit: 1, interval: 86400}}\n+say: {echo>: '${session_time}'}"
	for skip, want := range map[bool]string{false: "1T13 1T14 1T15", true: "1T13"} {
		t.Run(fmt.Sprint("skip_on_overtime ", skip), func(t *testing.T) {
			s := startScheduled(t, fmt.Sprintf(flow, skip))
			s.clock.Advance(time.Hour)
			s.until("a task that waits", func() bool { return s.look().LastRunID == 1 && s.run(1).Tasks[1].Status == catalog.Waiting })
			s.clock.Advance(150 * time.Minute)
			s.push(texts{"w.dig": strings.Replace(fmt.Sprintf(flow, skip), "rename_tables: [{from: a, to: b}]", "create_tables: [a]", 1)})
			if w := s.look(); w.LastRunID != 1 {
				t.Errorf("run %d started beside the first", w.LastRunID)
			}
			s.must(s.call(http.MethodPost, "/v3/job/kill/1", nil))
			s.pass(0, want)
		})
	}
}
