package catalog

import (
	"context"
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

// AlertEvent is what happened to a source. Triggers on sources raise them.
type AlertEvent string

const (
	SourceFailed    AlertEvent = "failed"
	SourceRecovered AlertEvent = "recovered"
	SourceStale     AlertEvent = "stale"
	SourceShrank    AlertEvent = "shrank"
)

// Alert is an event that one channel has still to tell of.
type Alert struct {
	ID       int64
	Event    AlertEvent
	SourceID int64
	// JobID is the source's newest run at the time, or 0.
	JobID    int64
	RaisedAt time.Time
	// LastSuccessAt is the source's last success before the event.
	LastSuccessAt time.Time
}

func (a *Alert) columns() columns {
	return columns{
		{"id", &a.ID}, {"event", &a.Event}, {"source_id", &a.SourceID}, {"job_id", &a.JobID},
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
		WHERE stale_at <= ?1 AND found_stale_at IS NULL AND NOT (?2 AND (due_at <= ?1 OR `+sourceIsBusy+`))`, at(now), patience)
}
