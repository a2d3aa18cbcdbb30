package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// AuditKind sorts what people do.
type AuditKind string

const (
	AuditLogin  AuditKind = "login"
	AuditChange AuditKind = "change"
	AuditRun    AuditKind = "run"
	AuditUndo   AuditKind = "undo"
	AuditQuery  AuditKind = "query"
	AuditExport AuditKind = "export"
)

// AuditKinds lists every kind.
var AuditKinds = []AuditKind{AuditLogin, AuditChange, AuditRun, AuditUndo, AuditQuery, AuditExport}

// AuditOutcome says what came of a request.
type AuditOutcome string

const (
	AuditDone AuditOutcome = "done"
	// AuditRefused is for a request that Sluice declined, and AuditFailed for one that it could not carry out.
	AuditRefused AuditOutcome = "refused"
	AuditFailed  AuditOutcome = "failed"
)

// AuditField is a setting and the value that it was given. From is the value before, where that is known.
type AuditField struct {
	Setting string `json:"setting"`
	From    string `json:"from,omitempty"`
	To      string `json:"to"`
}

// AuditEntry is one thing that someone did or tried. It holds names, not ids,
// so that it outlives what it tells of.
type AuditEntry struct {
	ID int64     `json:"id"`
	At time.Time `json:"at"`
	// Who is an email, and Client the address that the request came from.
	Who     string       `json:"who"`
	Via     string       `json:"via"`
	Client  string       `json:"client"`
	Kind    AuditKind    `json:"kind"`
	Action  string       `json:"action"`
	Target  string       `json:"target"`
	Fields  []AuditField `json:"fields,omitempty"`
	Outcome AuditOutcome `json:"outcome"`
}

func (e *AuditEntry) columns() columns {
	return columns{
		{"id", &e.ID}, {"at", instant{&e.At}}, {"who", &e.Who}, {"via", &e.Via}, {"client", &e.Client},
		{"kind", &e.Kind}, {"action", &e.Action}, {"target", &e.Target}, {"fields", document{&e.Fields}}, {"outcome", &e.Outcome},
	}
}

func (c *Catalog) AddAuditEntry(ctx context.Context, entry AuditEntry) error {
	_, err := insert(ctx, c.writes, "audit", entry.columns()[1:])
	return err
}

// auditScheduled records the start of a scheduled run, which no request asked for.
func auditScheduled(ctx context.Context, tx *sql.Tx, job *Job) error {
	entry := AuditEntry{
		At: job.CreatedAt, Via: "schedule", Kind: AuditRun, Action: "start the scheduled " + string(job.Kind),
		Target: job.Title, Fields: []AuditField{{Setting: "job", To: fmt.Sprint(job.ID)}}, Outcome: AuditDone,
	}
	err := tx.QueryRowContext(ctx, "SELECT email FROM users WHERE id = ?", job.Owner.UserID).Scan(&entry.Who)
	if err == nil {
		_, err = insert(ctx, tx, "audit", entry.columns()[1:])
	}
	return err
}

// AuditFilter selects entries, newest first.
type AuditFilter struct {
	// Words must each be somewhere in the entry, whose time reads as 2026-09-21 14:13:20.
	Words []string
	Kind  AuditKind
	// Before pages by id.
	Before int64
	Limit  int
}

func (c *Catalog) AuditEntries(ctx context.Context, f AuditFilter) ([]AuditEntry, error) {
	where := &filter{}
	where.addIf(len(f.Words) > 0, `NOT EXISTS (SELECT 1 FROM json_each(?) word WHERE NOT instr(
		lower(concat_ws(' ', datetime(at / 1000, 'unixepoch'), who, via, client, action, target, outcome,
			(SELECT group_concat(concat_ws(' ', replace(f.value ->> 'setting', '_', ' '), f.value ->> 'from', f.value ->> 'to'), ' ') FROM json_each(fields) f))), lower(word.value)))`, document{f.Words})
	where.addIf(f.Kind != "", "kind = ?", f.Kind)
	where.addIf(f.Before != 0, "id < ?", f.Before)
	return list[AuditEntry](ctx, c.reads, "audit"+where.String()+" ORDER BY id DESC"+limit(f.Limit), where.args...)
}
