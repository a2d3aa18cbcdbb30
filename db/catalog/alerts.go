package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"time"
)

// AlertChannel is a way to reach people, and how sending through it has gone.
type AlertChannel struct {
	Type string
	// Options has a mask in place of each secret.
	Options    map[string]string
	Secrets    []byte
	LastError  string
	LastSentAt time.Time
	// Failures counts the tries in a row that failed; the next waits for RetryAt.
	Failures int
	RetryAt  time.Time
}

func (a *AlertChannel) columns() columns {
	return columns{
		{"type", &a.Type}, {"options", document{&a.Options}}, {"secrets", &a.Secrets}, {"last_error", &a.LastError},
		{"last_sent_at", instant{&a.LastSentAt}}, {"failures", &a.Failures}, {"retry_at", instant{&a.RetryAt}},
	}
}

func (c *Catalog) AlertChannel(ctx context.Context, channel string) (AlertChannel, error) {
	return find[AlertChannel](ctx, c.reads, "The "+channel+" channel", "alert_channels WHERE type = ?", channel)
}

// SaveAlertChannel stores a channel's settings, and lets its waiting alerts go.
func (c *Catalog) SaveAlertChannel(ctx context.Context, channel string, options map[string]string, secrets []byte) error {
	return c.exec(ctx, `INSERT INTO alert_channels (type, options, secrets) VALUES (?1, ?2, ?3)
		ON CONFLICT DO UPDATE SET options = ?2, secrets = ?3, last_error = '', failures = 0, retry_at = NULL`,
		channel, document{options}, secrets)
}

// DeleteAlertChannel removes a channel and its waiting alerts.
func (c *Catalog) DeleteAlertChannel(ctx context.Context, channel string) error {
	return c.exec(ctx, `DELETE FROM alert_channels WHERE type = ?`, channel)
}

// AlertChannelWorked records a message that was sent.
func (c *Catalog) AlertChannelWorked(ctx context.Context, channel string, now time.Time) error {
	return c.exec(ctx, `UPDATE alert_channels SET last_sent_at = ?, last_error = '', failures = 0, retry_at = NULL WHERE type = ?`,
		at(now), channel)
}

// AlertChannelFailed records a try that failed, and when to make the next.
func (c *Catalog) AlertChannelFailed(ctx context.Context, channel, cause string, retryAt time.Time) error {
	return c.exec(ctx, `UPDATE alert_channels SET last_error = ?, failures = failures + 1, retry_at = ? WHERE type = ?`,
		cause, at(retryAt), channel)
}

// AlertEvent is what happened to something with a schedule. Only sources go stale or shrink.
type AlertEvent string

const (
	RunFailed    AlertEvent = "failed"
	RunRecovered AlertEvent = "recovered"
	SourceStale  AlertEvent = "stale"
	SourceShrank AlertEvent = "shrank"
)

// Alert is an event that one channel has still to tell of.
type Alert struct {
	ID    int64
	Event AlertEvent
	// SourceID is 0 for a query, a workflow or a backup.
	SourceID int64
	// JobID is the newest run at the time, or 0.
	JobID    int64
	RaisedAt time.Time
	// LastSuccessAt is the last success before the event.
	LastSuccessAt time.Time
}

func (a *Alert) columns() columns {
	return columns{
		{"id", &a.ID}, {"event", &a.Event}, {"source_id", nullable[int64]{&a.SourceID}}, {"job_id", &a.JobID},
		{"raised_at", instant{&a.RaisedAt}}, {"last_success_at", instant{&a.LastSuccessAt}},
	}
}

// NextAlert returns a channel's oldest waiting alert, or fault.NotFound.
func (c *Catalog) NextAlert(ctx context.Context, channel string) (Alert, error) {
	return find[Alert](ctx, c.reads, "A waiting alert", "alerts WHERE channel = ? ORDER BY id", channel)
}

func (c *Catalog) DeleteAlert(ctx context.Context, id int64) error {
	return c.exec(ctx, `DELETE FROM alerts WHERE id = ?`, id)
}

// ExpireAlerts removes a channel's alerts that were raised before a time.
func (c *Catalog) ExpireAlerts(ctx context.Context, channel string, before time.Time) error {
	return c.exec(ctx, `DELETE FROM alerts WHERE channel = ? AND raised_at < ?`, channel, at(before))
}

// RaiseStaleAlerts raises one alert for each source that has turned stale since
// its last success. With patience, it spares those with a run due or under way.
func (c *Catalog) RaiseStaleAlerts(ctx context.Context, now time.Time, patience bool) error {
	return c.exec(ctx, `UPDATE sources INDEXED BY sources_not_found_stale SET found_stale_at = ?1
		WHERE stale_at <= ?1 AND found_stale_at IS NULL AND NOT (?2 AND (due_at <= ?1 OR `+lastJobIsBusy+`))`, at(now), patience)
}

// standing is how the runs of an entry in a book have gone.
type standing struct {
	id                          int64
	paused                      bool
	failures                    int
	lastSuccessAt, foundStaleAt time.Time
}

func (s *standing) columns() columns {
	return columns{
		{"id", &s.id}, {"paused", &s.paused}, {"failures", &s.failures},
		{"last_success_at", instant{&s.lastSuccessAt}}, {"found_stale_at", instant{&s.foundStaleAt}},
	}
}

// recordOutcome notes how a run has ended for good. Its alerts commit with it, so
// none is lost or doubled, whichever process ran the job.
func recordOutcome(ctx context.Context, tx *sql.Tx, job *Job) error {
	book, scheduled := books[job.Kind]
	if !scheduled || job.Status == Killed {
		return nil
	}
	found, err := list[standing](ctx, tx, book.table+" WHERE "+book.owns, job.ID)
	if err != nil || len(found) == 0 {
		return err
	}
	was := found[0]
	raiseIf := func(applies bool, event AlertEvent) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO alerts (channel, event, source_id, job_id, raised_at, last_success_at)
			SELECT type, ?, ?, ?, ?, ? FROM alert_channels WHERE ?`,
			event, nullable[int64]{&job.SourceID}, job.ID, at(job.EndedAt), at(was.lastSuccessAt), applies)
		return err
	}
	switch {
	case job.Status == Success:
		var report struct{ Shrank bool }
		_ = json.Unmarshal(job.Report, &report) // not every job has one
		_, err = tx.ExecContext(ctx, "UPDATE "+book.table+` SET failures = 0, found_stale_at = NULL, last_success_at = ?1,
			stale_at = iif(stale_at IS NULL, NULL, ?1 + stale_after) WHERE id = ?2`, at(job.EndedAt), was.id)
		return cmp.Or(err, raiseIf(was.failures > 0 || !was.foundStaleAt.IsZero(), RunRecovered), raiseIf(report.Shrank, SourceShrank))
	case job.SourceID != 0 || !job.ScheduledAt.IsZero() && !was.paused:
		// Whoever starts anything but a source by hand is there to see it fail.
		return cmp.Or(update(ctx, tx, book.table, columns{{"failures", was.failures + 1}}, was.id), raiseIf(was.failures == 0, RunFailed))
	}
	return nil
}
