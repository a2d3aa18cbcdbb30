// Package bulk takes rows that clients send as gzipped MessagePack: in sessions,
// whose parts are checked and then committed together, and as streaming imports.
package bulk

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/load"
	"sluice/jobs/team/access"
)

const (
	workers     = 2
	longestName = 512
)

type Service struct {
	Catalog  *catalog.Catalog
	Storage  *storage.Storage
	Loader   *load.Loader
	Kinds    *kind.Registry
	Queue    *jobs.Queue
	Accounts *access.Accounts
	Dir      datadir.Dir
	Clock    clockwork.Clock

	// moving is held from the look at a session's status to the change that it allows.
	moving sync.Mutex
	// rejecting is held by the streaming import that is adding invalid rows to a job.
	rejecting sync.Mutex
	// withheld has, by its job's id, when the failure of a commit was last kept from its sender.
	withheld    map[int64]time.Time
	withholding sync.Mutex
}

// Create opens a session for a table that exists.
func (s *Service) Create(ctx context.Context, actor access.Actor, name, database, table string) error {
	if err := actor.May(access.Write, access.Database(database)); err != nil {
		return err
	}
	if err := s.CheckNewName(ctx, name); err != nil {
		return err
	}
	if _, err := s.table(ctx, database, table); err != nil {
		return err
	}
	return s.Catalog.CreateBulkImport(ctx, catalog.BulkImport{
		Name: name, Database: database, Table: table, OwnerID: actor.UserID, LoadID: rand.Text(), CreatedAt: s.Clock.Now(),
	})
}

// CheckNewName refuses a name that no new session can have.
func (s *Service) CheckNewName(ctx context.Context, name string) error {
	if err := checkName("name", name); err != nil {
		return err
	}
	if _, err := s.Catalog.BulkImport(ctx, name); err == nil {
		return fault.New(fault.Conflict, "Bulk import session '%s' already exists", name)
	}
	return nil
}

// checkName admits what can be one part of a URL's path.
func checkName(field, name string) error {
	odd := func(r rune) bool { return r == '/' || r == utf8.RuneError || unicode.IsControl(r) }
	if strings.Trim(name, ". ") == "" || len(name) > longestName || strings.ContainsFunc(name, odd) {
		return fault.Field(field, "must be 1 to %d bytes of text, without / or control characters", longestName)
	}
	return nil
}

// List returns the sessions that the actor may see, oldest first.
func (s *Service) List(ctx context.Context, actor access.Actor) ([]Session, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	stored, err := s.Catalog.BulkImports(ctx)
	if err != nil {
		return nil, err
	}
	stored = slices.DeleteFunc(stored, func(b catalog.BulkImport) bool { return may(actor, access.Read, b) != nil })
	sessions := make([]Session, len(stored))
	for i := range stored {
		if sessions[i], err = s.describe(ctx, stored[i]); err != nil {
			return nil, err
		}
	}
	return sessions, nil
}

func (s *Service) Get(ctx context.Context, actor access.Actor, name string) (Session, error) {
	return s.find(ctx, actor, access.Read, name)
}

func (s *Service) find(ctx context.Context, actor access.Actor, action access.Action, name string) (Session, error) {
	if err := actor.May(action, access.Object{}); err != nil {
		return Session{}, err
	}
	stored, err := s.Catalog.BulkImport(ctx, name)
	if err == nil {
		err = access.Hide(may(actor, action, stored), "Bulk import session '"+name+"'")
	}
	if err != nil {
		return Session{}, err
	}
	return s.describe(ctx, stored)
}

// may opens a session to all who may use its database, but keeps an import-only key to its user's.
func may(actor access.Actor, action access.Action, session catalog.BulkImport) error {
	if err := actor.May(action, access.Database(session.Database)); err != nil || !actor.ImportOnly {
		return err
	}
	return actor.May(access.Use, access.OwnedBy(session.OwnerID))
}

// move changes a session, while nothing else does. Once begun, it ends even if the caller has gone.
func (s *Service) move(ctx context.Context, actor access.Actor, name string, change func(context.Context, Session) error) error {
	s.moving.Lock()
	defer s.moving.Unlock()
	session, err := s.find(ctx, actor, access.Write, name)
	if err != nil {
		return err
	}
	return change(context.WithoutCancel(ctx), session)
}

