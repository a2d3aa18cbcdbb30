package connectors

import (
	"context"
	"io"
	"net"
	"net/http"
	"time"

	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/db/record"
)

// Run is all that one fetch may use.
type Run struct {
	Job
	// Options are the authentication's and the source's, resolved and checked.
	Options option.Values
	// Concealed says that a Concealable option came from a secret, so the names of files may not hold it.
	Concealed bool
	// Start is when the run's first attempt began. It stands for "now" in
	// windows, so that a retry reads the same one.
	Start time.Time
	// Cursor is what the last committed run returned, or nil.
	Cursor record.Cursor
	// Backfill, if set, is read in place of the usual window.
	Backfill *record.Range
	// Sample, if positive, marks a preview: stop after about this many records.
	Sample int
	// Merges says that the records will be merged if they have a key, so reading one again does no harm.
	Merges bool
	// MergeKeys are the columns on which they are merged, if the source names any.
	MergeKeys []string
	// Known reports whether the table has dealt with this version of a file, so
	// that it need not be fetched. Only an incremental source knows any.
	Known func(name, version string) bool

	// HTTP and Dial refuse addresses that the authentication may not reach.
	// HTTP follows no redirect by itself.
	HTTP *http.Client
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Idle is nil unless the run is of one table of many.
	Idle *Idle
	// Spool takes the records.
	Spool Spool
	// Keys is nil unless the source follows deletions and the run reads only part
	// of the records. It takes JSON Lines for Result.Listed, and shares Spool's checkpoint.
	Keys  Spool
	Slots Slots
	Disk  Disk
}

// Job is the job that a run belongs to.
type Job interface {
	Now() time.Time
	Logf(format string, args ...any)
	// Flagf logs a line and marks the job, for a result that is knowingly incomplete.
	Flagf(format string, args ...any)
	// Log and Flag do the same for a line that has remedies.
	Log(note fault.Note)
	Flag(note fault.Note)
	// Progress says what is going on; total is 0 when it is not known.
	Progress(doing string, done, total int64)
	// Wait pauses until a time. The job shows the reason and frees its worker.
	Wait(ctx context.Context, reason string, until time.Time) error
}

// Spool keeps fetched data on disk for the load, across a run's retries.
type Spool interface {
	// Create starts a part: JSON Lines of flat records or, from a connector
	// that reads files, a file as it came. Errors name it by name.
	Create(name string) (Part, error)
	// Checkpoint durably saves state, as JSON, with the parts closed so far.
	Checkpoint(state any) error
	// Resume fills state from the last checkpoint of an earlier attempt and
	// reports whether there was one. Parts closed after it are gone.
	Resume(state any) (bool, error)
	// Clear drops every part and the checkpoint, to start over.
	Clear() error
}

// Part is one buffered file in the spool. It counts once it is closed.
type Part interface {
	io.WriteCloser
	// Discard drops the part unless it was closed, so it can be deferred.
	Discard()
}

// Slots spaces out scarce calls across jobs and restarts.
type Slots interface {
	// Take claims the slot of a key if at least spacing has passed since it was
	// last claimed, and returns the zero time. Otherwise it claims nothing and
	// returns when to ask again. The key is stored only as a hash.
	Take(ctx context.Context, key string, spacing time.Duration) (time.Time, error)
}

// Disk is the part of this machine that a run may read.
type Disk struct {
	// Anywhere is set for the data directory's owner; others read only Folders.
	Anywhere bool
	Folders  []string
	// Writable are the Folders that also take exports.
	Writable []string
	// DataDir is never read, nor a file whose name starts with BackupPrefix.
	DataDir, BackupPrefix string
	Upload                func(ctx context.Context, id string) (format.File, error)
}

// Result is what a fetch found, besides the parts in its spool.
type Result struct {
	// Files are read where they lie, after the spool's parts. A joint reading has none.
	Files []format.File `json:"-"`
	// Versions has each part's format.File.Version, by its name. A file without
	// one is never Known.
	Versions map[string]string
	// Fields are declared types that only the fetch can tell. They follow Shape.Fields.
	Fields []record.Field
	// Key identifies a record, where only the fetch can tell. It stands in for Shape.Key.
	Key []string
	// Listed names the fields of the records in Run.Keys: the key, or a parent's
	// key where rows go only with their parent. Setting it promises that the
	// listing is complete, since each row whose values it lacks is deleted, unless
	// this run brought it. A connector that cannot promise that leaves it nil.
	Listed []string
	// Total, with Listed, is how many records there are in all, if the source loads every one. Otherwise it is 0.
	Total int64
	// Whole says that this run read all the records, as Shape.Whole says of every run.
	Whole bool
	// Reshaped, with Whole, says that the records' fields have changed since the cursor was made.
	Reshaped bool
	// Window is the time that was read, if the source reads by time.
	Window *record.Range
	// Cursor is committed with the rows. Nil leaves the old one standing.
	Cursor record.Cursor
	// Overlap is set when some records may have been loaded before.
	Overlap *Overlap
}

// Overlap tells the commit how to know a record that it has already loaded.
type Overlap struct {
	// Key lists the fields that identify one version of a record. Without any,
	// a record is known by all its values and by how often they have occurred,
	// so that two identical events stay two.
	Key []string
	// Gained names a field that a record without a key may have lacked when it was
	// loaded. It is then the same record, and is not loaded again.
	Gained string
	// Field holds the RFC 3339 time by which records were selected or, if Counter
	// is set, the integer. A record without one is remembered for good.
	Field   string
	Counter bool
	// From is the least mark that this run read, and Remember the least that a
	// later run will read again.
	From, Remember record.Mark
	// Position is how far earlier runs had read.
	Position record.Mark
	// Due, if known, is how many loaded records this run reads again, unless they have changed or gone.
	Due int64
	// CatchesUp says that every remembered record from From on is read again, unless it has changed or gone.
	// The table remembers records by their day in UTC, so From is a midnight or the first mark that was ever read.
	CatchesUp bool
	// ForGood says that a catch-up reads further back than Remember, so that no record may be forgotten.
	ForGood bool
	// WithoutCatchUp has the settings, if any, by which a source that catches up leaves late records out.
	WithoutCatchUp []fault.Remedy
	// ReadOnce, in place of a Field, says that only a catch-up reads a record again. Each then has record.FirstMark.
	ReadOnce bool
	// InOrder says that the records are sorted so that a merge meets the newest version of a key last.
	InOrder bool
}

// RereadsAll reports a catch-up that may read every record since its source began. It is false for a nil Overlap.
func (o *Overlap) RereadsAll() bool { return o != nil && o.CatchesUp && o.ForGood }
