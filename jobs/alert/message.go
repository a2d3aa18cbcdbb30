package alert

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"sluice/db/catalog"
	"sluice/jobs/transfer"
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
		Detail: "Alerts from Sluice will arrive here when a source fails, recovers, goes stale or loses most of its rows.",
	}
}

func (s *Service) compose(ctx context.Context, alert catalog.Alert) (message, error) {
	source, err := s.Catalog.Source(ctx, alert.SourceID)
	if err != nil {
		return message{}, err
	}
	m := message{ID: alert.ID, Event: alert.Event, At: alert.RaisedAt, Source: source.Name, Database: source.Database, Table: source.Table}
	history := "It has never succeeded."
	if !alert.LastSuccessAt.IsZero() {
		history = "It last succeeded at " + moment(alert.LastSuccessAt) + "."
	}
	if alert.Event == catalog.SourceStale {
		m.Title, m.URL = "Source '"+source.Name+"' is stale", s.link(fmt.Sprint("/sources/", source.ID))
		m.Detail = fmt.Sprintf("Its schedule should have loaded %s.%s by %s. %s", m.Database, m.Table, moment(m.At), history)
		return m, nil
	}

	job, err := s.Catalog.Job(ctx, alert.JobID)
	m.Database, m.Table, m.JobID, m.URL = job.Database, job.Table, job.ID, s.link(fmt.Sprint("/jobs/", job.ID))
	subject := fmt.Sprintf("At %s, job %d", moment(m.At), job.ID)
	table := job.Database + "." + job.Table
	switch alert.Event {
	case catalog.SourceFailed:
		m.Title = "Source '" + source.Name + "' failed"
		m.Detail = fmt.Sprintf("%s could not load %s: %.*s\n%s", subject, table, longestError, job.Error, history)
	case catalog.SourceRecovered:
		m.Title = "Source '" + source.Name + "' has recovered"
		m.Detail = fmt.Sprintf("%s loaded %s. Rows loaded: %s.", subject, table, humanize.Comma(job.Counts.Loaded))
	case catalog.SourceShrank:
		entry := transfer.ReportOf(job).Entry
		m.Title = "Source '" + source.Name + "' removed most of its table's rows"
		m.Detail = fmt.Sprintf("%s replaced %s, which went from %s rows to %s.",
			subject, table, humanize.Comma(entry.RowsBefore), humanize.Comma(entry.RowsAfter))
	}
	return m, err
}

func (s *Service) link(path string) string {
	if s.BaseURL == "" {
		return ""
	}
	return strings.TrimRight(s.BaseURL, "/") + path
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 MST") }