// Freeze makes a session refuse uploads.
func (s *Service) Freeze(ctx context.Context, actor access.Actor, name string) error {
	return s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if err := session.require("frozen", Uploading); err != nil {
			return err
		}
		session.Frozen = true
		return s.Catalog.SaveBulkImport(ctx, session.BulkImport)
	})
}

// Unfreeze lets a session take uploads again, and forgets what a perform found.
func (s *Service) Unfreeze(ctx context.Context, actor access.Actor, name string) error {
	return s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if err := session.require("unfrozen", Uploading, Ready); err != nil {
			return err
		}
		session.Frozen, session.PerformJobID, session.CommitJobID = false, 0, 0
		return s.Catalog.SaveBulkImport(ctx, session.BulkImport)
	})
}

// Perform queues a check of a session's parts, in place of any earlier one.
func (s *Service) Perform(ctx context.Context, actor access.Actor, name string) (job catalog.Job, err error) {
	err = s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if err := session.require("performed", Uploading, Performing, Ready); err != nil {
			return err
		}
		if err := s.stopPerform(ctx, session); err != nil {
			return err
		}
		job, err = s.submit(ctx, actor, catalog.PerformJob, session, nil)
		return err
	})
	return job, err
}

// PerformAndCommit queues one job that does both in one reading of the parts. If it
// meets an error record or part, it loads nothing and leaves the session ready.
func (s *Service) PerformAndCommit(ctx context.Context, actor access.Actor, name string) (catalog.Job, error) {
	return s.performAndCommit(ctx, actor, name, nil)
}

func (s *Service) performAndCommit(ctx context.Context, actor access.Actor, name string, spec json.RawMessage) (job catalog.Job, err error) {
	err = s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if err := session.require("performed", Uploading); err != nil {
			return err
		}
		session.PerformJobID = 0
		job, err = s.submit(ctx, actor, catalog.CommitJob, session, spec)
		return err
	})
	return job, err
}

// Delete removes a session and its parts. Rows that it committed stay. It waits
// for a commit that is under way, and keeps the session if that fails, or has just failed after its reply.
func (s *Service) Delete(ctx context.Context, actor access.Actor, name string) error {
	session, err := s.find(ctx, actor, access.Write, name)
	if err != nil {
		return err
	}
	if session.Status == Committing {
		if err := s.startRetry(ctx, session.Job); err != nil {
			return err
		}
		job, err := s.Queue.Await(ctx, session.CommitJobID)
		if err != nil {
			return err
		}
		if job.Status.Finished() && job.Status != catalog.Success {
			return keptForFailure(name, job)
		}
	}
	s.withholding.Lock()
	unseen := s.failedUnseen(actor, session)
	s.withholding.Unlock()
	if unseen {
		return keptForFailure(name, session.Job)
	}
	return s.move(ctx, actor, name, func(ctx context.Context, session Session) error {
		if err := session.require("deleted", Uploading, Performing, Ready, Committed); err != nil {
			return err
		}
		parts, err := s.Catalog.BulkParts(ctx, session.ID)
		if err == nil {
			err = s.stopPerform(ctx, session)
		}
		if err == nil {
			err = s.Catalog.DeleteBulkImport(ctx, session.ID)
		}
		if err == nil {
			s.removeFiles(parts...)
		}
		return err
	})
}

func keptForFailure(name string, commit catalog.Job) error {
	return fault.New(fault.Conflict, "Bulk import session '%s' is kept, since its commit failed: %s", name, commit.Error)
}

func (s *Service) stopPerform(ctx context.Context, session Session) (err error) {
	if session.Status == Performing {
		_, err = s.Queue.Kill(ctx, session.PerformJobID)
	}
	return err
}

// submit queues a job, whose title is how it finds its session.
func (s *Service) submit(ctx context.Context, actor access.Actor, kind catalog.JobKind, session Session, spec json.RawMessage) (catalog.Job, error) {
	work := catalog.Work{Kind: kind, Title: session.Name, Owner: actor.Principal, Database: session.Database, Table: session.Table, LoadID: session.LoadID, Spec: spec}
	return s.Queue.SubmitWith(work, func(job *catalog.Job) error { return s.Catalog.CreateBulkJob(ctx, job, session.BulkImport) })
}

func (s *Service) table(ctx context.Context, database, name string) (storage.Table, error) {
	db, err := s.Storage.Database(ctx, database)
	if err != nil {
		return storage.Table{}, err
	}
	return db.Table(ctx, name)
}
