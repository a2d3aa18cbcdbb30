package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/sqlite"
	"sluice/db/storage/naming"
)

// Reversal says whether an entry can be undone, and in which table.
type Reversal struct {
	Entry
	// Table is its name now, or the last one if it is deleted.
	Table string
	// Until is when the entry becomes final, at the latest.
	Until time.Time
	// Obstacle says why the entry cannot be undone now, if it cannot.
	Obstacle error
	// Later is the newest change, if that has to be undone first.
	Later *Entry
	// RemovesTable is set if the entry made the table.
	RemovesTable bool

	kept keptKind
	undo undo
}

// OfView reports whether the entry is about a view.
func (r Reversal) OfView() bool { return r.Change == Defined || r.undo.Before.Definition.isView() }

// Reversal looks an entry up for undoing.
func (d *Database) Reversal(ctx context.Context, entryID int64) (Reversal, error) {
	return read(ctx, d, func(conn *sqlite.Conn) (Reversal, error) {
		tx := &transaction{conn: conn}
		r := tx.reversal(d, entryID)
		return r, tx.err
	})
}

// DeletedTables returns the deletions that can be undone, newest first.
func (d *Database) DeletedTables(ctx context.Context) ([]Reversal, error) {
	return read(ctx, d, func(conn *sqlite.Conn) (deleted []Reversal, _ error) {
		tx := &transaction{conn: conn}
		for _, id := range tx.numbers("SELECT id FROM _sluice_ledger WHERE undo IS NOT NULL AND change = ? ORDER BY +id DESC", string(Deleted)) {
			if r := tx.reversal(d, id); r.Obstacle == nil {
				deleted = append(deleted, r)
			}
		}
		return deleted, tx.err
	})
}

func (t *transaction) reversal(d *Database, entryID int64) Reversal {
	found := t.entries("id = ?", entryID)
	stored := collect(t, func(r *Reversal) []any { return []any{&r.Table, (*string)(&r.kept), sqlite.JSON{Value: &r.undo}} },
		"SELECT t.name, kept, undo FROM _sluice_ledger e JOIN _sluice_tables t ON t.id = table_id WHERE e.id = ?", entryID)
	if len(stored) == 0 {
		t.fail(fault.New(fault.NotFound, "Database '%s' has no change %d", d.name, entryID))
		return Reversal{}
	}
	period, err := d.storage.UndoPeriod()
	t.fail(err)
	r := stored[0]
	r.Entry, r.Until, r.RemovesTable = found[0], found[0].At.Add(period), found[0].State == Undoable && r.undo.Name == ""
	live, err := findTable(t.conn, r.Table)
	t.fail(err)
	dropped := r.Change != Deleted && !live.exists()
	r.Table = cmp.Or(r.Table, r.undo.Name)
	later := t.entries("table_id = ? AND id > ? AND NOT undone AND NOT "+isIdle+" AND change IN (SELECT value FROM json_each(?)) ORDER BY id DESC LIMIT 1",
		r.TableID, r.ID, sqlite.JSON{Value: reversibleChanges})
	switch {
	case r.State == Undone:
		r.Obstacle = fault.New(fault.Conflict, "This change is already undone")
	case r.State == Idle:
		r.Obstacle = fault.New(fault.Conflict, "This load changed nothing, so there is nothing to undo")
	case !r.Change.reversible():
		r.Obstacle = fault.New(fault.Conflict, "A change of this kind (%s) cannot be undone", r.Change)
	case r.State == Final || r.Until.Before(d.storage.now()):
		r.Obstacle = fault.New(fault.Conflict, "This change can no longer be undone: what it replaced is no longer kept")
	case len(later) > 0:
		r.Later = &later[0]
		r.Obstacle = fault.New(fault.Conflict, "Only a table's newest change can be undone. First undo %s", later[0].reference()).
			WithRemedy(later[0].undoRemedy(d.name, r.Table))
	case dropped:
		r.Obstacle = fault.New(fault.Conflict, "Another program has dropped this table")
	case r.Change != Deleted && t.rearranged(d, live):
		r.Obstacle = fault.New(fault.Conflict, "This change can no longer be undone: another program has rebuilt the table or changed its rows since, "+
			"so the wrong rows might be taken back")
	}
	return r
}

// undoRemedy leads to where an entry of a table is undone.
func (e Entry) undoRemedy(database, table string) fault.Remedy {
	if e.JobID != 0 {
		return fault.Do(fmt.Sprint("Undo job ", e.JobID), fault.UndoJob, fault.Target{Job: e.JobID})
	}
	return fault.Do("See the table's changes", fault.ShowLoads, fault.Target{Database: database, Table: table})
}

// Undo takes back a table's newest change in one transaction: its rows and
// columns, its cursor, and the identities and files that it recorded. A deleted
// table returns under name, or with "" the one it had.
func (w *Writer) Undo(ctx context.Context, entryID int64, name string) (Entry, error) {
	c, err := w.apply(ctx, Reversed, "", func(c *change) {
		r := c.reversal(w.database, entryID)
		c.fail(r.Obstacle)
		if c.err == nil {
			c.reverse(r, cmp.Or(name, r.Table))
		}
	})
	if err != nil {
		return Entry{}, err
	}
	return c.entry, nil
}

