// Package load takes files through parser, filters and conversion into one
// commit, or into a preview of it.
package load

import (
	"time"

	"sluice/connectors"
	"sluice/connectors/format"
	"sluice/db/fault"
	"sluice/db/person"
	"sluice/db/record"
	"sluice/db/storage"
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
	// DatedBy, if set, is the field whose time tells a merge the newest of the records that share a key. Otherwise that is the last.
	DatedBy string
	// Fetch is set if the records are all that a connector has read.
	Fetch   *Fetch
	Filters []filter.Spec
	Output  Output
	// Amend, if set, may change each batch before the filters see it.
	Amend func(*record.Batch)

	// Untracked files are neither compared with those that the table holds, nor added to them.
	Untracked bool
	// Rules are those of the verdict that hold for this load alone. They come before the others.
	Rules []Rule
	// OnlyNew says that the input leaves out what earlier runs loaded, and that nobody has accepted a table without it.
	OnlyNew bool
	// StartsOver says that the Source has passed over its cursor, and so forgets which records it has loaded.
	StartsOver bool
	// InStep says that the table follows its source, so that nobody chose to have its rows replaced.
	InStep bool
	// Scheduled says that nobody watches the load, and that it should leave about as many rows as it finds.
	Scheduled bool
	// Judge, if set, sees the entry once the verdict has passed it, and can still roll the load back.
	Judge func(storage.Entry) error
	// Deletes, if set, has a merge follow the source's deletions.
	Deletes *Deletes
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
	// Definition and Rebuild are as in storage.Plan.
	Definition *storage.Definition
	Rebuild    bool
	// Origin is as in storage.Plan, and by default the Source.
	Origin string
	// Source, CursorVersion and Cursor are as in storage.Plan and Outcome.
	Source        string
	CursorVersion int64
	Cursor        record.Cursor

	// loadedLines has, for each file that has grown, the line of the last row that the table holds.
	loadedLines map[string]int64
	// erased finds the people who must be kept out, if there are any. The Loader sets it.
	erased *person.Matcher
}

// tracksFiles reports whether the files are compared with those that the table holds.
// So is a whole reading by a connector, unless it was confirmed as a saved source.
func (r Request) tracksFiles() bool {
	return !r.Untracked && (!r.Records || r.Shape.Whole && r.Source == "")
}

// Observer follows a load. It is called from the goroutine that called Commit.
type Observer interface {
	Logf(format string, args ...any)
	// Flagf logs a line and marks the job as worth a look.
	Flagf(format string, args ...any)
	// Log and Flag do the same for a line that has remedies.
	Log(note fault.Note)
	Flag(note fault.Note)
	Reading(rows, bytes, totalBytes int64)
	// Reject keeps invalid rows. The slice is reused after the call.
	Reject([]record.Reject) error
	// Restart forgets the rejects so far: a second pass begins.
	Restart() error
}

// hasPeoplesFiles reports a load of files that Sluice did not write for itself.
func (r Request) hasPeoplesFiles() bool { return !r.Records && !r.Untracked }
