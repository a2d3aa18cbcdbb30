package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
)

// tableMove is a table on its way to another database. Two files cannot commit together,
// so it is written down first, and the next start finishes what a crash has cut short.
type tableMove struct {
	// ID is the load id of the table's arrival.
	ID      string `json:"id"`
	From    string `json:"from"`
	To      string `json:"to"`
	Table   string `json:"table"`
	TableID int64  `json:"table_id"`
	Version int64  `json:"version"`
}

const moveExtension = ".move"

func (s *Storage) movePath(move tableMove) string { return filepath.Join(s.dir, move.ID+moveExtension) }

// MoveTable takes a table to another writer's database, with its settings,
// cursors and files, but nothing to undo.
func (w *Writer) MoveTable(ctx context.Context, table string, to *Writer) error {
	move, err := w.beginMove(ctx, table, to)
	defer os.Remove(w.database.storage.movePath(move))
	if err != nil {
		return err
	}
	if err := w.finishMove(context.WithoutCancel(ctx), move); err != nil {
		return fault.New(fault.Conflict, "Table '%s' was copied to '%s', but is also still in '%s': %w", table, move.To, move.From, err)
	}
	return nil
}

// beginMove writes a move down, and commits the table's copy.
func (w *Writer) beginMove(ctx context.Context, table string, to *Writer) (tableMove, error) {
	move := tableMove{ID: rand.Text(), From: w.database.name, To: to.database.name, Table: table}
	if err := cmp.Or(w.database.needsFile("Moving a table"), to.database.needsFile("Moving a table")); err != nil {
		return move, err
	}
	moving, err := w.database.describe(ctx, table)
	if err != nil {
		return move, err
	}
	if moving.Definition != nil {
		return move, fault.New(fault.Conflict, "'%s.%s' is made by a query that finds its tables in this database. Define it anew in the other one", w.database.name, table)
	}
	// The ledger stays behind, so the table takes along the names that an erasure must search.
	places, err := inspect(ctx, w.database, table, func(tx *transaction, t description) []Place {
		return tx.places(w.database, t.id, table)
	})
	if err != nil {
		return move, err
	}
	move.TableID, move.Version = moving.id, moving.Version
	note, _ := json.Marshal(move) // plain values
	if err := datadir.WriteFile(w.database.storage.movePath(move), note); err != nil {
		return move, err
	}
	_, err = to.apply(ctx, Moved, table, func(c *change) {
		c.entry.LoadID, c.entry.Facts = move.ID, Facts{From: move.From, Earlier: places[1:]}
		c.copyFrom(w.database, moving)
	})
	return move, err
}

// finishMove keeps nothing for undo, since such a copy would be out of an erasure's reach.
func (w *Writer) finishMove(ctx context.Context, move tableMove) error {
	return w.alter(ctx, Moved, move.Table, func(c *change) {
		c.finalizeThrough(c.table.id, c.entry.ID)
		c.exec("DELETE FROM _sluice_seen WHERE table_id = ?1; DELETE FROM _sluice_files WHERE table_id = ?1", c.table.id)
		c.drop()
		c.entry.Facts.To = move.To
	})
}

// RecoverMoves finishes the moves of tables that a crash cut short.
func (s *Storage) RecoverMoves(ctx context.Context) error {
	files, err := os.ReadDir(s.dir)
	for _, file := range files {
		if filepath.Ext(file.Name()) == moveExtension {
			err = errors.Join(err, s.recoverMove(ctx, filepath.Join(s.dir, file.Name())))
		}
	}
	return err
}

func (s *Storage) recoverMove(ctx context.Context, path string) error {
	note, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var move tableMove
	if err := json.Unmarshal(note, &move); err != nil {
		return err
	}
	_, arrived, err := s.Committed(ctx, move.To, move.ID)
	if arrived {
		err = s.removeOriginal(ctx, move)
	}
	if err != nil && fault.KindOf(err) != fault.NotFound {
		return err
	}
	return os.Remove(path)
}

// removeOriginal spares a table that is no longer what was copied.
func (s *Storage) removeOriginal(ctx context.Context, move tableMove) error {
	from, err := s.Database(ctx, move.From)
	if err != nil {
		return err
	}
	writer, err := from.Writer(ctx)
	if err != nil {
		return err
	}
	defer writer.Release()
	table, err := from.Table(ctx, move.Table)
	if err != nil || table.ID != move.TableID || table.Version != move.Version {
		return err
	}
	return writer.finishMove(ctx, move)
}

func (c *change) copyFrom(origin *Database, t description) {
	c.register(t.Timezone)
	c.table.Columns, c.table.Settings, c.table.LastImport = t.Columns, t.Settings, t.LastImport
	c.table.Filled = t.Filled
	c.build()
	c.publish()
	c.attach(origin.path, "origin")
	c.table.Rows = c.exec(fmt.Sprintf("INSERT OR FAIL INTO main.%s (%s) SELECT %[2]s FROM origin.%[1]s ORDER BY _rowid_",
		sqlite.Quote(t.name), sqlite.Quote(record.ColumnNames(t.Columns)...)))
	c.table.LastRow = c.table.Rows
	for _, index := range c.indexes("origin", t.name) {
		if index.Removable {
			c.addIndex(index.Column)
		}
	}
	c.exec(`INSERT INTO main._sluice_files SELECT ?, ?, name, size, hash, version, set_aside FROM origin._sluice_files
		WHERE table_id = ? AND entry_id >= ? ORDER BY rowid`, c.table.id, c.entry.ID, t.id, t.Emptied)
	c.copyCursors(t)
}

// copyCursors gives each source one entry, which stands for all of its loads in the ledger that stays behind.
func (c *change) copyCursors(t description) {
	fields := func(e *Entry) []any {
		return []any{&e.Source, sqlite.JSON{Value: &e.Cursor}, (*string)(&e.Mode), sqlite.JSON{Value: &e.Facts}}
	}
	for _, e := range collect(&c.transaction, fields, `
		SELECT source, cursor, mode, detail, max(id) FROM origin._sluice_ledger
		WHERE table_id = ? AND source != '' AND (cursor IS NOT NULL OR change = ?) AND NOT undone GROUP BY source`, t.id, string(Moved)) {
		c.then(Moved, t.name)
		c.entry.Source, c.entry.Cursor, c.entry.Mode = e.Source, e.Cursor, e.Mode
		read := e.Facts.Read
		c.entry.Facts.Read = Provenance{Records: read.Records, Follows: read.Follows, MergedOn: read.MergedOn, Since: read.Since, Unremembered: true}
		c.exec(`INSERT INTO main._sluice_seen SELECT ?3, source, ?4, newest, identities `+stillSeen("origin"), t.id, e.Source, c.table.id, c.entry.ID)
	}
}