func (c *change) reverse(r Reversal, name string) {
	if r.Change == Deleted {
		c.claim(name)
		c.table, c.target = r.undo.Before, name
		c.table.id, c.table.name = r.TableID, name
	} else {
		c.start(Reversed, r.Table)
	}
	c.reversed = r
	columns := r.undo.Before.Columns
	if columns == nil {
		columns = c.recordedColumns(r.TableID)
	}
	switch {
	case r.RemovesTable:
		c.drop()
	case c.concernsView():
	case r.kept == keptTable:
		c.bringBack(r)
	default:
		c.takeBack(r, columns)
	}
	c.table.Columns, c.table.LastImport, c.table.Emptied = columns, r.undo.Before.LastImport, r.undo.Before.Emptied
	if !r.RemovesTable {
		c.table.Definition = r.undo.Before.Definition
	}
	c.entry.Facts.Undone = r.reference()
	const undone = "SELECT id FROM _sluice_ledger WHERE table_id = ?1 AND (id = ?2 OR id > ?2 AND " + isIdle + ")"
	c.exec(`DROP TABLE IF EXISTS `+keptName(r.ID)+`;
		DELETE FROM _sluice_seen WHERE table_id = ?1 AND entry_id IN (`+undone+`);
		DELETE FROM _sluice_files WHERE table_id = ?1 AND entry_id IN (`+undone+`);
		UPDATE _sluice_ledger SET undone = true, undo = NULL, kept = NULL, kept_bytes = 0 WHERE id IN (`+undone+`)`, r.TableID, r.ID)
	if r.kept == keptTable {
		c.usedBefore = c.usedSpace() - r.KeptBytes
	} else {
		c.usedBefore -= r.KeptBytes
	}
	if !r.RemovesTable && r.kept != "" {
		c.removeExpired()
	}
}

func (c *change) recordedColumns(tableID int64) (columns []record.Column) {
	collect(&c.transaction, func(*struct{}) []any { return []any{sqlite.JSON{Value: &columns}} },
		"SELECT description -> 'columns' FROM _sluice_tables WHERE id = ?", tableID)
	return columns
}

// bringBack puts the table that an entry set aside in the place of the present one.
func (c *change) bringBack(r Reversal) {
	table := sqlite.Quote(c.target)
	var objects []object
	if c.before.exists() {
		objects = c.objects(c.target)
		c.exec("DROP TABLE " + table)
	}
	c.exec(fmt.Sprintf("ALTER TABLE %s RENAME TO %s", keptName(r.ID), table))
	c.recreate(objects)
	// Their SQL names the table as it was then.
	if c.target == r.undo.Name {
		c.recreate(slices.DeleteFunc(r.undo.Objects, func(o object) bool {
			return c.number("SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE", o.Name) != 0
		}))
	}
	c.table.Built = r.undo.Before.Built
	// An erasure may have thinned it out.
	c.table.Rows = c.number("SELECT count(*) FROM " + table)
	c.followRenumbering(r)
}

// takeBack reverses what an entry did to the table in place.
func (c *change) takeBack(r Reversal, earlier []record.Column) {
	table := sqlite.Quote(c.target)
	if r.undo.LastRow > 0 {
		c.table.Rows -= c.exec("DELETE FROM "+table+" WHERE _rowid_ BETWEEN ? AND ?", r.undo.FirstRow, r.undo.LastRow)
	}
	if r.kept == keptRows {
		c.restoreRows(r)
	}
	present := positions(c.table.Columns)
	if i, ok := present[r.undo.RenamedTo]; ok {
		c.renameColumn(i, r.undo.RenamedFrom)
	}
	if r.undo.Before.Columns == nil {
		return
	}
	_, retyped := compareColumns(c.table.Columns, earlier)
	for _, column := range retyped {
		c.redeclare(present[column.Name], column.Type)
		if column.Type == record.Long {
			// A large number in a row that was written meanwhile is stored as a double.
			c.exec(fmt.Sprintf("UPDATE %s SET %s = CAST(%[2]s AS INTEGER) WHERE typeof(%[2]s) = 'real'", table, sqlite.Quote(column.Name)))
		}
	}
	c.dropAdded(r.Added)
}

// restoreRows gives rows back the values that an entry overwrote, and brings back those that it deleted.
func (c *change) restoreRows(r Reversal) {
	table, kept, columns := c.targetSQL(), keptName(r.ID), sqlite.Quote(c.keptColumns(r.ID)...)
	c.exec(fmt.Sprintf("UPDATE OR FAIL %s AS t SET (%s) = (SELECT %[2]s FROM %s WHERE _rowid_ = t._rowid_) WHERE _rowid_ IN (SELECT _rowid_ FROM %[3]s)",
		table, columns, kept))
	if r.Counts.Deleted > 0 {
		c.table.Rows += c.exec(fmt.Sprintf("INSERT OR FAIL INTO %s (_rowid_, %s) SELECT _rowid_, %[2]s FROM %s WHERE _rowid_ NOT IN (SELECT _rowid_ FROM %[1]s)",
			table, columns, kept))
	}
}

func (t *transaction) keptColumns(entryID int64) []string {
	return t.texts("SELECT name FROM pragma_table_info(?, 'main') WHERE name != ?", keptName(entryID), naming.RowID)
}
