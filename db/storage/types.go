// Package storage keeps users' databases: their tables, and the ledger of
// every change to them. It speaks in logical types; no connection, transaction
// or rowid leaves it. This package has all that writes, since rows and ledger
// commit together. What only reads is in browse and sandbox.
package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"sluice/db/record"
)

// DatabaseInfo describes a database without scanning it.
type DatabaseInfo struct {
	Name string
	// Cluster names the Trino warehouse that has the rows, if one does.
	Cluster string
	Tables  int
	Rows    int64
	Bytes   int64
	// KeptBytes estimates how much of that is kept for undo.
	KeptBytes int64
	CreatedAt time.Time
	UpdatedAt time.Time
	// Problem says why the file cannot be opened; other databases still work.
	Problem string
}

// Table describes a table without scanning it.
type Table struct {
	// ID stays the same through renames and replaces.
	ID int64
	// Version rises exactly when Sluice changes its rows or columns. No two tables of a database share one.
	Version int64
	Name    string
	// Columns ends with, or at least holds, the time column.
	Columns []record.Column
	// Timezone is the storage zone, fixed when the table is made; "" is UTC.
	Timezone string
	Rows     int64
	// Bytes is an estimate.
	Bytes      int64
	CreatedAt  time.Time
	UpdatedAt  time.Time
	LastImport time.Time
	// NewestTime is the highest value of the time column; zero without rows.
	NewestTime time.Time
	Settings   TableSettings
	// Definition is set for a view or a derived table.
	Definition *Definition
}

// TableSettings are a person's choices for a table. No load or undo changes them.
type TableSettings struct {
	// ExpireDays removes the rows whose time is older than this; 0 keeps all.
	ExpireDays int `json:"expire_days,omitempty"`
	// IncludeV is only kept and reported, for Treasure Data's clients.
	IncludeV bool `json:"include_v,omitempty"`
	// FixedSchema refuses a load that would add a column.
	FixedSchema bool `json:"fixed_schema,omitempty"`
}

// Plan says what a load is about to do.
type Plan struct {
	// LoadID makes the commit happen at most once.
	LoadID    string
	JobID     int64
	Table     string
	Mode      record.Mode
	MergeKeys []string
	// KeepTime makes a merge leave the time of the rows it updates, since no column supplies one.
	KeepTime bool
	// DefaultTime, unless it is zero, stands in for a missing time. It makes no row differ from the table's.
	DefaultTime time.Time
	// Origin names where the rows come from, the same in each load from there, or is "".
	// A merge empties the columns that its origin used to fill, in the rows that arrive without them.
	Origin string
	// DeleteAbsent makes a merge delete the rows whose keys neither arrive nor are given to Load.Spare.
	DeleteAbsent bool
	// SomeOnlyUpdate says that a merge may be given rows that it must not add; see Load.Write.
	SomeOnlyUpdate bool
	// Timezone applies if the table has to be made.
	Timezone string
	// Source is the permanent key of whoever keeps a cursor here, or "".
	Source string
	// CursorVersion is the Position.Version that the run started from.
	CursorVersion int64
	// Definition is the query of a derived table that the load replaces. Rebuild says that the table must have it already.
	Definition *Definition
	Rebuild    bool
	// ExpectedRows is a guess, or 0. It changes only how fast the load is.
	ExpectedRows int64
}

// Outcome is what only the end of a load knows.
type Outcome struct {
	Counts record.Counts
	// Cursor replaces the source's cursor; nil leaves it standing.
	Cursor record.Cursor
	Files  []LoadedFile
	// Read is set if the rows are a connector's records.
	Read Provenance
	// Incomplete says that some of the source's keys may not have been seen, so that no row is deleted as absent.
	Incomplete bool
	// Declared are columns that the origin still has, even if no row had a value for them.
	Declared []string
	// Sparse says that rows leave out their null fields. A column then counts as vanished only once a row loses a value.
	Sparse bool
	// Approve, if set, sees the entry with its final counts, and can refuse the commit.
	Approve func(Entry) error
	// RememberFrom is the least mark that a run from Cursor on reads again.
	// Identities below it may be forgotten.
	RememberFrom record.Mark
	// RenewsSeen says that the identities which the load has remembered take the place of the source's earlier ones.
	RenewsSeen bool
}

// LoadedFile is a person's file whose rows a table holds, unless it was set aside.
type LoadedFile struct {
	Name string
	Size int64
	Hash Identity
	// Version is the one that the file's source gave it, if any.
	Version string
	// SetAside marks a version that was seen and not appended, since it would double rows.
	SetAside bool
	JobID    int64
	At       time.Time
}

// Identity is the hash by which a row or a file is known again.
type Identity [16]byte

// Short is half of an identity. Among 100 million others, one in 180 billion is taken for one of them.
func (id Identity) Short() uint64 { return binary.LittleEndian.Uint64(id[:]) }

// Position is a source's cursor in one table.
type Position struct {
	Cursor record.Cursor
	// Version changes whenever the cursor does; 0 means there never was one.
	Version int64
	// Mode is that of the load that left the cursor, or "" if it was set by hand.
	Mode record.Mode
	// At is when that was, and Follows is as in its Provenance.
	At      time.Time
	Follows string
	// MergedOn and Since are as in Provenance.
	MergedOn string
	Since    time.Time
}

// ErrCommitted says that the ledger already has a load's id.
var ErrCommitted = errors.New("this load is already committed")

// InexactError says that a long column cannot become a double, since one of its
// values would change. The load is as it was, and can go on.
type InexactError struct{ Column string }

func (e *InexactError) Error() string {
	return fmt.Sprintf("column %s holds whole numbers with more digits than a double keeps", e.Column)
}
