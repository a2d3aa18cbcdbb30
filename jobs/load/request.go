// Package load takes files through parser, filters and conversion into one
// commit, or into a preview of it.
package load

import (
	"time"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/db/record"
	"sluice/jobs/load/filter"
)

// Request is one load. Its files may be read more than once.
type Request struct {
	Files  []format.File
	Parser format.Settings
	// Records says that the files are a connector's JSON Lines parts, not people's files.
	Records bool
	Shape   connectors.Shape
	Overlap *connectors.Overlap
	Filters []filter.Spec
	Output  Output

	// SkipInvalid hands invalid rows to the Observer and loads the rest.
	SkipInvalid bool
	// SkipHeld passes over the files that the table already holds.
	SkipHeld bool
	// InferTime lets the first column of times fill time, when nothing else does.
	InferTime bool
	// Start is the time of rows that have none.
	Start time.Time

	LoadID string
	JobID  int64
	Table  string
	// Source, CursorVersion and Cursor are as in warehouse.Plan and Outcome.
	Source        string
	CursorVersion int64
	Cursor        record.Cursor
}

// Observer follows a load. It is called from the goroutine that called Commit.
type Observer interface {
	Logf(format string, args ...any)
	// Flagf logs a line and marks the job as worth a look.
	Flagf(format string, args ...any)
	Reading(rows, bytes, totalBytes int64)
	// Reject keeps invalid rows. The slice is reused after the call.
	Reject([]record.Reject) error
	// Restart forgets the rejects so far: a second pass begins.
	Restart() error
}

// Sample is what a load would store, shown before it does.
type Sample struct {
	// Grid is the first rows, typed as they would be stored, with time.
	Grid record.Grid `json:"grid"`
	// Fields has each input field after the filters, dropped ones too.
	Fields []SampleField `json:"fields"`
	// Parser is the first file's settings, with what was guessed filled in.
	Parser format.Settings `json:"parser"`
	Notes  []format.Note   `json:"notes,omitempty"`
	// Log is what the load would say of names, types and time.
	Log []string `json:"log,omitempty"`
	// Rejects are the first few invalid rows.
	Rejects []record.Reject `json:"rejects,omitempty"`
	Counts  record.Counts   `json:"counts"`
	// Partial says that the input goes on past what was read.
	Partial bool `json:"partial,omitempty"`
	// TimeFrom is the column that fills time, or "" for the load's start.
	TimeFrom string `json:"time_from,omitempty"`
}

// SampleField is one input field and what becomes of it.
type SampleField struct {
	// Key names the field in Output.ColumnOptions.
	Key     string `json:"key"`
	Column  string `json:"column"`
	Dropped bool   `json:"dropped,omitempty"`
	// Guessed is the type that the field gets in a new table if nobody chooses one.
	Guessed record.Type `json:"guessed"`
	Type    record.Type `json:"type"`
	Format  string      `json:"format,omitempty"`
	// Examples are a few values as the input spells them.
	Examples []string `json:"examples,omitempty"`
	// Choices, if any, are the ways to read a field that no value settles.
	Choices []Choice `json:"choices,omitempty"`
}

// Choice is one reading of an ambiguous field. Saving its Type and Format in
// the field's ColumnOption settles the question.
type Choice struct {
	Type   record.Type `json:"type"`
	Format string      `json:"format"`
	// Label shows the reading on a value, as in "01/02/2024 is 2024-02-01".
	Label string `json:"label"`
}
