package catalog

import (
	"context"
	"database/sql"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// Level is how much a log line matters.
type Level string

const (
	Info    Level = "info"
	Warning Level = "warning"
)

// LogLine is one line of a job's log. Ids only grow.
type LogLine struct {
	ID    int64
	JobID int64
	At    time.Time
	Level Level
	Text  string
	// Remedies are the alternatives to what the line reports.
	Remedies []fault.Remedy
}

func (l LogLine) Note() fault.Note { return fault.Note{Text: l.Text, Remedies: l.Remedies} }

func (l *LogLine) columns() columns {
	return columns{
		{"id", &l.ID}, {"job_id", &l.JobID}, {"at", instant{&l.At}}, {"level", &l.Level}, {"text", &l.Text},
		{"remedies", document{&l.Remedies}},
	}
}

func (c *Catalog) AppendLog(ctx context.Context, line LogLine) error {
	_, err := insert(ctx, c.writes, "job_logs", line.columns()[1:])
	return err
}

// Log returns a job's lines after the one with a given id.
func (c *Catalog) Log(ctx context.Context, jobID, after int64) ([]LogLine, error) {
	return list[LogLine](ctx, c.reads, "job_logs WHERE job_id = ? AND id > ? ORDER BY id", jobID, after)
}

// Reject is a stored record.Reject.
type Reject struct {
	ID    int64
	JobID int64
	record.Reject
}

func (r *Reject) columns() columns {
	return columns{
		{"id", &r.ID}, {"job_id", &r.JobID}, {"file", &r.File}, {"line", &r.Line},
		{"column_name", &r.Column}, {"cause", &r.Cause}, {"record", &r.Record},
	}
}

func (c *Catalog) AddRejects(ctx context.Context, jobID int64, rejects []record.Reject) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		stored := Reject{JobID: jobID}
		cs := stored.columns()[1:]
		statement, err := tx.PrepareContext(ctx, "INSERT"+cs.into("rejects"))
		if err != nil {
			return err
		}
		defer statement.Close()
		for _, stored.Reject = range rejects {
			if _, err := statement.ExecContext(ctx, cs.fields()...); err != nil {
				return err
			}
		}
		return nil
	})
}

// Rejects returns up to count of a job's rejects after the one with a given id.
func (c *Catalog) Rejects(ctx context.Context, jobID, after int64, count int) ([]Reject, error) {
	return list[Reject](ctx, c.reads, "rejects WHERE job_id = ? AND id > ? ORDER BY id"+limit(count), jobID, after)
}

func (c *Catalog) ClearRejects(ctx context.Context, jobID int64) error {
	return c.exec(ctx, `DELETE FROM rejects WHERE job_id = ?`, jobID)
}
