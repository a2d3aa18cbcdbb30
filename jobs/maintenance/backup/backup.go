// Package backup copies a data directory into one archive, when asked and on a
// schedule, and puts one back.
package backup

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog   *catalog.Catalog
	Storage   *storage.Storage
	Kinds     *kind.Registry
	Queue     *jobs.Queue
	Scheduler *schedule.Scheduler
	Accounts  *access.Accounts
	Dir       datadir.Dir
	Clock     clockwork.Clock
	// SecretKey is set if it is used in place of the key file.
	SecretKey string
	Version   string

	// streaming bounds the disk that callers can tie up.
	streaming sync.Mutex
}

// Progress is told how a backup is getting on.
type Progress func(doing string, done, total int64)

// Register adds backups to the kinds of job, and their plan to the scheduler.
func (s *Service) Register() {
	s.Kinds.Add(kind.Kind{
		Name: catalog.BackupJob, Label: "Backup",
		Handler: jobs.Handler{Workers: 1, Run: s.run, Retried: true},
		MayRead: mayReadJob,
	})
	s.Scheduler.Add(s.Subject())
}

func mayReadJob(_ context.Context, actor access.Actor, _ catalog.Job) error {
	if !actor.Can(access.Administer, access.Object{}) {
		return fault.New(fault.NotFound, "a backup's log may name any database")
	}
	return nil
}

func mayManage(actor access.Actor) error { return actor.May(access.Administer, access.Object{}) }

// Stream writes a new backup, and keeps no copy.
func (s *Service) Stream(ctx context.Context, actor access.Actor, withKey bool, out io.Writer) error {
	if err := mayManage(actor); err != nil {
		return err
	}
	// The key opens every member's credentials, which no admin may read.
	if withKey && !actor.Can(access.ReadAnyPath, access.Object{}) {
		return fault.New(fault.Forbidden, "only the data directory's owner may take the secret key").
			WithRemedy(fault.Do("Do it on the server", fault.RunOnServer, fault.Target{}))
	}
	if !s.streaming.TryLock() {
		return fault.New(fault.Conflict, "another backup is being sent; try again when it has ended")
	}
	defer s.streaming.Unlock()
	return s.write(ctx, out, withKey, func(string, int64, int64) {})
}

func (s *Service) write(ctx context.Context, out io.Writer, withKey bool, progress Progress) error {
	// Start-up empties this folder, should a crash leave anything.
	scratch, err := os.MkdirTemp(s.Dir.Temp(), "backup")
	if err != nil {
		return explain(err)
	}
	defer os.RemoveAll(scratch)
	manifest := Manifest{Format: format, Version: s.Version, CreatedAt: s.Clock.Now().UTC()}
	staged := datadir.Dir(scratch)
	if err := s.snapshot(ctx, staged, progress); err != nil {
		return explain(err)
	}
	if withKey {
		if err := s.copyKey(staged); err != nil {
			return explain(err)
		}
	}
	return pack(ctx, out, staged, manifest, progress)
}

func (s *Service) copyKey(to datadir.Dir) error {
	if s.SecretKey != "" {
		return datadir.WriteFile(to.SecretKey(), []byte(s.SecretKey))
	}
	return pin(s.Dir.SecretKey(), to.SecretKey())
}

// explain lets an admin read a cause, such as a full disk, that would otherwise only be logged.
func explain(err error) error { return fault.New(fault.Conflict, "no backup was made: %w", err) }
