package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"sluice/db/fault"
	"sluice/db/record"
)

// JobKind says which handler runs a job. A new kind declares its name in its own package.
type JobKind string

const (
	LoadJob    JobKind = "load"
	PreviewJob JobKind = "preview"
	QueryJob   JobKind = "query"
)

// Status is a job's state. The first three lead on; the rest are final.
type Status string

const (
	Queued  Status = "queued"
	Running Status = "running"
	// Waiting is a started job that has given up its worker for a while.
	Waiting Status = "waiting"
	Success Status = "success"
	Failed  Status = "error"
	Killed  Status = "killed"
	// Interrupted is a job that was under way when Sluice stopped or died.
	Interrupted Status = "interrupted"
)

// Statuses lists every status, and Unfinished those that lead on.
var (
	Statuses   = []Status{Queued, Running, Waiting, Success, Failed, Killed, Interrupted}
	Unfinished = Statuses[:3:3]
)

func (s Status) Finished() bool { return !slices.Contains(Unfinished, s) }

// Job is one attempt at a piece of work.
type Job struct {
	ID int64
	Work
	State
}

// Work is what a job was asked to do. A retry copies it.
type Work struct {
	Kind JobKind
	// Title is the source's name, the files' names or the start of the query.
	Title    string
	Owner    Principal
	SourceID int64
	// ScheduleID is set for a run of something that has a schedule, whoever started it.
	ScheduleID int64
	// After is an unfinished run of the same schedule that this one will wait for. It is not stored.
	After int64
	// ParentID is the job that this one is a part of, as a table's load is of a run of many tables.
	ParentID int64
	Database string
	Table    string
	// LoadID names the commit and the spool. A retry has the same one.
	LoadID string
	// DomainKey lets a client repeat a request without repeating the job.
	DomainKey string
	// Spec is the handler's own description of the work; it holds no secret.
	Spec      json.RawMessage
	Secrets   []byte
	Attempt   int
	CreatedAt time.Time
	// ScheduledAt is the tick that a scheduled run is for.
	ScheduledAt    time.Time
	FirstStartedAt time.Time
	// Promised says that a client has been told that the work will be done, and will not ask for it again.
	Promised bool
}

// OutlastsAStop reports whether the next server may take the work up.
func (w Work) OutlastsAStop() bool { return w.Unattended() || w.Promised }

// Unattended reports whether nobody may be there to see the job fail: a schedule
// started it, or it is a run of a saved source, which scripts and workflows start too.
func (w Work) Unattended() bool {
	return w.SourceID != 0 || (w.ScheduleID != 0 && !w.ScheduledAt.IsZero())
}

// State is how a job has gone so far.
type State struct {
	Status    Status
	StartedAt time.Time
	EndedAt   time.Time
	// WaitReason and WaitUntil explain a waiting job, or a queued one that may
	// not start yet.
	WaitReason string
	WaitUntil  time.Time
	Error      string
	// Problems is Error as data, with its settings and remedies.
	Problems []fault.Note
	// Flagged marks a job whose log has a warning that should be read.
	Flagged bool
	// Causes are those of its problems if it failed, and else of its warnings.
	Causes []fault.Cause
	Counts record.Counts
	Phases []Phase
	// Report is the handler's own account of the result.
	Report json.RawMessage
	// RetryID is the job that tries this one's work again.
	RetryID int64
}

// Possible leaves out the remedies that change a load config, if the work has none.
func (w Work) Possible(remedies []fault.Remedy) []fault.Remedy {
	// A commit has a spec only if it reads files by a command's options.
	readsFiles := w.Kind == CommitJob && len(w.Spec) > 0 && string(w.Spec) != "null"
	if w.Kind == LoadJob || w.Kind == TablesJob || w.Kind == PreviewJob || w.Kind == WorkflowJob || readsFiles {
		return remedies
	}
	return slices.DeleteFunc(slices.Clone(remedies), func(r fault.Remedy) bool { return len(r.Settings) > 0 })
}

// Remedies returns the ways out that the job's error offers.
func (s State) Remedies() []fault.Remedy {
	var remedies []fault.Remedy
	for _, problem := range s.Problems {
		remedies = append(remedies, problem.Remedies...)
	}
	return remedies
}

// Phase is a stage of a job, which lasts until the next one or the job's end.
type Phase struct {
	Name      string    `json:"name"`
	StartedAt time.Time `json:"started_at"`
}

func (w *Work) columns() columns {
	return columns{
		{"kind", &w.Kind}, {"title", &w.Title}, {"owner_id", &w.Owner.UserID}, {"local", &w.Owner.Local},
		{"source_id", &w.SourceID}, {"parent_id", &w.ParentID}, {"database", &w.Database}, {"table_name", &w.Table}, {"load_id", &w.LoadID},
		{"domain_key", nullable[string]{&w.DomainKey}}, {"spec", document{&w.Spec}}, {"secrets", &w.Secrets},
		{"attempt", &w.Attempt}, {"created_at", instant{&w.CreatedAt}}, {"scheduled_at", instant{&w.ScheduledAt}},
		{"first_started_at", instant{&w.FirstStartedAt}}, {"schedule_id", &w.ScheduleID}, {"promised", &w.Promised},
	}
}

