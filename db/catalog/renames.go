package catalog

import (
	"context"
	"database/sql"
	"fmt"
)

// placed lists the tables whose rows name a database and a table in it.
var placed = []string{"sources", "source_tables", "jobs", "bulk_imports", "checks", "erased_identifiers"}

// FollowTable has all that names a table take its new name.
func (c *Catalog) FollowTable(ctx context.Context, database, from, to string) error {
	changes := changesTo(placed, "table_name = ?1 WHERE database = ?2 AND table_name = ?3")
	changes = append(changes, changesTo([]string{"saved_queries", "jobs"},
		"spec = json_set(spec, '$.into.table', ?1) WHERE spec ->> '$.into.database' = ?2 AND spec ->> '$.into.table' = ?3")...)
	return c.updateAll(ctx, append(changes, followReferences), to, database, from)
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
	named, err := texts(ctx, c.reads, `SELECT t.name AS value FROM sqlite_schema t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name != 'restrictions' AND c.name = 'database'`)
	if err != nil {
		return err
	}
	return c.updateAll(ctx, append(changesTo(named, "database = ?1 WHERE database = ?2"), namedInJSON...), to, from)
}

func changesTo(tables []string, set string) (changes []string) {
	for _, table := range tables {
		changes = append(changes, table+" SET "+set)
	}
	return changes
}

func (c *Catalog) updateAll(ctx context.Context, changes []string, args ...any) error {
	return c.transact(ctx, func(tx *sql.Tx) error {
		for _, set := range changes {
			if _, err := tx.ExecContext(ctx, "UPDATE OR REPLACE "+set, args...); err != nil {
				return err
			}
		}
		return nil
	})
}
