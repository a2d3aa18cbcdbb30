package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sluice/db/person"
	"sluice/db/sqlite"
)

// Place names a table.
type Place struct {
	Database string `json:"database"`
	Table    string `json:"table"`
}

// places follows a table's ledger back through its renames and moves.
func (t *transaction) places(d *Database, tableID int64, name string) []Place {
	places := []Place{{d.name, name}}
	for _, e := range t.entries("table_id = ? AND change IN (?, ?) ORDER BY id DESC", tableID, string(Renamed), string(Moved)) {
		was := places[len(places)-1]
		// A move has further entries for cursors, and one in the database that the table left.
		if e.Facts.From == "" {
			continue
		}
		if e.Change == Moved {
			was.Database = e.Facts.From
		} else {
			was.Table = e.Facts.From
		}
		places = append(places, was)
		places = append(places, e.Facts.Earlier...)
	}
	return places
}

// Erase deletes or blanks the rows of the people on a list, in each table and its undo data.
// Each table is one transaction. Their bytes stay in the file until Scrub.
func (w *Writer) Erase(ctx context.Context, list *person.List) (sightings []Sighting, err error) {
	if err := w.database.needsFile("Erasing rows"); err != nil {
		return nil, err
	}
	tables, err := read(ctx, w.database, func(conn *sqlite.Conn) ([]description, error) {
		tx := &transaction{conn: conn}
		return tx.tablesWithRows(), tx.err
	})
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		found, err := w.eraseIn(ctx, table, list)
		if err != nil {
			return sightings, err
		}
		if found != nil {
			sightings = append(sightings, found.Sighting)
		}
	}
	return sightings, nil
}

// eraseIn leaves no entry in a table that has nothing to erase.
func (w *Writer) eraseIn(ctx context.Context, table description, list *person.List) (found *finding, err error) {
	c, err := w.begin(ctx, Erased, table.name)
	if err != nil {
		return nil, err
	}
	defer c.close()
	err = c.run(ctx, func() {
		found = c.search(w.database, table, list)
		if found != nil && found.Found() {
			c.erase(found)
		}
	})
	if err != nil || found == nil || !found.Found() {
		return found, err
	}
	return found, c.commit()
}

func (c *change) erase(f *finding) {
	for _, h := range f.holders {
		deleted, blanked := c.eraseRows(h)
		if h.kept == "" {
			c.table.Rows -= deleted
			c.entry.Counts.Blanked = blanked
		}
	}
	for _, h := range f.holders {
		if h.doomed {
			c.finalizeThrough(f.tableID, h.entryID)
		}
	}
	c.entry.Facts.Columns = f.Columns
	if !c.table.exists() {
		c.table.name = ""
	}
	c.usedBefore = c.usedSpace() - int64(float64(c.before.Bytes)*float64(c.table.Rows)/float64(max(c.before.Rows, 1)))
}

// eraseRows runs one statement for all the rows that are treated alike.
func (c *change) eraseRows(h *holder) (deleted, blanked int64) {
	deletion := "DELETE FROM " + h.sql()
	statements := map[string][]int64{}
	for id, hit := range h.rows {
		var blanks []string
		for i, column := range h.columns {
			if hit.Blanks(i, h.names[i]) && !isTime(column) {
				blanks = append(blanks, sqlite.Quote(column.Name)+" = NULL")
			}
		}
		switch {
		case hit.Delete:
			statements[deletion] = append(statements[deletion], id)
		case len(blanks) > 0:
			update := fmt.Sprintf("UPDATE %s SET %s", h.sql(), strings.Join(blanks, ", "))
			statements[update] = append(statements[update], id)
		}
	}
	for statement, ids := range statements {
		slices.Sort(ids)
		rows := c.exec(statement+" WHERE _rowid_"+amongIDs, sqlite.JSON{Value: ids})
		if statement == deletion {
			deleted += rows
		} else {
			blanked += rows
		}
	}
	return deleted, blanked
}

// KeptOut returns how many rows of erased people were left out by the last load that read as many rows as the table has.
func (d *Database) KeptOut(ctx context.Context, table string) (int64, error) {
	return inspect(ctx, d, table, func(tx *transaction, t description) int64 {
		return tx.number(`SELECT counts ->> 'erased' FROM _sluice_ledger
			WHERE table_id = ? AND change = ? AND NOT undone AND counts ->> 'read' >= rows_after ORDER BY id DESC LIMIT 1`, t.id, string(Loaded))
	})
}

// Scrub rewrites the file and empties the log, since pages keep stale copies of rows long after they were deleted.
func (d *Database) Scrub(ctx context.Context) error {
	if err := d.acquire(ctx, d.writing); err != nil {
		return err
	}
	defer d.writing.Release(1)
	defer d.tidySoon()
	stop := d.conn.Watch(ctx)
	// VACUUM takes many times the cache's size in memory.
	err := d.conn.Exec("PRAGMA cache_size = -2000; VACUUM")
	stop()
	if err := errors.Join(err, d.conn.Exec(writerSettings)); err != nil {
		return d.explain(err)
	}
	return d.emptyLog(ctx)
}