func (s *State) columns() columns {
	return columns{
		{"status", &s.Status}, {"started_at", instant{&s.StartedAt}}, {"ended_at", instant{&s.EndedAt}},
		{"wait_reason", &s.WaitReason}, {"wait_until", instant{&s.WaitUntil}},
		{"error", &s.Error}, {"problems", document{&s.Problems}}, {"flagged", &s.Flagged},
		{"counts", document{&s.Counts}}, {"phases", document{&s.Phases}}, {"report", document{&s.Report}},
		{"retry_id", &s.RetryID}, {"causes", document{&s.Causes}},
	}
}

func (j *Job) columns() columns {
	return slices.Concat(columns{{"id", &j.ID}}, j.Work.columns(), j.State.columns())
}

// Duration is how long the job has run by now.
func (s State) Duration(now time.Time) time.Duration {
	switch {
	case s.StartedAt.IsZero():
		return 0
	case s.EndedAt.IsZero():
		return now.Sub(s.StartedAt)
	default:
		return s.EndedAt.Sub(s.StartedAt)
	}
}

func (c *Catalog) Job(ctx context.Context, id int64) (Job, error) {
	return find[Job](ctx, c.reads, fmt.Sprint("Job ", id), "jobs WHERE id = ?", id)
}

func (c *Catalog) JobByDomainKey(ctx context.Context, key string) (Job, error) {
	return find[Job](ctx, c.reads, "A job with that domain key", "jobs WHERE domain_key = ?", key)
}

// JobFilter selects jobs, newest first.
type JobFilter struct {
	IDs      []int64
	Statuses []Status
	// Kind, if empty, selects all kinds but those in Except.
	Kind       JobKind
	Except     []JobKind
	SourceID   int64
	ScheduleID int64
	// TriedIn selects the runs that were started in the editor of a saved query.
	TriedIn int64
	// ParentID selects the parts of one job. NoParts leaves out the parts of all.
	ParentID int64
	NoParts  bool
	// Created bounds the time of creation; either end may be zero.
	Created record.Range
	// SlowerThan selects the jobs that have run at least that long by Now.
	SlowerThan time.Duration
	Now        time.Time
	// Before pages by id; Offset serves clients that page by position.
	Before int64
	Offset int
	Limit  int
}

func (c *Catalog) Jobs(ctx context.Context, f JobFilter) ([]Job, error) {
	where := &filter{}
	where.addIf(f.IDs != nil, "id IN (SELECT value FROM json_each(?))", document{f.IDs})
	where.addIf(len(f.Statuses) == 1, "status = ? ->> 0", document{f.Statuses})
	where.addIf(len(f.Statuses) > 1, "status IN (SELECT value FROM json_each(?))", document{f.Statuses})
	where.addIf(f.Kind == "" && len(f.Except) > 0, "kind NOT IN (SELECT value FROM json_each(?))", document{f.Except})
	where.addIf(f.Kind != "" && f.SourceID == 0, "kind = ?", f.Kind)
	// The plus keeps SQLite to the index on the source, which has far fewer jobs than the kind.
	where.addIf(f.Kind != "" && f.SourceID != 0, "+kind = ?", f.Kind)
	where.addIf(f.SourceID != 0, "source_id = ?", f.SourceID)
	where.addIf(f.ScheduleID != 0, "schedule_id = ?", f.ScheduleID)
	// SQLite uses jobs_by_saved_query only for the very expression that it was made with.
	where.addIf(f.TriedIn != 0, "kind = 'query' AND CASE WHEN json_valid(spec) THEN spec ->> '$.saved_id' END = ?", f.TriedIn)
	where.addIf(f.ParentID != 0, "parent_id = ? AND parent_id != 0", f.ParentID)
	where.addIf(f.NoParts, "parent_id = 0")
	// Ids rise with time, so a range of time is a range of ids in every index.
	const firstSince = "coalesce((SELECT id FROM jobs WHERE created_at >= ? ORDER BY created_at LIMIT 1), 1 << 62)"
	where.addIf(!f.Created.Start.IsZero(), "id >= "+firstSince, at(f.Created.Start))
	where.addIf(!f.Created.End.IsZero(), "id < "+firstSince, at(f.Created.End))
	where.addIf(f.SlowerThan > 0, "coalesce(ended_at, ?) - started_at >= ?", at(f.Now), span{&f.SlowerThan})
	where.addIf(f.Before != 0, "id < ?", f.Before)
	if f.Limit == 0 {
		f.Limit = -1
	}
	return list[Job](ctx, c.reads, "jobs"+where.String()+" ORDER BY id DESC LIMIT ? OFFSET ?", append(where.args, f.Limit, f.Offset)...)
}
