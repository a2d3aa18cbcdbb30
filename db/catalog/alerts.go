package catalog

import (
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

// AlertChannelWorked records a message that was sent. warning says whom it did not reach, if anyone.
func (c *Catalog) AlertChannelWorked(ctx context.Context, channel, warning string, now time.Time) error {
	return c.exec(ctx, `UPDATE alert_channels SET last_sent_at = ?, last_error = ?, failures = 0, retry_at = NULL WHERE type = ?`,
		at(now), warning, channel)
}

// AlertChannelFailed records a try that failed, and when to make the next.
func (c *Catalog) AlertChannelFailed(ctx context.Context, channel, cause string, retryAt time.Time) error {
	return c.exec(ctx, `UPDATE alert_channels SET last_error = ?, failures = failures + 1, retry_at = ? WHERE type = ?`,
		cause, at(retryAt), channel)
}

// AlertEvent is what happened to something with a schedule.
type AlertEvent string

const (
	RunFailed    AlertEvent = "failed"
	RunRecovered AlertEvent = "recovered"
	TurnedStale  AlertEvent = "stale"
	TableShrank  AlertEvent = "shrank"
	// RunWarned is a success with a new warning, such as that a table has vanished.
	RunWarned AlertEvent = "warned"
)

// Alert is an event that one channel has still to tell of.
type Alert struct {
	ID         int64
	Event      AlertEvent
	ScheduleID int64
	// JobID is the newest run at the time, or 0.
	JobID    int64
	RaisedAt time.Time
	// LastSuccessAt is the last success before the event.
	LastSuccessAt time.Time
}

func (a *Alert) columns() columns {
	return columns{
		{"id", &a.ID}, {"event", &a.Event}, {"schedule_id", &a.ScheduleID}, {"job_id", &a.JobID},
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

// RaiseStaleAlerts raises one alert for each schedule that has turned stale since
// its last success. With patience, it spares those with a run due or under way.
func (c *Catalog) RaiseStaleAlerts(ctx context.Context, now time.Time, patience bool) error {
	return c.exec(ctx, `UPDATE schedules INDEXED BY schedules_not_found_stale SET found_stale_at = ?1
		WHERE stale_at <= ?1 AND found_stale_at IS NULL AND NOT (?2 AND (due_at <= ?1 OR `+lastJobIsBusy+`))`, at(now), patience)
}

// recordOutcome notes on its schedule how a run has ended for good. Its alerts
// commit with it, so none is lost or doubled, whichever process ran the job.
func recordOutcome(ctx context.Context, tx *sql.Tx, job *Job) error {
	if job.ScheduleID == 0 || job.Status == Killed || job.IsBackfill() {
		return nil
	}
	found, err := list[Schedule](ctx, tx, "schedules WHERE schedule_id = ?", job.ScheduleID)
	if err != nil || len(found) == 0 {
		return err
	}
	if job.Status == Success && newsOf(job).Partial {
		return nil
	}
	if job.Status == Success {
		return recordSuccess(ctx, tx, job, found[0])
	}
	return recordFailure(ctx, tx, job, found[0])
}

func recordSuccess(ctx context.Context, tx *sql.Tx, job *Job, before Schedule) error {
	// A schedule whose first day is still far off is not stale until after that day.
	_, err := tx.ExecContext(ctx, `UPDATE schedules SET failures = 0, found_stale_at = NULL, last_success_at = ?1,
		stale_at = iif(stale_at IS NULL, NULL, iif(due_at > ?1 + stale_after, due_at, ?1) + stale_after) WHERE schedule_id = ?2`,
		at(job.EndedAt), job.ScheduleID)
	if err != nil {
		return err
	}
	warned := newsOf(job).Worse
	if job.Flagged && (job.Unattended() || before.TroubledJobID != 0) {
		isNew, err := noteTrouble(ctx, tx, job, before)
		if err != nil {
			return err
		}
		warned = warned || isNew && job.Unattended()
	} else if _, err := change(ctx, tx, "UPDATE schedules SET causes = 'null', troubled_job_id = 0 WHERE schedule_id = ?", job.ScheduleID); err != nil {
		return err
	}
	if (before.Failures > 0 || !before.FoundStaleAt.IsZero()) && !newsOf(job).Worse {
		if err := raiseAlert(ctx, tx, RunRecovered, job, before); err != nil {
			return err
		}
	}
	var report struct{ Shrank bool }
	_ = json.Unmarshal(job.Report, &report) // Not every job has a report.
	switch {
	case report.Shrank:
		return raiseAlert(ctx, tx, TableShrank, job, before)
	case warned:
		return raiseAlert(ctx, tx, RunWarned, job, before)
	}
	return nil
}

func recordFailure(ctx context.Context, tx *sql.Tx, job *Job, before Schedule) error {
	// A paused source can still be run by a script or a workflow. Anything else that is paused has been seen to.
	if !job.Unattended() || (before.Paused && job.SourceID == 0) {
		return nil
	}
	if _, err := tx.ExecContext(ctx, `UPDATE schedules SET failures = failures + 1 WHERE schedule_id = ?`, job.ScheduleID); err != nil {
		return err
	}
	isNew, err := noteTrouble(ctx, tx, job, before)
	if err != nil || before.Failures > 0 && !isNew && !newsOf(job).Worse {
		return err
	}
	return raiseAlert(ctx, tx, RunFailed, job, before)
}

func raiseAlert(ctx context.Context, tx *sql.Tx, event AlertEvent, job *Job, before Schedule) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO alerts (channel, event, schedule_id, job_id, raised_at, last_success_at)
		SELECT type, ?, ?, ?, ?, ? FROM alert_channels`, event, job.ScheduleID, job.ID, at(job.EndedAt), at(before.LastSuccessAt))
	return err
}
