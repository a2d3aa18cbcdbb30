package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/value"
)

// Subject picks the rows to erase: those in which a column equals a value.
type Subject struct{ Table, Column, Value string }

// Erasure counts a subject's rows.
type Erasure struct {
	Rows int64
	// KeptRows are those in undo data, also of deleted tables of the same name.
	KeptRows int64
	// EndsUndo is set if undo data without the column holds the value. It is
	// dropped whole, and the changes up to it become final.
	EndsUndo bool
	// Jobs are all those that loaded the table, under any name.
	Jobs []int64
	// Places has where the table is, and then where it or a deleted table of its name was before a rename or move.
	Places []Place
}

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

// FindErasure says what Erase would remove.
func (d *Database) FindErasure(ctx context.Context, subject Subject) (Erasure, error) {
	if err := d.needsFile("Erasing rows"); err != nil {
		return Erasure{}, err
	}
	return readTable(ctx, d, subject.Table, func(conn *sqlite.Conn, t description) (Erasure, error) {
		tx := &transaction{conn: conn}
		found := tx.search(d, t, subject)
		return found.Erasure, tx.err
	})
}

// Erase removes a subject's rows from a table and its undo data, and then
// rewrites the file and empties the log, so that no free page holds them.
func (w *Writer) Erase(ctx context.Context, subject Subject) (erased Erasure, err error) {
	if err := w.database.needsFile("Erasing rows"); err != nil {
		return Erasure{}, err
	}
	_, err = w.apply(ctx, Erased, subject.Table, func(c *change) {
		found := c.search(w.database, c.table, subject)
		erased = found.Erasure
		c.entry.Facts.Columns = []string{subject.Column}
		c.erase(found)
	})
	if err != nil {
		return Erasure{}, err
	}
	if err := w.database.scrub(ctx); err != nil {
		return erased, fault.New(fault.Temporary, "The rows are removed, but the file may still hold their bytes; erase again to finish. %w", err)
	}
	return erased, nil
}

// holder is an SQLite table with some of a table's rows, as they are or were.
type holder struct {
	tableID, entryID int64
	kept             keptKind
	undo             undo
	// from is the part of a query that names the subject's rows, if it has the column.
	from string
}

type finding struct {
	Erasure
	holders, dropped []holder
	args             value.Args
}

func (t *transaction) search(d *Database, live description, subject Subject) (f finding) {
	kept := collect(t, func(h *holder) []any {
		return []any{&h.tableID, &h.entryID, (*string)(&h.kept), sqlite.JSON{Value: &h.undo}}
	}, `SELECT table_id, id, kept, undo FROM _sluice_ledger WHERE undo IS NOT NULL AND (kept IS NOT NULL OR change = ?3)
		AND (table_id = ?1 OR table_id IN (SELECT table_id FROM _sluice_ledger WHERE kept IS NOT NULL AND change = ?4 AND detail ->> 'from' = ?2))
		ORDER BY table_id, id DESC`, live.id, live.name, string(Altered), string(Deleted))
	if !live.exists() && len(kept) == 0 {
		t.fail(d.noTable(live.name))
	}
	if subject.Value == "" {
		t.fail(fault.Field("value", "must not be empty"))
	}
	f.Jobs = t.numbers("SELECT DISTINCT job_id FROM _sluice_ledger WHERE table_id = ? AND job_id != 0", live.id)
	f.Places = t.places(d, live.id, subject.Table)
	for i, h := range kept {
		if h.tableID != live.id && (i == 0 || h.tableID != kept[i-1].tableID) {
			f.Places = append(f.Places, t.places(d, h.tableID, subject.Table)[1:]...)
		}
	}
	column := record.Column{Type: record.String}
	i, missing := live.findColumn(subject.Column)
	if missing == nil {
		column = live.Columns[i]
	}
	typed, err := value.Operand(column, subject.Value, live.Timezone)
	t.fail(err)
	operand, text := f.args.Add(typed), f.args.AddText(subject.Value)
	// An earlier version of the column may have had another type.
	from := func(table string, columns ...string) string {
		var cases strings.Builder
		for _, name := range columns {
			fmt.Fprintf(&cases, "WHEN %s = %s OR CAST(%[1]s AS TEXT) = %[3]s THEN true ", sqlite.Quote(name), operand, text)
		}
		return fmt.Sprintf(" FROM main.%s WHERE CASE %sEND", sqlite.Quote(table), &cases)
	}
	if missing == nil {
		f.holders = []holder{{tableID: live.id, from: from(live.name, subject.Column)}}
		f.Rows = t.number("SELECT count(*)"+f.holders[0].from, f.args...)
	}

	name, lost := "", false
	for i, h := range kept {
		if i == 0 || h.tableID != kept[i-1].tableID {
			name, lost = subject.Column, missing != nil
		}
		if h.undo.RenamedTo == name {
			name = h.undo.RenamedFrom
		}
		if h.kept == "" || t.err != nil {
			continue
		}
		if columns := t.keptColumns(h.entryID); slices.Contains(columns, name) {
			h.from = from(keptName(h.entryID), name)
			f.KeptRows += t.number("SELECT count(*)"+h.from, f.args...)
		} else if lost = lost || h.kept == keptTable; lost && t.number("SELECT 1"+from(keptName(h.entryID), columns...)+" LIMIT 1", f.args...) != 0 {
			f.dropped, f.EndsUndo = append(f.dropped, h), true
		}
		f.holders = append(f.holders, h)
	}
	if !slices.ContainsFunc(f.holders, func(h holder) bool { return h.from != "" }) {
		t.fail(missing)
	}
	return f
}

func (c *change) erase(f finding) {
	// A merge keeps only the columns that it overwrote, so its rows are known by id.
	c.attach("", "erasure")
	const ids = "erasure._sluice_erased"
	c.exec("CREATE TABLE " + ids + " (table_id, id)")
	for _, h := range f.holders {
		if h.from != "" {
			c.exec(fmt.Sprintf("INSERT INTO %s SELECT %d, _rowid_%s; DELETE%[3]s", ids, h.tableID, h.from), f.args...)
		}
	}
	for _, h := range f.holders {
		if h.kept == keptRows {
			c.exec(fmt.Sprintf("DELETE FROM %s WHERE _rowid_ IN (SELECT id FROM %s WHERE table_id = ?)", keptName(h.entryID), ids), h.tableID)
		}
	}
	for _, h := range f.dropped {
		c.finalizeThrough(h.tableID, h.entryID)
	}
	c.table.Rows -= f.Rows
	if !c.table.exists() {
		c.table.name = ""
	}
	c.usedBefore = c.usedSpace() - int64(float64(c.before.Bytes)*float64(c.table.Rows)/float64(max(c.before.Rows, 1)))
}

// scrub needs VACUUM, since pages keep stale copies of rows from long before they were deleted.
func (d *Database) scrub(ctx context.Context) error {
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
	for deadline := time.Now().Add(d.storage.lockWait); !d.checkpoint(); {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fault.New(fault.Temporary, "A query, an export or another program is still reading database '%s'", d.name)
		}
	}
	return nil
}
