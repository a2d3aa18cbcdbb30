package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"sluice/db/fault"
)

// Feed is the jobs that were aimed at one of a table's names, and others that filled it.
type Feed struct {
	// Names are written database.table.
	Names  []string
	Others []int64
}

const (
	aimedAtFeed = "database || '.' || table_name IN (SELECT value FROM json_each(?1))"
	feedJobs    = "(SELECT id FROM jobs WHERE " + aimedAtFeed + " UNION SELECT value FROM json_each(?2))"
)

func (f Feed) args(more ...any) []any {
	return slices.Concat([]any{document{f.Names}, document{f.Others}}, more)
}

// FeedRejects returns up to count of the rejects of a feed's jobs, after the one with a given id.
func (c *Catalog) FeedRejects(ctx context.Context, feed Feed, after int64, count int) ([]Reject, error) {
	return list[Reject](ctx, c.reads, "rejects WHERE +job_id IN "+feedJobs+" AND id > ?3 ORDER BY id"+limit(count), feed.args(after)...)
}

func (c *Catalog) DeleteRejects(ctx context.Context, ids []int64) error {
	return c.exec(ctx, "DELETE FROM rejects WHERE id IN (SELECT value FROM json_each(?))", document{ids})
}

// FeedUploads returns the uploads that a feed's jobs read, as far as they are still there.
func (c *Catalog) FeedUploads(ctx context.Context, feed Feed) ([]Upload, error) {
	return list[Upload](ctx, c.reads,
		"uploads WHERE EXISTS (SELECT 1 FROM jobs WHERE jobs.id IN "+feedJobs+" AND instr(spec, uploads.id)) ORDER BY created_at", feed.args()...)
}

// FeedImports names the bulk import sessions that hold parts for a feed's table.
func (c *Catalog) FeedImports(ctx context.Context, feed Feed) ([]string, error) {
	return texts(ctx, c.reads, `SELECT name AS value FROM bulk_imports
		WHERE (`+aimedAtFeed+` OR commit_job_id IN (SELECT value FROM json_each(?2)))
		AND id IN (SELECT import_id FROM bulk_parts)`, feed.args()...)
}

// Edit returns a text without what is to be erased.
type Edit func(text string) string

// RedactFeed edits the logs and errors of a feed's jobs.
func (c *Catalog) RedactFeed(ctx context.Context, feed Feed, edit Edit) error {
	return cmp.Or(
		c.redact(ctx, "job_logs", "text", edit, "job_id IN "+feedJobs, feed.args()...),
		c.redact(ctx, "jobs", "problems", edit.ofProblems, "id IN "+feedJobs, feed.args()...),
		c.redact(ctx, "jobs", "error", edit, "id IN "+feedJobs, feed.args()...))
}

// RedactQueries edits the ended queries that are of a database or name it: their
// SQL, also where the audit log quotes it, their titles and their errors.
func (c *Catalog) RedactQueries(ctx context.Context, database string, edit Edit) error {
	const queries = "kind = 'query' AND ended_at IS NOT NULL AND (database = ?1 OR instr(lower(spec), ?1))"
	return cmp.Or(
		c.redact(ctx, "audit", "fields", edit.ofAuditFields, "instr(lower(target || fields), ?)", database),
		c.redact(ctx, "jobs", "title", edit, queries, database),
		c.redact(ctx, "jobs", "error", edit, queries, database),
		c.redact(ctx, "jobs", "problems", edit.ofProblems, queries, database),
		c.redact(ctx, "jobs", "spec", edit.ofSpec, queries, database))
}

// AuditSQLSetting is the field of an audit entry that holds a query's SQL.
const AuditSQLSetting = "query"

// ofAuditFields edits only the SQL. The other fields hold names and ids, which are the log's own.
func (edit Edit) ofAuditFields(stored string) string {
	var fields []AuditField
	if json.Unmarshal([]byte(stored), &fields) != nil {
		return stored
	}
	for i, field := range fields {
		if field.Setting == AuditSQLSetting {
			fields[i].To = edit(field.To)
		}
	}
	edited, _ := json.Marshal(fields) // What was decoded always encodes.
	return string(edited)
}

func (edit Edit) ofProblems(stored string) string {
	var problems []fault.Note
	if json.Unmarshal([]byte(stored), &problems) != nil {
		return stored
	}
	for i := range problems {
		problems[i].Text = edit(problems[i].Text)
	}
	edited, _ := json.Marshal(problems) // What was decoded always encodes.
	return string(edited)
}

func (edit Edit) ofSpec(spec string) string {
	var members map[string]json.RawMessage
	var sql string
	if json.Unmarshal([]byte(spec), &members) != nil || json.Unmarshal(members["sql"], &sql) != nil || edit(sql) == sql {
		return spec
	}
	members["sql"], _ = json.Marshal(edit(sql)) // a string always encodes, and so does what was decoded
	edited, _ := json.Marshal(members)
	return string(edited)
}

// redact edits a column in the rows that meet a condition.
func (c *Catalog) redact(ctx context.Context, table, name string, edit Edit, condition string, args ...any) error {
	rows, err := c.reads.QueryContext(ctx, "SELECT id, "+name+" FROM "+table+" WHERE "+condition, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return c.transact(ctx, func(tx *sql.Tx) (err error) {
		for err == nil && rows.Next() {
			var id int64
			var text string
			err = rows.Scan(&id, &text)
			if edit(text) != text {
				err = update(ctx, tx, table, columns{{name, edit(text)}}, id)
			}
		}
		return cmp.Or(err, rows.Err())
	})
}

// Scrub rewrites the file and empties the log, so that neither holds what was deleted.
func (c *Catalog) Scrub(ctx context.Context) error {
	if err := c.exec(ctx, "VACUUM"); err != nil {
		return err
	}
	var busy bool
	if err := c.writes.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int)); err != nil || !busy {
		return err
	}
	return fault.New(fault.Temporary, "Another program is reading the catalog, whose log may still hold erased rows. Close it and erase again")
}
