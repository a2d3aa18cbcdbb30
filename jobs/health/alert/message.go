package alert

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/db/catalog"
	"sluice/jobs/source/runner"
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
		Detail: "Alerts from Sluice will arrive here when scheduled work fails or recovers, and when a source goes stale or loses most of its rows.",
	}
}

func (s *Service) compose(ctx context.Context, alert catalog.Alert) (message, error) {
	m := message{ID: alert.ID, Event: alert.Event, At: alert.RaisedAt}
	history := "It has never succeeded."
	if !alert.LastSuccessAt.IsZero() {
		history = "It last succeeded at " + moment(alert.LastSuccessAt) + "."
	}
	if alert.SourceID != 0 {
		source, err := s.Catalog.Source(ctx, alert.SourceID)
		if err != nil {
			return m, err
		}
		m.Kind, m.Name, m.Source, m.Database, m.Table = "source", source.Name, source.Name, source.Database, source.Table
	}
	if alert.Event == catalog.SourceStale {
		m.Title, m.URL = m.subject()+" is stale", s.link(fmt.Sprint("/sources/", alert.SourceID))
		m.Detail = fmt.Sprintf("Its schedule should have loaded %s.%s by %s. %s", m.Database, m.Table, moment(m.At), history)
		return m, nil
	}

	job, err := s.Catalog.Job(ctx, alert.JobID)
	if err != nil {
		return m, err
	}
	m.Database, m.Table, m.JobID, m.URL = job.Database, job.Table, job.ID, s.link(fmt.Sprint("/jobs/", job.ID))
	run, table := fmt.Sprintf("At %s, job %d", moment(m.At), job.ID), job.Database+"."+job.Table
	failed, succeeded := "could not load "+table, fmt.Sprintf("loaded %s. Rows loaded: %s", table, humanize.Comma(job.Counts.Loaded))
	if alert.SourceID == 0 {
		m.Kind, m.Name, failed, succeeded = string(job.Kind), job.Title, "failed", "succeeded"
	}
	switch alert.Event {
	case catalog.RunFailed:
		m.Title, m.Detail = m.subject()+" failed", fmt.Sprintf("%s %s: %.*s\n%s", run, failed, longestError, job.Error, history)
	case catalog.RunRecovered:
		m.Title, m.Detail = m.subject()+" has recovered", run+" "+succeeded+"."
	case catalog.SourceShrank:
		entry := runner.ReportOf(job).Entry
		m.Title = m.subject() + " removed most of its table's rows"
		m.Detail = fmt.Sprintf("%s replaced %s, which went from %s rows to %s.", run, table, humanize.Comma(entry.RowsBefore), humanize.Comma(entry.RowsAfter))
	}
	return m, nil
}

// subject starts a title.
func (m message) subject() string {
	if m.Kind == string(catalog.BackupJob) {
		return "The backup"
	}
	return strings.ToUpper(m.Kind[:1]) + m.Kind[1:] + " '" + m.Name + "'"
}

func (s *Service) link(path string) string {
	if s.BaseURL == "" {
		return ""
	}
	return strings.TrimRight(s.BaseURL, "/") + path
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
