package storage

import (
	"fmt"
	"time"
)

// Facts say what a change did, beyond its counts.
type Facts struct {
	// Read is what a connector read for a load.
	Read Provenance `json:"read,omitzero"`
	// From and To are a name before and after: of the table if it was Renamed or Deleted, of
	// its database if it was Moved, of a column if it was Altered, and of the column with an
	// index if it was Indexed. A name that the change did not have on one side is empty.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Earlier has where a table that was Moved here had been before that, newest first.
	Earlier []Place `json:"earlier,omitempty"`
	// Columns are those that were removed if it was Altered, or that rows were Erased by.
	Columns []string `json:"columns,omitempty"`
	// Before is the time up to which rows Expired.
	Before time.Time `json:"before,omitzero"`
	// Undone is the change that was Reversed.
	Undone Reference `json:"undone,omitzero"`
}

// Reference has what it takes to name an entry to a person.
type Reference struct {
	JobID  int64     `json:"job,omitempty"`
	Change EntryKind `json:"change,omitempty"`
	At     time.Time `json:"at,omitzero"`
	// Table is set for a deletion.
	Table string `json:"table,omitempty"`
}

func (e Entry) reference() Reference {
	switch {
	case e.JobID != 0:
		return Reference{JobID: e.JobID}
	case e.Change == Deleted:
		return Reference{Change: Deleted, Table: e.Facts.From}
	}
	return Reference{Change: e.Change, At: e.At.UTC().Truncate(time.Second)}
}

// String names the entry in a sentence.
func (r Reference) String() string {
	switch {
	case r.JobID != 0:
		return fmt.Sprint("job ", r.JobID)
	case r.Change == Loaded:
		return fmt.Sprintf("the streaming import of %s UTC", r.At.Format(time.DateTime))
	case r.Change == Deleted:
		return "the deletion of " + r.Table
	}
	return fmt.Sprintf("the %s change of %s UTC", r.Change, r.At.Format(time.DateTime))
}
