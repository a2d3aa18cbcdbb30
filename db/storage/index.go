package storage

import (
	"context"
	"fmt"
	"slices"

	"sluice/db/fault"
	"sluice/db/sqlite"
)

// addedIndex starts the name of an index that a person asked for. No table can
// have such a name.
const addedIndex = "index-"

// Index speeds up sorting and filtering by a column.
type Index struct {
	Column string
	// Removable is set for an index that AddIndex made.
	Removable bool
}

// Indexes returns one Index for each column that has any.
func (d *Database) Indexes(ctx context.Context, table string) ([]Index, error) {
	return inspect(ctx, d, table, func(tx *transaction, _ description) []Index { return tx.indexes("main", table) })
}

func (t *transaction) indexes(database, table string) []Index {
	return collect(t, func(i *Index) []any { return []any{&i.Column, sqlite.JSON{Value: &i.Removable}} }, `
		SELECT lower(c.name), iif(max(i.name GLOB ?3), 'true', 'false')
		FROM pragma_index_list(?1, ?2) i, pragma_index_info(i.name, ?2) c
		WHERE c.seqno = 0 AND c.name IS NOT NULL AND NOT i.partial GROUP BY c.name`, table, database, addedIndex+"*")
}

// AddIndex indexes a column. The index outlasts loads that replace the table.
func (w *Writer) AddIndex(ctx context.Context, table, column string) error {
	if err := w.database.needsFile("Adding an index"); err != nil {
		return err
	}
	return w.alter(ctx, Indexed, table, func(c *change) {
		_, err := c.table.findColumn(column)
		c.fail(err)
		if slices.ContainsFunc(c.indexes("main", table), func(i Index) bool { return i.Column == column }) {
			c.fail(fault.New(fault.Conflict, "Column %s already has an index", column))
		}
		c.entry.Facts.To = column
		c.addIndex(column)
	})
}

func (c *change) addIndex(column string) {
	name := fmt.Sprintf("%s%d-%s", addedIndex, c.entry.ID, column)
	c.exec(fmt.Sprintf("CREATE INDEX main.%s ON %s (%s)", sqlite.Quote(name), sqlite.Quote(c.target), sqlite.Quote(column)))
}

// RemoveIndex takes back AddIndex.
func (w *Writer) RemoveIndex(ctx context.Context, table, column string) error {
	return w.alter(ctx, Indexed, table, func(c *change) {
		c.entry.Facts.From = column
		if c.dropIndexes(column, addedIndex+"*") == 0 {
			c.fail(fault.New(fault.Invalid, "Column %s has no index that can be removed", column))
		}
	})
}

// dropIndexes drops those on a column whose names match a pattern, and counts them.
func (c *change) dropIndexes(column, pattern string) int {
	names := c.texts(`SELECT DISTINCT i.name FROM pragma_index_list(?, 'main') i, pragma_index_info(i.name, 'main') c
		WHERE lower(c.name) = ? AND i.name GLOB ?`, c.target, column, pattern)
	for _, name := range names {
		c.exec("DROP INDEX main." + sqlite.Quote(name))
	}
	return len(names)
}
