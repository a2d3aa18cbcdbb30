package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs/schedule"
)

const longestError = 1000

// message is an alert in plain text. Its JSON is the webhook's plain fields.
type message struct {
	// ID is the same in every try at one alert.
	ID       int64              `json:"id,omitempty"`
	Event    catalog.AlertEvent `json:"event"`
	At       time.Time          `json:"at"`
	Title    string             `json:"title"`
	Detail   string             `json:"detail"`
	Kind     string             `json:"kind,omitempty"`
	Name     string             `json:"name,omitempty"`
	Source   string             `json:"source,omitempty"`
	Database string             `json:"database,omitempty"`
	Table    string             `json:"table,omitempty"`
	JobID    int64              `json:"job_id,omitempty"`
	URL      string             `json:"url,omitempty"`
}

func (m message) text() string { return strings.TrimSpace(m.Title + "\n" + m.Detail + "\n" + m.URL) }

func (s *Service) testMessage() message {
	return message{
		Event: "test", At: s.Clock.Now().UTC(), URL: s.link("/"), Title: "This is a test",
		Detail: "Alerts from Sluice will arrive here when scheduled work or a check fails, warns, goes stale or recovers.",
	}
}

func (s *Service) compose(ctx context.Context, alert catalog.Alert) (message, error) {
	stored, err := s.Catalog.Schedule(ctx, alert.ScheduleID)
	if err != nil {
		return message{}, err
	}
	subject, err := s.Scheduler.Describe(ctx, stored)
	if err != nil {
		return message{}, err
	}
	m := message{ID: alert.ID, Event: alert.Event, At: alert.RaisedAt, Kind: string(stored.Subject), Name: subject.Name}
	if stored.Subject == catalog.SourceSubject {
		m.Source = subject.Name
	}
	if alert.Event == catalog.TurnedStale {
		m.Database, m.Table, m.URL = subject.Database, subject.Table, s.link(subject.Path)
		m.Title, m.Detail = subject.Title+" is stale", staleDetail(alert, subject)
		return m, nil
	}
	if alert.JobID == 0 {
		m.Database, m.Table, m.URL = subject.Database, subject.Table, s.link(subject.Path)
		m.Title, m.Detail = describeCheck(alert, subject)
		return m, nil
	}
	job, err := s.Catalog.Job(ctx, alert.JobID)
	if err != nil {
		return message{}, err
	}
	m.Database, m.Table, m.JobID, m.URL = job.Database, job.Table, job.ID, s.link(fmt.Sprint("/jobs/", job.ID))
	m.Title, m.Detail = describeRun(alert, subject, job)
	if alert.Event == catalog.RunWarned {
		warnings, err := s.warnings(ctx, job.ID)
		m.Detail += fmt.Sprintf("\n%.*s", longestError, warnings)
		return m, err
	}
	return m, nil
}

func (s *Service) warnings(ctx context.Context, jobID int64) (string, error) {
	lines, err := s.Catalog.Log(ctx, jobID, 0)
	var texts []string
	for _, line := range lines {
		if line.Level == catalog.Warning {
			texts = append(texts, line.Text)
		}
	}
	return strings.Join(texts, "\n"), err
}

func staleDetail(alert catalog.Alert, subject schedule.Description) string {
	expected := "had a successful run"
	if subject.Table != "" {
		expected = "loaded " + subject.Database + "." + subject.Table
	}
	return fmt.Sprintf("Its schedule should have %s by %s. %s", expected, moment(alert.RaisedAt), lastSuccess(alert))
}

// describeCheck words an event that no job brought about.
func describeCheck(alert catalog.Alert, subject schedule.Description) (title, detail string) {
	if alert.Event == catalog.RunRecovered {
		return subject.Title + " has recovered", "It passed at " + moment(alert.RaisedAt) + "."
	}
	detail = "It failed at " + moment(alert.RaisedAt) + "."
	if subject.Problem != "" {
		detail += fmt.Sprintf(" %.*s.", longestError, subject.Problem)
	}
	return subject.Title + " failed", detail + "\n" + lastSuccess(alert)
}

func describeRun(alert catalog.Alert, subject schedule.Description, job catalog.Job) (title, detail string) {
	run := fmt.Sprintf("At %s, job %d", moment(alert.RaisedAt), job.ID)
	table := job.Database + "." + job.Table
	failed, succeeded := "failed", "succeeded"
	if subject.Table != "" {
		failed = "could not load " + table
		succeeded = fmt.Sprintf("loaded %s. Rows loaded: %s", table, humanize.Comma(job.Counts.Loaded))
	}
	switch alert.Event {
	case catalog.RunFailed:
		return subject.Title + " failed", fmt.Sprintf("%s %s: %.*s\n%s", run, failed, longestError, job.Error, lastSuccess(alert))
	case catalog.RunWarned:
		return subject.Title + " has a warning", run + " " + succeeded + "."
	case catalog.TableShrank:
		var report struct{ Entry storage.Entry }
		_ = json.Unmarshal(job.Report, &report) // The same report raised this alert.
		return subject.Title + " removed most of its table's rows", fmt.Sprintf("%s replaced %s, which went from %s rows to %s.",
			run, table, humanize.Comma(report.Entry.RowsBefore), humanize.Comma(report.Entry.RowsAfter))
	default:
		return subject.Title + " has recovered", run + " " + succeeded + "."
	}
}

func lastSuccess(alert catalog.Alert) string {
	if alert.LastSuccessAt.IsZero() {
		return "It has never succeeded."
	}
	return "It last succeeded at " + moment(alert.LastSuccessAt) + "."
}

func (s *Service) link(path string) string {
	if s.BaseURL == "" {
		return ""
	}
	return strings.TrimRight(s.BaseURL, "/") + path
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
