package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sluice/db/fault"
)

// AuditSQLSetting is the field of an audit entry that holds a query's SQL.
const AuditSQLSetting = "query"

// history is the columns of a table that tell of the past, and so may be edited by an erasure.
type history struct {
	table string
	// job is the expression for the job that a row belongs to, or 0, and when the condition for editing it.
	job, when string
	columns   []string
}

var histories = []history{
	{"jobs", "id", "ended_at IS NOT NULL", []string{"title", "spec", "error", "problems", "report", "wait_reason"}},
	{"job_logs", "job_id", "true", []string{"text", "remedies"}},
	{"rejects", "job_id", "true", []string{"file", "column_name", "cause"}},
	{"workflow_tasks", "run_id", "run_id IN (SELECT id FROM jobs WHERE ended_at IS NOT NULL)", []string{"name", "error", "outcome"}},
	{"checks", "0", "true", []string{"problem"}},
	{"audit", "0", "true", []string{"fields"}},
}

// Edit returns a text of a job, or with 0 of none, without what is to be erased.
type Edit func(jobID int64, text string) string

// TextEdit is a change to one stored text.
type TextEdit struct {
	table, column string
	rowID, jobID  int64
	old, new      string
}

// JobsQuoting returns the jobs among whose edited texts is an error, a line of the log or a task's
// outcome. Those may quote a whole row, of which an edit takes only the identifier.
func JobsQuoting(edits []TextEdit) (ids []int64) {
	for _, e := range edits {
		if slices.Contains([]string{"error", "text", "outcome"}, e.column) {
			ids = append(ids, e.jobID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// JobsWithMark returns the jobs that have a mark in one of the texts that JobsQuoting looks at.
func (c *Catalog) JobsWithMark(ctx context.Context, mark string) (ids []int64, err error) {
	err = c.eachText(ctx, `SELECT 0, id, '' FROM jobs WHERE instr(error, ?1) UNION SELECT 0, job_id, '' FROM job_logs WHERE instr(text, ?1)
		UNION SELECT 0, run_id, '' FROM workflow_tasks WHERE instr(error || outcome, ?1)`, func(_, id int64, _ string) { ids = append(ids, id) }, mark)
	return ids, err
}

// FindEdits returns the changes that a function would make to SQL, logs and errors of the past.
func (c *Catalog) FindEdits(ctx context.Context, edit Edit) (edits []TextEdit, err error) {
	for _, h := range histories {
		edit := edit
		if h.table == "audit" {
			edit = edit.ofAuditFields
		}
		for _, name := range h.columns {
			query := fmt.Sprintf("SELECT rowid, %s, %s FROM %s WHERE %s", h.job, name, h.table, h.when)
			err := c.eachText(ctx, query, func(rowID, jobID int64, text string) {
				if edited := edit(jobID, text); edited != text {
					edits = append(edits, TextEdit{h.table, name, rowID, jobID, text, edited})
				}
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return edits, nil
}

// ofAuditFields edits only the SQL. The rest says who did what, which no editor may change.
func (edit Edit) ofAuditFields(jobID int64, stored string) string {
	var fields []AuditField
	if edit(jobID, stored) == stored || json.Unmarshal([]byte(stored), &fields) != nil {
		return stored
	}
	i := slices.IndexFunc(fields, func(field AuditField) bool { return field.Setting == AuditSQLSetting })
	if i < 0 || edit(jobID, fields[i].To) == fields[i].To {
		return stored
	}
	fields[i].To = edit(jobID, fields[i].To)
	edited, _ := json.Marshal(fields) // What was decoded always encodes.
	return string(edited)
}

// ApplyEdits passes over a text that has changed since it was read.
func (c *Catalog) ApplyEdits(ctx context.Context, edits []TextEdit) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		for _, e := range edits {
			statement := fmt.Sprintf("UPDATE %s SET %s = ? WHERE rowid = ? AND %[2]s = ?", e.table, e.column)
			if _, err := tx.ExecContext(ctx, statement, e.new, e.rowID, e.old); err != nil {
				return err
			}
		}
		return nil
	})
}

// eachText runs a query of two numbers and a text.
func (c *Catalog) eachText(ctx context.Context, query string, visit func(rowID, jobID int64, text string), args ...any) error {
	rows, err := c.reads.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var rowID, jobID int64
		var text string
		if err := rows.Scan(&rowID, &jobID, &text); err != nil {
			return err
		}
		visit(rowID, jobID, text)
	}
	return rows.Err()
}

// EachReject visits the record of every reject.
func (c *Catalog) EachReject(ctx context.Context, visit func(id, jobID int64, record string)) error {
	return c.eachText(ctx, "SELECT id, job_id, record FROM rejects", visit)
}

func (c *Catalog) DeleteRejects(ctx context.Context, ids []int64) error {
	return c.exec(ctx, "DELETE FROM rejects WHERE id IN (SELECT value FROM json_each(?))", document{ids})
}

// MarkResultsErased notes in some queries' reports why their results are gone.
func (c *Catalog) MarkResultsErased(ctx context.Context, jobIDs []int64) error {
	return c.exec(ctx, `UPDATE jobs SET report = json_set(report, '$.erased', json('true'))
		WHERE kind = 'query' AND id IN (SELECT value FROM json_each(?))`, document{jobIDs})
}

// JobsThatCopied returns the queries that wrote rows to a table, and the jobs that sent a result out, oldest first.
func (c *Catalog) JobsThatCopied(ctx context.Context) ([]Job, error) {
	return list[Job](ctx, c.reads, `jobs WHERE status = 'success' AND CASE WHEN json_valid(spec)
		THEN coalesce(spec -> 'into', spec -> 'writes', spec -> 'export') IS NOT NULL END ORDER BY id`)
}

// KeptBundle is a project's Bundle, or with a RunID that of one of its runs.
type KeptBundle struct {
	Bundle
	Project string
	RunID   int64
}

func (b *KeptBundle) columns() columns {
	return append(b.Bundle.columns(), columns{{"name", &b.Project}, {"run_id", &b.RunID}}...)
}

// Bundles returns all that have files or variables.
func (c *Catalog) Bundles(ctx context.Context) ([]KeptBundle, error) {
	return list[KeptBundle](ctx, c.reads, `(SELECT files, params, directory, name, 0 AS run_id FROM workflow_projects
		UNION ALL SELECT files, params, directory, '', job_id FROM workflow_runs) WHERE coalesce(files, params) IS NOT NULL`)
}

// Mention is a row of the catalog that an erasure leaves alone.
type Mention struct {
	// Table is the catalog's own, such as saved_queries. Name and Database are the row's, if it has them.
	Table, Name, Database string
}

// Mentions returns the rows with a text that a function picks. It reads every table but the
// histories, so whatever a new feature stores is found without being named here.
func (c *Catalog) Mentions(ctx context.Context, picks func(text string) bool) (found []Mention, err error) {
	all, err := storedColumns(ctx, c.reads)
	if err != nil {
		return nil, err
	}
	for _, column := range all {
		isHistory := slices.ContainsFunc(histories, func(h history) bool {
			return h.table == column.table && slices.Contains(h.columns, column.name)
		})
		if column.declared != "TEXT" || isHistory && column.table != "audit" || column.table == "rejects" {
			continue
		}
		more, err := c.mentionsIn(ctx, all, column, picks)
		if err != nil {
			return nil, err
		}
		found = append(found, more...)
	}
	slices.SortFunc(found, func(a, b Mention) int { return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(found), nil
}

func (c *Catalog) mentionsIn(ctx context.Context, all []storedColumn, column storedColumn, picks func(string) bool) (found []Mention, err error) {
	firstOf := func(names ...string) string {
		for _, name := range names {
			if slices.Contains(all, storedColumn{column.table, name, "TEXT"}) {
				return name
			}
		}
		return "''"
	}
	text := strconv.Quote(column.name)
	if column.table == "audit" && column.name == "fields" {
		text = "(SELECT group_concat(value) FROM json_each(fields) WHERE value ->> 'setting' != '" + AuditSQLSetting + "')"
	}
	selected := strings.Join([]string{firstOf("name", "table_name", "email"), firstOf("database"), "coalesce(" + text + ", '')"}, ", ")
	rows, err := c.reads.QueryContext(ctx, "SELECT "+selected+" FROM "+column.table)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		mention := Mention{Table: column.table}
		if err := rows.Scan(&mention.Name, &mention.Database, &text); err != nil {
			return nil, err
		}
		if picks(text) {
			found = append(found, mention)
		}
	}
	return found, rows.Err()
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
