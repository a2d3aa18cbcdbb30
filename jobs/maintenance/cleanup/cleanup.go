// Package cleanup removes what has expired, and the files in the work folder that
// no catalog row owns.
package cleanup

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/kind"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

const (
	day = 24 * time.Hour
	// scratchLifetime is how long the spools of scratch jobs and unused uploads are kept.
	scratchLifetime = day
	draftLifetime   = 7 * day
	interval        = time.Hour

	retentionSetting     = "retention_days"
	defaultRetentionDays = 30
	longestRetentionDays = 36500
	// auditDays is how long the audit log is kept, unless jobs' logs are kept longer.
	auditDays = 3 * 366
)

type Service struct {
	Catalog *catalog.Catalog
	Kinds   *kind.Registry
	Dir     datadir.Dir
	Clock   clockwork.Clock
}

// RetentionDays is how long jobs' logs, rejects and results are kept.
func (s *Service) RetentionDays(ctx context.Context) (int, error) {
	days := defaultRetentionDays
	err := s.Catalog.Setting(ctx, retentionSetting, &days)
	return days, err
}

func (s *Service) SetRetentionDays(ctx context.Context, actor access.Actor, days int) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	if days < 1 || days > longestRetentionDays {
		return fault.Field(retentionSetting, "must be a number of days from 1 to %d", longestRetentionDays)
	}
	previous, err := s.RetentionDays(ctx)
	if err != nil {
		return err
	}
	audit.Changed(ctx, retentionSetting, previous, days)
	return s.Catalog.SaveSetting(ctx, retentionSetting, days)
}

// Run sweeps every hour until ctx ends.
func (s *Service) Run(ctx context.Context) {
	for {
		select {
		case <-s.Clock.After(interval):
		case <-ctx.Done():
			return
		}
		// A file that is still being written has no row yet, so only old ones are strays.
		if err := s.Sweep(ctx, s.Clock.Now().Add(-interval)); err != nil && ctx.Err() == nil {
			slog.Error("remove expired data", "error", err)
		}
	}
}

// Sweep expires rows, then removes the ownerless files last changed before a
// time. A zero time, for start-up, removes them all.
func (s *Service) Sweep(ctx context.Context, before time.Time) error {
	now := s.Clock.Now()
	days, err := s.RetentionDays(ctx)
	if err != nil {
		return err
	}
	oldestJob, err := s.Catalog.OldestKeptJob(ctx, now.Add(-time.Duration(days)*day))
	if err != nil {
		return err
	}
	if err := cmp.Or(
		s.Catalog.ExpireSessions(ctx, now),
		s.Catalog.ExpireDrafts(ctx, now.Add(-draftLifetime)),
		s.Catalog.DeleteUnusedUploads(ctx, now.Add(-scratchLifetime)),
		s.Catalog.ExpireJobDetails(ctx, oldestJob),
		s.Catalog.ExpireAudit(ctx, now.AddDate(0, 0, -max(days, auditDays))),
	); err != nil {
		return err
	}
	// Files are listed before their owners, so that a job that starts in between loses nothing, whatever the clock does.
	ownable, ownableErr := pathsIn(s.Dir.Uploads(), s.Dir.Spools())
	results, resultsErr := pathsIn(s.Dir.Results())
	temporary, temporaryErr := pathsIn(s.Dir.Temp())
	owned, err := s.owned(ctx, now)
	if err != nil {
		return err
	}
	keptResult := func(name string) bool {
		id, _ := strconv.ParseInt(name, 10, 64)
		return id >= oldestJob
	}
	return errors.Join(
		ownableErr, resultsErr, temporaryErr,
		removeStrays(ownable, before, func(name string) bool { return owned[name] }),
		removeStrays(results, before, keptResult),
		removeStrays(temporary, before, func(string) bool { return !before.IsZero() }),
	)
}

// owned returns the ids of the uploads and spools that are still wanted.
func (s *Service) owned(ctx context.Context, now time.Time) (map[string]bool, error) {
	uploads, err := s.Catalog.Uploads(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err := s.Catalog.UnfinishedJobs(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range s.Kinds.Scratch() {
		recent, err := s.Catalog.Jobs(ctx, catalog.JobFilter{Kind: name, Created: record.Range{Start: now.Add(-scratchLifetime)}})
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, recent...)
	}
	owned := map[string]bool{}
	for _, upload := range uploads {
		owned[upload.ID] = true
	}
	for _, job := range jobs {
		owned[job.LoadID] = true
	}
	return owned, nil
}

func pathsIn(folders ...string) (paths []string, err error) {
	for _, folder := range folders {
		entries, readErr := os.ReadDir(folder)
		err = errors.Join(err, readErr)
		for _, entry := range entries {
			paths = append(paths, filepath.Join(folder, entry.Name()))
		}
	}
	return paths, err
}

func removeStrays(paths []string, before time.Time, keep func(name string) bool) (err error) {
	for _, path := range paths {
		if keep(filepath.Base(path)) {
			continue
		}
		if info, gone := os.Lstat(path); gone == nil && (before.IsZero() || info.ModTime().Before(before)) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
