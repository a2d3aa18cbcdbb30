// Package undo takes back loads and other changes to tables.
package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jonboulle/clockwork"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/kind"
	"sluice/jobs/source"
	"sluice/jobs/table"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog *catalog.Catalog
	Storage *storage.Storage
	Kinds   *kind.Registry
	Tables  *table.Service
	Sources *source.Service
	Clock   clockwork.Clock
}

// EntryRef names an entry in a database's ledger.
type EntryRef struct {
	Database string
	EntryID  int64
}

// Plan says what undoing a change would do, or in Obstacle why it cannot.
type Plan struct {
	Database string
	storage.Reversal
	// Pauses is the source that made the load; its ID is 0 if there is none.
	Pauses catalog.Source
}

// Result is what was undone, and the table that it left.
type Result struct {
	Plan
	Rows int64
}

// ChangeOf finds the change that a job committed.
func (s *Service) ChangeOf(ctx context.Context, actor access.Actor, jobID int64) (EntryRef, error) {
	job, err := s.Catalog.Job(ctx, jobID)
	if err != nil {
		return EntryRef{}, err
	}
	if err := s.Kinds.MayReadDatabases(actor, job); err != nil {
		return EntryRef{}, access.Hide(err, fmt.Sprint("Job ", jobID))
	}
	if !job.Status.Finished() {
		return EntryRef{}, fault.New(fault.Conflict, "Job %d has not ended. Cancel it instead: a cancelled load changes nothing", jobID)
	}
	if job.Kind == catalog.TablesJob {
		return EntryRef{}, fault.New(fault.Conflict, "Job %d loaded many tables, and each is undone by its own job. This job's log names those that changed anything", jobID).
			WithRemedy(fault.Do("See them", fault.ShowJob, fault.Target{Job: jobID}))
	}
	// A job of several commits is undone from its last to its first.
	commit, err := s.Kinds.NextToUndo(ctx, job)
	if err != nil || commit.ID != 0 {
		return EntryRef{commit.Database, commit.ID}, err
	}
	return EntryRef{}, fault.New(fault.Conflict, "Job %d changed no table that is still there, so there is nothing to undo", jobID)
}

// Plan says what Undo would do.
func (s *Service) Plan(ctx context.Context, actor access.Actor, change EntryRef) (Plan, error) {
	db, err := s.Tables.Open(ctx, actor, access.Read, change.Database)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Database: change.Database}
	if plan.Reversal, err = db.Reversal(ctx, change.EntryID); err != nil || plan.Change != storage.Loaded {
		return plan, err
	}
	made, err := s.Sources.WithKey(ctx, change.Database, plan.Source)
	// Uploads are loaded by a person, so there is nothing to pause.
	if made.Type != file.UploadType || made.Cron != "" {
		plan.Pauses = made
	}
	return plan, err
}

// Undo takes a change back. A deleted table returns under name, or with "" its own.
func (s *Service) Undo(ctx context.Context, actor access.Actor, change EntryRef, name string) (Result, error) {
	db, err := s.Tables.Open(ctx, actor, access.Write, change.Database)
	if err != nil {
		return Result{}, err
	}
	writer, err := db.Writer(ctx)
	if err != nil {
		return Result{}, err
	}
	defer writer.Release()
	plan, err := s.Plan(ctx, actor, change)
	if err := errors.Join(err, plan.Obstacle); err != nil {
		return Result{}, err
	}
	// The pause comes first, so that no crash leaves the source free to redo the load.
	pause := func(paused bool) error {
		if plan.Pauses.ID == 0 {
			return nil
		}
		return s.Sources.SetPaused(context.WithoutCancel(ctx), actor, plan.Pauses.ID, paused)
	}
	if err := pause(true); err != nil {
		return Result{}, err
	}
	entry, err := writer.Undo(ctx, change.EntryID, name)
	if err != nil {
		return Result{}, errors.Join(err, pause(plan.Pauses.Paused))
	}
	if name != "" && plan.Change == storage.Deleted {
		plan.Table = name
	}
	if plan.JobID != 0 {
		line := catalog.LogLine{JobID: plan.JobID, At: s.Clock.Now(), Level: catalog.Info, Text: "Undone by " + actor.Email}
		_ = s.Catalog.AppendLog(ctx, line) // the ledger has it, so the undo stands
	}
	return Result{Plan: plan, Rows: entry.RowsAfter}, nil
}

// Deleted returns a database's deleted tables that can be restored, newest first.
func (s *Service) Deleted(ctx context.Context, actor access.Actor, database string) ([]storage.Reversal, error) {
	db, err := s.Tables.Open(ctx, actor, access.Read, database)
	if err != nil {
		return nil, err
	}
	return db.DeletedTables(ctx)
}

// Restore brings back the table that was last deleted under a name, under another unless that is "".
func (s *Service) Restore(ctx context.Context, actor access.Actor, database, name, as string) (Result, error) {
	deleted, err := s.Deleted(ctx, actor, database)
	if err != nil {
		return Result{}, err
	}
	i := slices.IndexFunc(deleted, func(r storage.Reversal) bool { return r.Table == name })
	if i < 0 {
		return Result{}, fault.New(fault.NotFound, "Database '%s' keeps no deleted table '%s'", database, name)
	}
	return s.Undo(ctx, actor, EntryRef{database, deleted[i].ID}, as)
}
