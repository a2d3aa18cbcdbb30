package storage

import (
	"context"

	"sluice/db/record"
	"sluice/db/sql/syntax"
	"sluice/db/storage/naming"
	"sluice/db/storage/sandbox"
)

// DeleteRows carries out the DELETE that a query has as its Parsed statement, and keeps
// the rows for undo. The condition runs confined, as any query, while the writer is held.
// If any row goes, approve can still stop it with an error.
func (w *Writer) DeleteRows(ctx context.Context, by Author, q sandbox.Query, approve func(*Uncommitted) error) (Entry, error) {
	if err := w.database.needsFile("Deleting rows with SQL"); err != nil {
		return Entry{}, err
	}
	statement := *q.Parsed
	deletion := statement.Body.(*syntax.Delete)
	statement.Body = deletion.Select(naming.RowID)
	q.Parsed = &statement
	c, err := w.begin(ctx, RowsDeleted, deletion.Name.Table)
	if err != nil {
		return Entry{}, err
	}
	defer c.close()
	err = c.run(ctx, func() {
		c.sign(by)
		c.requireTable()
		c.requireOwnRowIDs()
		if c.err == nil {
			c.deleteRows(c.selectRows(q))
		}
		// Its files can then be loaded again without a question.
		if c.table.Rows == 0 && c.entry.Counts.Deleted > 0 {
			c.table.Emptied = c.entry.ID
		}
	})
	if err == nil && c.entry.Counts.Deleted > 0 {
		c.fail(approve(&Uncommitted{c}))
	}
	if err := c.commit(); err != nil {
		return Entry{}, err
	}
	return c.entry, nil
}

// selectRows runs a query of row ids.
func (c *change) selectRows(q sandbox.Query) rowSet {
	selected := rowSet{}
	_, err := c.database.storage.Query(c.ctx, q, func(batch *record.Batch) error {
		for _, cell := range batch.Vectors[0].Cells {
			selected.add(cell.Int())
		}
		return nil
	})
	c.fail(err)
	return selected
}

// deleteRows keeps the rows for undo.
func (c *change) deleteRows(rows rowSet) {
	for ids := range rows.chunks() {
		condition, args := picking(ids)
		picked := c.targetSQL() + " AS t WHERE " + condition
		c.keepRows(picked, args...)
		c.entry.Counts.Deleted += c.exec("DELETE FROM "+picked, args...)
	}
	c.table.Rows -= c.entry.Counts.Deleted
}
