package storage

import (
	"cmp"
	"context"
	"math"

	"sluice/db/fault"
	"sluice/db/sqlite"
)

const entryColumns = `id, table_id, change, at, load_id, job_id, source, mode, detail, counts,
	updated, rows_before, rows_after, added, widened, cursor, kept_bytes`

// idleUndo is all the undo data of an idle load, and isIdle the condition that an entry is one.
const (
	idleUndo = `{"idle":true}`
	isIdle   = "undo IS '" + idleUndo + "'"
)

func entries(conn *sqlite.Conn, condition string, args ...any) ([]Entry, error) {
	return sqlite.Collect(conn, func(e *Entry) []any {
		return []any{
			&e.ID, &e.TableID, (*string)(&e.Change), &e.At, &e.LoadID, &e.JobID, &e.Source, (*string)(&e.Mode), sqlite.JSON{Value: &e.Facts},
			sqlite.JSON{Value: &e.Counts}, &e.Counts.Changed, &e.RowsBefore, &e.RowsAfter,
			sqlite.JSON{Value: &e.Added}, sqlite.JSON{Value: &e.Widened}, sqlite.JSON{Value: &e.Cursor},
			&e.KeptBytes, (*string)(&e.State),
		}
	}, "SELECT "+entryColumns+`, CASE WHEN undone THEN 'undone' WHEN undo IS NULL THEN 'final' WHEN `+isIdle+` THEN 'idle' ELSE 'undoable' END
		FROM _sluice_ledger WHERE `+condition, args...)
}

func (t *transaction) entries(condition string, args ...any) (found []Entry) {
	if t.err == nil {
		found, t.err = entries(t.conn, condition, args...)
	}
	return found
}

func (c *change) appendEntry() {
	e := c.entry
	var cursor, undo any
	if e.Cursor != nil || e.Change == CursorSet {
		cursor = sqlite.JSON{Value: e.Cursor}
	}
	switch e.State {
	case Undoable:
		undo = sqlite.JSON{Value: c.undo}
	case Idle:
		undo = idleUndo
	}
	c.exec("INSERT INTO _sluice_ledger ("+entryColumns+`, remember_from, kept, undo)
		VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?)`,
		e.ID, e.TableID, string(e.Change), e.At, e.LoadID, e.JobID, e.Source, string(e.Mode), sqlite.JSON{Value: e.Facts},
		sqlite.JSON{Value: e.Counts}, e.Counts.Changed, e.RowsBefore, e.RowsAfter,
		sqlite.JSON{Value: e.Added}, sqlite.JSON{Value: e.Widened}, cursor, e.KeptBytes,
		int64(c.rememberFrom), string(c.kept), undo)
}

// Committed returns the entry of a load, if it has one.
func (d *Database) Committed(ctx context.Context, loadID string) (Entry, bool, error) {
	found, err := read(ctx, d, func(conn *sqlite.Conn) ([]Entry, error) { return entries(conn, "load_id = ?", loadID) })
	if err != nil || len(found) == 0 {
		return Entry{}, false, err
	}
	return found[0], true, nil
}

// Committed asks a database's ledger, which is the truth, whether a load took effect. In a missing database none has.
func (s *Storage) Committed(ctx context.Context, database, loadID string) (entry Entry, done bool, err error) {
	d, err := s.Database(ctx, database)
	if err == nil {
		entry, done, err = d.Committed(ctx, loadID)
	}
	if fault.KindOf(err) == fault.NotFound {
		err = nil
	}
	return entry, done, err
}

// History is some of a table's ledger, newest first.
type History struct {
	Entries []Entry
	// Newest is the id of the entry that undo takes next, or 0.
	Newest int64
	// KeptBytes estimates the space taken by all the table's undo data.
	KeptBytes int64
}

// Ledger returns up to limit of a table's changes, from before an entry unless that is 0.
func (d *Database) Ledger(ctx context.Context, table string, before int64, limit int) (History, error) {
	return inspect(ctx, d, table, func(tx *transaction, t description) History {
		return History{
			Entries:   tx.entries("table_id = ? AND id < ? ORDER BY id DESC LIMIT ?", t.id, cmp.Or(before, math.MaxInt64), limit),
			Newest:    tx.number("SELECT id FROM _sluice_ledger WHERE table_id = ? AND undo IS NOT NULL AND NOT "+isIdle+" ORDER BY id DESC LIMIT 1", t.id),
			KeptBytes: tx.number("SELECT sum(kept_bytes) FROM _sluice_ledger WHERE table_id = ? AND kept IS NOT NULL", t.id),
		}
	})
}

// Position returns a source's cursor. A table that is deleted takes it along.
func (d *Database) Position(ctx context.Context, table, source string) (Position, error) {
	return readTable(ctx, d, table, func(conn *sqlite.Conn, t description) (Position, error) {
		return position(conn, t.id, source)
	})
}

func position(conn *sqlite.Conn, tableID int64, source string) (Position, error) {
	found, err := entries(conn, "table_id = ? AND source = ? AND cursor IS NOT NULL AND NOT undone ORDER BY id DESC LIMIT 1", tableID, source)
	if err != nil || len(found) == 0 {
		return Position{}, err
	}
	e := found[0]
	read := e.Facts.Read
	return Position{Cursor: e.Cursor, Version: e.ID, Mode: e.Mode, At: e.At, Follows: read.Follows, MergedOn: read.MergedOn, Since: read.Since}, nil
}

// Files returns the files that a table holds or has set aside, oldest first.
func (d *Database) Files(ctx context.Context, table string) ([]LoadedFile, error) {
	return readTable(ctx, d, table, func(conn *sqlite.Conn, t description) ([]LoadedFile, error) {
		return sqlite.Collect(conn, func(f *LoadedFile) []any {
			return []any{&f.Name, &f.Size, f.Hash[:], &f.Version, &f.SetAside, &f.JobID, &f.At}
		}, `
			SELECT f.name, f.size, f.hash, f.version, f.set_aside, e.job_id, e.at
			FROM _sluice_files f JOIN _sluice_ledger e ON e.id = f.entry_id
			WHERE f.table_id = ? AND f.entry_id >= ? ORDER BY f.entry_id, f.rowid`, t.id, t.Emptied)
	})
}
