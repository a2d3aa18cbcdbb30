package relational

import (
	"time"

	"sluice/connectors/option"
	"sluice/db/record"
)

// A program may edit a row and leave its time of last change alone. So a table
// that is merged is also read whole now and then, unless it is large.
const (
	rereadEvery    = 24 * time.Hour
	mostRereadRows = 1_000_000
	// rereadKey keeps in a cursor when that is next due.
	rereadKey = record.CursorReread
)

// rereadIsDue reports whether this run should pass over its cursor.
func (f *fetch) rereadIsDue(cursor record.Cursor) bool {
	due, err := option.ParseTime(cursor[rereadKey])
	return err == nil && !f.run.Start.Before(due)
}

// planReread notes in the next cursor when to read the table whole. whole says that this run just has.
func (f *fetch) planReread(next record.Cursor, whole bool) {
	due := f.run.Cursor[rereadKey]
	if whole {
		due = f.run.Start.Add(rereadEvery).UTC().Format(time.RFC3339)
	}
	if due != "" && f.copied <= mostRereadRows {
		next[rereadKey] = due
	}
}
