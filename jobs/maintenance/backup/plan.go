package backup

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

const mostKept = 1000

// Plan is what an admin chooses.
type Plan struct {
	schedule.Plan
	// Folder is empty for the data directory's own.
	Folder string
	Keep   int
}

// State is how backups stand.
type State struct {
	Plan
	Paused        bool
	NextAt        time.Time
	DefaultFolder string
	Files         []File
	// Earlier are the backups in the folders that were used before.
	Earlier []File
	// Unreadable says why the folder cannot be listed.
	Unreadable string
	// Last is the newest job, if there has been one.
	Last     catalog.Job
	Progress jobs.Progress
}

func (s *Service) State(ctx context.Context, actor access.Actor) (State, error) {
	plan, err := s.plan(ctx, actor)
	if err != nil {
		return State{}, err
	}
	state := State{
		Plan:   Plan{Plan: schedule.PlanOf(plan.Timing), Folder: plan.Folder, Keep: plan.Keep},
		Paused: plan.Paused, NextAt: plan.DueAt, DefaultFolder: s.Dir.Backups(), Earlier: s.earlierFiles(plan),
	}
	newest, err := s.Catalog.Jobs(ctx, catalog.JobFilter{Kind: catalog.BackupJob, Limit: 1})
	if len(newest) > 0 {
		state.Last, state.Progress = newest[0], s.Queue.Progress(newest[0].ID)
	}
	// The files are listed second, so that a finished job's is among them.
	var unreadable error
	state.Files, unreadable = s.folder(plan).list()
	if unreadable != nil {
		state.Unreadable = unreadable.Error()
	}
	return state, err
}

func (s *Service) plan(ctx context.Context, actor access.Actor) (catalog.BackupPlan, error) {
	if err := mayManage(actor); err != nil {
		return catalog.BackupPlan{}, err
	}
	return s.Catalog.BackupPlan(ctx)
}

// Save stores a plan and starts its schedule, also if that was paused.
func (s *Service) Save(ctx context.Context, actor access.Actor, wanted Plan) error {
	plan, err := s.plan(ctx, actor)
	if err != nil {
		return err
	}
	mistakes := []error{wanted.Check()}
	if wanted.Keep < 1 || wanted.Keep > mostKept {
		mistakes = append(mistakes, fault.Field("keep", "must be a number from 1 to %d", mostKept))
	}
	if wanted.Folder != "" {
		mistakes = append(mistakes, s.checkFolder(wanted.Folder))
	}
	if err := errors.Join(mistakes...); err != nil {
		return err
	}
	audit.Changed(ctx, "cron", plan.Cron, wanted.Cron)
	audit.Changed(ctx, "keep", plan.Keep, wanted.Keep)
	audit.Changed(ctx, "folder", plan.Folder, wanted.Folder)
	s.turnTo(&plan, wanted.Folder)
	plan.Keep = wanted.Keep
	plan.SavedBy = actor.Principal
	plan.Timing = wanted.Timing(s.Clock.Now(), false)
	defer s.Scheduler.Wake()
	return s.Catalog.SaveBackupPlan(ctx, plan)
}

func (s *Service) checkFolder(path string) error {
	if !filepath.IsAbs(path) {
		return fault.Field("folder", "must be a full path on the server, such as /mnt/backups")
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, os.ErrNotExist) {
		return fault.Field("folder", "must be a folder that exists on the server")
	}
	if err != nil {
		return fault.Field("folder", "must be a folder that Sluice may open: %w", err)
	}
	if within, err := filepath.Rel(string(s.Dir), resolved); err == nil && filepath.IsLocal(within) {
		return fault.Field("folder", "must be outside the data directory; leave it empty for the backups folder there")
	}
	trial, err := os.CreateTemp(path, "sluice-")
	if err != nil {
		return fault.Field("folder", "must be a folder that Sluice may write to: %w", err)
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}
