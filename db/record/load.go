package record

import (
	"fmt"
	"math"
	"time"

	"sluice/db/fault"
)

// Mode says what a load does with the rows that a table already has.
type Mode string

const (
	Append Mode = "append"
	// Replace swaps rows and columns, also for none.
	Replace Mode = "replace"
	// ReplaceOnNewData is Replace, but leaves the table alone if no row was read.
	ReplaceOnNewData Mode = "replace_on_new_data"
	// Truncate swaps the rows and keeps the columns.
	Truncate Mode = "truncate"
	// Merge updates the rows whose key matches and appends the rest.
	Merge Mode = "merge"
)

// Modes lists every mode.
var Modes = []Mode{Append, Replace, ReplaceOnNewData, Truncate, Merge}

// Replaces reports whether the mode removes the table's earlier rows.
func (m Mode) Replaces() bool { return m == Replace || m == ReplaceOnNewData || m == Truncate }

// Reject is a record that could not be loaded.
type Reject struct {
	File string `json:"file"`
	Line int64  `json:"line"`
	// Column is empty when the record as a whole is at fault.
	Column string `json:"column,omitempty"`
	Cause  string `json:"cause"`
	// Record is the source text, or the row as a JSON object.
	Record string `json:"record"`
	// Remedies are the settings that would make the record valid.
	Remedies []fault.Remedy `json:"remedies,omitempty"`
}

func (r Reject) String() string {
	if r.Column == "" {
		return fmt.Sprintf("%s, line %d: %s", r.File, r.Line, r.Cause)
	}
	return fmt.Sprintf("%s, line %d, column %s: %s", r.File, r.Line, r.Column, r.Cause)
}

// Cursor is where an incremental source goes on from. Pages show the keys
// below, and any others are its connector's own notes.
type Cursor map[string]string

const (
	// CursorColumn is the column that the source follows.
	CursorColumn = "column"
	// CursorPosition is the end of what has been read.
	CursorPosition = "position"
	// CursorOverlap is how far back records are remembered.
	CursorOverlap = "overlap_from"
	// CursorCatchUp is when a run next reads far behind the position, for what came late.
	CursorCatchUp = "catch_up_after"
)

// Mark is a record's place along what an incremental source follows: the value
// of a counter, or a time as MarkOf gives it.
type Mark int64

// No record lies before FirstMark or after LastMark.
const FirstMark, LastMark Mark = math.MinInt64, math.MaxInt64

// MarkOf returns a time in Unix microseconds.
func MarkOf(t time.Time) Mark { return Mark(t.UnixMicro()) }

// Range is the times from Start up to, but not including, End.
type Range struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
}

// Contains reports whether t lies in the range.
func (r Range) Contains(t time.Time) bool { return !t.Before(r.Start) && t.Before(r.End) }

func (r Range) String() string {
	return r.Start.UTC().Format(time.RFC3339) + " to " + r.End.UTC().Format(time.RFC3339)
}
