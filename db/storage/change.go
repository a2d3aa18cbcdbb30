package storage

import (
	"context"
	"errors"
	"slices"

	"sluice/db/record"
	"sluice/db/sqlite"
)

var errEnded = errors.New("the transaction has ended")

// change is a transaction that changes a table and adds a ledger entry.
type change struct {
	transaction
	database *Database
	// ctx is that of the latest steps.
	ctx context.Context
	// publication is set if the rows are in Trino.
	publication *publication
	// before is the table as it was, and table as it is becoming.
	before, table description
	// target is the SQLite table that holds its rows: its own, or a new one
	// that is yet to be published.
	target string
	// usedBefore is the space in use, less that of the table's own rows.
	usedBefore int64

	entry        Entry
	rememberFrom record.Mark
	kept         keptKind
	undo         undo
	// reversed is the entry that an undo takes back.
	reversed Reversal
	attached string
	// announced has the names of the tables that the transaction has changed.
	announced []string
	closed    bool
}

// undo is what it takes to reverse an entry, besides its kept table.
type undo struct {
	// FirstRow and LastRow bound the row ids that the entry added.
	FirstRow int64 `json:"first_row,omitempty"`
	LastRow  int64 `json:"last_row,omitempty"`
	// Name and Before are the table as it was; it has no name if it was not
	// there. Columns that the entry left alone are left out.
	Name   string      `json:"name,omitempty"`
	Before description `json:"before"`
	// Objects are people's indexes and triggers on a table that was set aside.
	Objects []object `json:"objects,omitempty"`
	// RenamedFrom and RenamedTo are the names of a column.
	RenamedFrom string `json:"renamed_from,omitempty"`
	RenamedTo   string `json:"renamed_to,omitempty"`
}

func (w *Writer) begin(ctx context.Context, kind EntryKind, table string) (*change, error) {
	if w.released || w.load != nil && !w.load.closed {
		return nil, errors.New("the writer is released, or in the middle of a load")
	}
	d := w.database
	if err := d.acquire(ctx, d.writing); err != nil {
		return nil, err
	}
	c := &change{transaction: transaction{conn: d.conn}, database: d}
	err := c.run(ctx, func() {
		d.store.begin(c)
		c.start(kind, table)
	})
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// start turns to a new entry, about the table of a name.
func (c *change) start(kind EntryKind, table string) {
	var t description
	if c.err == nil {
		t, c.err = findTable(c.conn, table)
	}
	*c = change{
		transaction: c.transaction, database: c.database, ctx: c.ctx, publication: c.publication, attached: c.attached, announced: c.announced,
		before: t, table: t, target: table,
	}
	c.entry = Entry{ID: c.number("SELECT max(id) FROM _sluice_ledger") + 1, Change: kind}
	c.table.Columns = slices.Clone(t.Columns)
	c.guardDefinition()
	c.followRearrangement()
	c.usedBefore = c.usedSpace() - t.Bytes
}

// then records the entry and starts another in the same transaction.
func (c *change) then(kind EntryKind, table string) {
	c.record()
	c.start(kind, table)
}

// attach adds a file, or with no path a temporary one, until the change is closed.
func (c *change) attach(path, name string) {
	c.attached = name
	c.exec("ATTACH ? AS "+name, path)
}

// run takes some steps, which ctx can interrupt, and returns the first error.
func (c *change) run(ctx context.Context, steps func()) error {
	c.ctx = ctx
	c.fail(context.Cause(ctx))
	if c.err == nil {
		defer c.conn.Watch(ctx)()
		steps()
	}
	return c.database.explain(c.err)
}

func (c *change) requireTable() {
	if !c.table.exists() {
		c.fail(c.database.noTable(c.table.name))
	}
}

func (c *change) targetSQL() string { return "main." + sqlite.Quote(c.target) }

func (c *change) highestRow() int64 { return c.number("SELECT max(_rowid_) FROM " + c.targetSQL()) }

func (c *change) usedSpace() int64 {
	return (c.number("PRAGMA main.page_count") - c.number("PRAGMA main.freelist_count")) * pageSize
}

// commit sees its work through or leaves none, so its result is the truth, unless
// it says that Trino could not be asked.
func (c *change) commit() error {
	c.record()
	return c.conclude()
}

// conclude is commit for a change whose last entry is recorded.
func (c *change) conclude() error {
	c.fail(c.database.checkFile())
	c.database.store.commit(c)
	return c.database.explain(c.err)
}

// record writes the table's description and the entry.
func (c *change) record() {
	if !c.concernsView() {
		c.database.store.account(c)
	}
	now := c.database.storage.now()
	c.entry.TableID, c.entry.At = c.table.id, now
	c.entry.RowsBefore, c.entry.RowsAfter = c.before.Rows, c.table.Rows
	changed := c.changesContent()
	switch {
	case (c.entry.Change == Loaded || c.entry.Change == RowsDeleted) && !changed:
		c.entry.State = Idle
	case c.entry.Change.reversible():
		c.entry.State = Undoable
	default:
		c.entry.State = Final
	}
	if c.entry.Change != CursorSet && c.entry.State != Idle && (changed || c.entry.Change != Rebuilt) {
		c.table.UpdatedAt = now
	}
	if changed {
		c.table.Version = c.entry.ID
	}
	if changed || c.entry.Change == Renamed {
		c.announce()
	}
	if c.entry.Change == Loaded || c.entry.Change == Rebuilt {
		c.table.LastImport = now
	}
	if c.before.exists() {
		c.undo.Name, c.undo.Before = c.before.name, c.before
		c.undo.Before.Witness = witness{Rows: c.before.Witness.Rows}
		// Only a deleted table needs this back.
		if c.entry.Change != Deleted {
			c.undo.Before.Filled = nil
		}
		// A rebuild may change a derived table's columns before this entry is undone.
		if c.before.Definition == nil && slices.Equal(c.before.Columns, c.table.Columns) {
			c.undo.Before.Columns = nil
		}
	} else if c.table.CreatedAt.IsZero() {
		c.table.CreatedAt = now
	}
	c.exec("UPDATE _sluice_tables SET name = nullif(?, ''), description = ? WHERE id = ?",
		c.table.name, sqlite.JSON{Value: c.table}, c.table.id)
	c.appendEntry()
}

// close rolls back unless the change is committed, and frees the connection.
func (c *change) close() {
	if c.closed {
		return
	}
	committed := c.err == nil && !c.conn.InTransaction()
	c.closed, c.err = true, errEnded
	// Errors here leave nothing undone that the next BEGIN would not report.
	_ = c.conn.Rollback()
	if c.attached != "" {
		_ = c.conn.Exec("DETACH " + c.attached)
	}
	if !committed {
		// Forget declarations that were edited in place, and give back the log's
		// space at once: the failure may be a full disk, and is yet to be recorded.
		_ = c.conn.Exec("PRAGMA writable_schema = RESET")
		c.database.checkpoint()
	}
	c.database.writing.Release(1)
	c.database.tidySoon()
	if committed {
		c.database.storage.notify(c.database.name, c.announced...)
	}
}
