package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"sluice/db/fault"
)

// placed lists the tables whose rows name a database and a table in it.
var placed = []string{"sources", "jobs", "bulk_imports"}

// FollowTable has all that names a table take its new name.
func (c *Catalog) FollowTable(ctx context.Context, database, from, to string) error {
	return c.updateAll(ctx, changesTo(placed, "table_name = ? WHERE database = ? AND table_name = ?"), to, database, from)
}

// namedInJSON renames a database ?2 to ?1 where queries write to it, and where
// queries and workflows have read it, which decides who sees their results.
var namedInJSON = []string{
	renameMember("saved_queries", "spec", "into.database"), renameMember("jobs", "spec", "into.database"),
	renameMember("workflow_tasks", "outcome", "database"),
	renameElement("jobs", "report", "others"), renameElement("workflow_tasks", "outcome", "read"),
}

func renameMember(table, column, path string) string {
	return fmt.Sprintf("%s SET %s = json_set(%[2]s, '$.%s', ?1) WHERE %[2]s ->> '$.%[3]s' = ?2", table, column, path)
}

func renameElement(table, column, path string) string {
	elements := fmt.Sprintf("json_each(%s, '$.%s')", column, path)
	return fmt.Sprintf("%s SET %s = json_set(%[2]s, '$.%s', json((SELECT json_group_array(iif(value = ?2, ?1, value)) FROM %s))) "+
		"WHERE ?2 IN (SELECT value FROM %[4]s)", table, column, path, elements)
}

// FollowDatabase has all that names a database take its new name. A restriction stays with its name.
func (c *Catalog) FollowDatabase(ctx context.Context, from, to string) error {
	named, err := list[value[string]](ctx, c.reads, `(SELECT t.name AS value FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name != 'restrictions' AND c.name = 'database')`)
	if err != nil {
		return err
	}
	return c.updateAll(ctx, append(changesTo(values(named), "database = ?1 WHERE database = ?2"), namedInJSON...), to, from)
}

func changesTo(tables []string, change string) (changes []string) {
	for _, table := range tables {
		changes = append(changes, table+" SET "+change)
	}
	return changes
}

func (c *Catalog) updateAll(ctx context.Context, changes []string, args ...any) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		for _, change := range changes {
			if _, err := tx.ExecContext(ctx, "UPDATE OR REPLACE "+change, args...); err != nil {
				return err
			}
		}
		return nil
	})
}

// value is a row of one column, named value.
type value[T any] struct{ value T }

func (v *value[T]) columns() columns { return columns{{"value", &v.value}} }

func values[T any](rows []value[T]) []T {
	plain := make([]T, len(rows))
	for i, row := range rows {
		plain[i] = row.value
	}
	return plain
}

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
	names, err := list[value[string]](ctx, c.reads, `(SELECT name AS value FROM bulk_imports
		WHERE (`+aimedAtFeed+` OR commit_job_id IN (SELECT value FROM json_each(?2)))
		AND id IN (SELECT import_id FROM bulk_parts))`, feed.args()...)
	return values(names), err
}

// RedactFeed replaces a text in the logs and errors of a feed's jobs.
func (c *Catalog) RedactFeed(ctx context.Context, feed Feed, text, with string) error {
	if err := c.exec(ctx, "UPDATE job_logs SET text = replace(text, ?3, ?4) WHERE instr(text, ?3) AND job_id IN "+feedJobs, feed.args(text, with)...); err != nil {
		return err
	}
	return c.exec(ctx, "UPDATE jobs SET error = replace(error, ?3, ?4) WHERE instr(error, ?3) AND id IN "+feedJobs, feed.args(text, with)...)
}

// RedactQueries replaces a text in the ended queries that are of a database or name it, and where the audit log quotes them.
func (c *Catalog) RedactQueries(ctx context.Context, database, text, with string) error {
	err := c.exec(ctx, "UPDATE audit SET target = replace(target, ?2, ?3) WHERE instr(target, ?1) AND instr(target, ?2)", database, text, with)
	if err != nil {
		return err
	}
	const inJSON = "substr(?4, 2, length(?4) - 2)"
	return c.exec(ctx, "UPDATE jobs SET title = replace(title, ?2, ?3), spec = replace(spec, "+inJSON+", ?3) "+
		"WHERE kind = 'query' AND (database = ?1 OR instr(lower(spec), ?1)) AND ended_at IS NOT NULL AND instr(spec, "+inJSON+")", database, text, with, document{text})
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
