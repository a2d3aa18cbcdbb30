package bulk

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/jobs"
)

// Status is where a session stands. It follows from the session's jobs and the
// ledger, so a crash leaves nothing to put right.
type Status string

const (
	Uploading  Status = "uploading"
	Performing Status = "performing"
	Ready      Status = "ready"
	Committing Status = "committing"
	Committed  Status = "committed"
)

// Session is a bulk import as it stands.
type Session struct {
	catalog.BulkImport
	Status Status
	// Undone says that the rows of a committed session have been taken back.
	Undone bool
	// Outcome is nil until a perform has succeeded.
	Outcome *Outcome
	// Job is the newest of its jobs, if it has one.
	Job      catalog.Job
	Progress jobs.Progress
}

// Outcome is what a commit will do, or did.
type Outcome struct {
	// JobID is the job that has the error records.
	JobID      int64         `json:"-"`
	Counts     record.Counts `json:"-"`
	ValidParts int64         `json:"valid_parts"`
	// ErrorParts says why each of them cannot be read.
	ErrorParts map[string]string `json:"error_parts,omitempty"`
}

func (o Outcome) report(run *jobs.Run) { run.Report(o.Counts, o.encode()) }

func (o Outcome) encode() json.RawMessage {
	data, _ := json.Marshal(o) // plain values
	return data
}

// outcomeOf returns nil for a job that did not get to count.
func outcomeOf(job catalog.Job) (outcome *Outcome) {
	if json.Unmarshal(job.Report, &outcome) == nil && outcome != nil {
		outcome.JobID, outcome.Counts = job.ID, job.Counts
	}
	return outcome
}

func (s *Service) describe(ctx context.Context, stored catalog.BulkImport) (session Session, err error) {
	session = Session{BulkImport: stored, Status: Uploading}
	if stored.PerformJobID == 0 {
		return session, nil
	}
	if session.Job, err = s.Catalog.Job(ctx, stored.PerformJobID); err != nil {
		return session, err
	}
	if !session.Job.Status.Finished() {
		session.Status = Performing
	} else if session.Outcome = outcomeOf(session.Job); session.Outcome != nil {
		session.Status = Ready
	}
	if stored.CommitJobID != 0 {
		err = s.describeCommit(ctx, &session)
	}
	session.Progress = s.Queue.Progress(session.Job.ID)
	return session, err
}

func (s *Service) describeCommit(ctx context.Context, session *Session) (err error) {
	if session.Job, err = s.Catalog.Job(ctx, session.CommitJobID); err != nil {
		return err
	}
	job := session.Job
	done := job.Status == catalog.Success
	if !done && job.Status.Finished() {
		done, err = s.Kinds.Recover(ctx, &job)
	}
	switch recount := outcomeOf(session.Job); {
	case done:
		session.Status, session.Outcome = Committed, cmp.Or(session.Outcome, outcomeOf(job))
		// A database that cannot be read must not hide every session.
		entry, _, _ := s.Storage.Committed(ctx, session.Database, session.LoadID)
		session.Undone = entry.State == storage.Undone
	case !session.Job.Status.Finished():
		session.Status = Committing
	case recount != nil:
		session.Outcome = recount
	}
	return err
}

var waysOn = map[Status]string{
	Uploading:  "perform it first",
	Performing: "wait for the perform to end",
	Ready:      "commit it, or unfreeze it to change its parts",
	Committing: "wait for the commit to end",
	Committed:  "create a new session for more rows",
}

func (s Session) require(what string, allowed ...Status) error {
	if slices.Contains(allowed, s.Status) {
		return nil
	}
	return fault.New(fault.Conflict, "Bulk import session '%s' is %s, so it cannot be %s; %s", s.Name, s.Status, what, waysOn[s.Status])
}

// RequireOpen reports why the session's parts cannot change, if they cannot.
func (s Session) RequireOpen() error {
	if s.Status == Uploading && s.Frozen {
		return fault.New(fault.Conflict, "Bulk import session '%s' is frozen; unfreeze it to change its parts", s.Name)
	}
	return s.require("changed", Uploading)
}
