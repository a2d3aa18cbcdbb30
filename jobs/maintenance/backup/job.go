package backup

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"

	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/jobs"
	"sluice/jobs/team/access"
)

// spec is what a backup job is told. The rest it takes from the plan when it runs.
type spec struct {
	// Notes open the job's log.
	Notes []string `json:"notes,omitempty"`
}

// Start queues a backup into the plan's folder, or starts the retry that is waiting.
func (s *Service) Start(ctx context.Context, actor access.Actor) (catalog.Job, error) {
	plan, err := s.plan(ctx, actor)
	if err != nil {
		return catalog.Job{}, err
	}
	job, err := s.submit(ctx, catalog.Work{Owner: actor.Principal, ScheduleID: plan.ScheduleID}, nil, nil)
	if err != nil {
		return s.Queue.StartWaiting(ctx, err)
	}
	return job, nil
}

func (s *Service) submit(ctx context.Context, work catalog.Work, notes []string, tick *catalog.Tick) (catalog.Job, error) {
	work.Kind, work.Title = catalog.BackupJob, "Backup"
	work.Spec, _ = json.Marshal(spec{Notes: notes}) // plain values
	return s.Queue.Submit(ctx, work, tick)
}

func (s *Service) run(ctx context.Context, run *jobs.Run) error {
	var told spec
	if err := json.Unmarshal(run.Spec, &told); err != nil {
		return err
	}
	for _, note := range told.Notes {
		run.Logf("%s", note)
	}
	actor, err := s.Accounts.ByPrincipal(ctx, run.Owner)
	if err == nil {
		err = mayManage(actor)
	}
	if err != nil {
		return fault.New(fault.Forbidden, "backups act as whoever last saved their settings, so an admin must save those again: %w", err)
	}
	plan, err := s.Catalog.BackupPlan(ctx)
	if err != nil {
		return err
	}
	folder := s.folder(plan)
	if err := folder.removePartial(); err != nil {
		return explain(err)
	}
	name := folder.name(run.Now(), run.ID)
	err = datadir.StreamFile(filepath.Join(folder.path, name), func(out io.Writer) error { return s.write(ctx, out, false, run.Progress) })
	if err != nil {
		return err
	}
	run.Logf("Wrote %s, without the secret key", name)
	if removed, err := folder.prune(plan.Keep, name); err != nil {
		run.Flagf("Older backups could not be removed: %v", err)
	} else if removed > 0 {
		run.Logf("Older backups removed: %d", removed)
	}
	return nil
}
