package storage

import (
	"slices"
	"time"

	"sluice/db/record"
)

// EntryKind is the kind of a ledger entry.
type EntryKind string

// These are undone newest first.
const (
	Loaded    EntryKind = "load"
	Created   EntryKind = "create"
	Deleted   EntryKind = "delete"
	Altered   EntryKind = "schema"
	CursorSet EntryKind = "cursor"
	// RowsDeleted is a DELETE, and Defined a view's new query.
	RowsDeleted EntryKind = "delete_rows"
	Defined     EntryKind = "define"
)

// These cannot be undone, and stay in force when an earlier change is.
const (
	Renamed    EntryKind = "rename"
	Moved      EntryKind = "move"
	Configured EntryKind = "settings"
	Indexed    EntryKind = "index"
	Expired    EntryKind = "expire"
	Erased     EntryKind = "erase"
	Reversed   EntryKind = "undo"
	Rebuilt    EntryKind = "rebuild"
)

var reversibleChanges = []EntryKind{Loaded, Created, Deleted, Altered, CursorSet, RowsDeleted, Defined}

func (c EntryKind) reversible() bool { return slices.Contains(reversibleChanges, c) }

// State says what undo can do with an entry.
type State string

const (
	// Undoable entries can be undone, once all later ones of their table are.
	Undoable State = "undoable"
	Undone   State = "undone"
	Final    State = "final"
	// Idle loads changed no row or column. They stand in no undo's way, and are
	// undone with the change before them, so that their cursors go back too.
	Idle State = "idle"
)

// Entry is one change to a table.
type Entry struct {
	ID         int64
	TableID    int64
	Change     EntryKind
	State      State
	At         time.Time
	LoadID     string
	JobID      int64
	Source     string
	Mode       record.Mode
	Facts      Facts
	Counts     record.Counts
	RowsBefore int64
	RowsAfter  int64
	// Added and Widened are the columns that the change made, or gave a type to.
	Added   []record.Column
	Widened []record.Column
	// Vanished are the columns that a merge's origin has stopped sending. The ledger does not keep them.
	Vanished []string `json:",omitempty"`
	Cursor   record.Cursor
	// KeptBytes estimates the space taken by what is kept to undo the entry.
	KeptBytes int64
}

// Replaced reports whether the entry is a load that removed the table's earlier rows.
func (e Entry) Replaced() bool {
	return e.Change != Moved && e.Mode.Replaces() && (e.Mode != record.ReplaceOnNewData || e.Counts.Loaded > 0)
}
