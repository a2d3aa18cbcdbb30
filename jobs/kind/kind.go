// Package kind is where a feature says what its jobs are: how they run, how they
// are described and who may see them. What handles jobs in general asks here,
// and so names no kind.
package kind

import (
	"context"
	"encoding/json"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/team/access"
)

// Kind is one kind of job. It needs a Name, a Label, and its handler's Workers and Run.
type Kind struct {
	Name catalog.JobKind
	// Label names the kind to people: "Bulk import commit".
	Label string
	jobs.Handler

	// Target returns the table to which a job commits under its load id, or nil.
	// With it, the ledger settles a job that was cut off, and the job can be undone.
	Target func(job catalog.Job) *Target
	// Committed fills in the result of a job that was cut off after its commit.
	// By then the job has the counts of the entry.
	Committed func(ctx context.Context, job *catalog.Job, entry storage.Entry) error
	// LoadsRows says that its jobs count, as loaded, only rows that reached a table.
	LoadsRows bool
	// Scratch marks jobs that only serve a page or a command. Lists leave them
	// out, and their spools are kept for a day, for the next one to use.
	Scratch bool

	// Describe adds what the job's row does not say.
	Describe func(job catalog.Job) (Description, error)

	// Databases returns those that a job touched besides its own. Whoever sees
	// the job must be allowed to read them all.
	Databases func(job catalog.Job) []string
	// MayRead can hide a job even from those who may read its databases.
	MayRead func(ctx context.Context, actor access.Actor, job catalog.Job) error
	// Imports shows an import-only key its own jobs of this kind.
	Imports bool
	// OwnerCancels lets even a viewer cancel a job of their own.
	OwnerCancels bool

	// RunAgain repeats a finished job.
	RunAgain func(ctx context.Context, actor access.Actor, job catalog.Job, again Again) (catalog.Job, error)
	// MayRunAgain goes with RunAgain, and tells a page whether that is worth offering.
	MayRunAgain func(ctx context.Context, actor access.Actor, job catalog.Job) bool
}

// Again says how a job is repeated.
type Again struct {
	// Remedy counts from 1 among the job's automatic remedies; 0 applies none.
	Remedy int
}

// Target is the table that a job writes.
type Target struct {
	Database, Table string
	Mode            record.Mode
	MergeKeys       []string
	// LoadID is that of the commit, if it is not the job's own.
	LoadID string
	// Earlier is the commit before this one, in a job that makes several.
	Earlier *Target
}

// OwnTable is the Target of a job that writes the table that its row names.
func OwnTable(job catalog.Job) *Target { return &Target{Database: job.Database, Table: job.Table} }

// Description is what the front ends can show of a job. Each shows the parts that are set.
type Description struct {
	// Type is the name that Treasure Data's clients know; by default the kind's.
	Type string
	// Text says what the job works on; by default its title.
	Text string
	// Page is a page of the console that stands in place of the job's own.
	Page string
	// HasParts says that the job's work is done by jobs whose ParentID it is.
	HasParts bool
	// Result is the URL of the table or destination that receives the job's result, with a mask in place of a password.
	Result string

	Load  *Load
	Query *Query
}

// Load describes a job that runs a load config.
type Load struct {
	// Config has a mask in place of each secret.
	Config json.RawMessage
	Mode   record.Mode
	Window *record.Range
	// Entry is zero until the job has committed.
	Entry storage.Entry
}

// Query describes a job that runs SQL.
type Query struct {
	SQL                  string
	Priority, RetryLimit int
	// Columns and Size are those of the result, once the job has succeeded.
	Columns []record.Column
	Size    int64
	// OnlyCounts says that it ends in a statement that writes, whose result is one row with a count.
	OnlyCounts bool
}
