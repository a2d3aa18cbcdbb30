package source

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"sluice/connectors/file"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// RunOrder says how one run differs from the usual.
type RunOrder struct {
	// ScheduledAt is the tick that the run stands for.
	ScheduledAt time.Time
	DomainKey   string
	// Tables, if set, are the only ones that a source of many loads. FromStart reads them again, whatever their cursors.
	Tables    []string
	FromStart bool
}

// Run starts a source now. If a retry is waiting, that is started instead, so
// that it goes on from its checkpoint; if a run is under way, the error holds a
// *catalog.BusyError.
func (s *Service) Run(ctx context.Context, actor access.Actor, id int64, order RunOrder) (catalog.Job, error) {
	saved, err := s.get(ctx, actor, access.Write, id)
	if err != nil {
		return catalog.Job{}, err
	}
	unusual := len(order.Tables) > 0 || order.FromStart
	if unusual && saved.Table != config.AllTables {
		return catalog.Job{}, fault.New(fault.Invalid, "'%s' loads one table, and only a source of many can run some of them or read them from the start", saved.Name)
	}
	job, err := s.submit(ctx, saved, nil, func(work *catalog.Work, spec *runner.Spec) error {
		work.ScheduledAt, work.DomainKey = order.ScheduledAt, order.DomainKey
		spec.Only, spec.FromStart = order.Tables, order.FromStart
		return nil
	})
	if err != nil && unusual {
		return job, err
	}
	if err != nil {
		return s.Queue.StartWaiting(ctx, err)
	}
	return job, nil
}

// submit queues a run of a source as whoever last saved it, after adjust has had its say.
func (s *Service) submit(ctx context.Context, saved catalog.Source, tick *catalog.Tick, adjust func(*catalog.Work, *runner.Spec) error) (catalog.Job, error) {
	c, err := config.Decode(saved.Config)
	if err != nil {
		return catalog.Job{}, err
	}
	work := catalog.Work{
		Title: saved.Name, Owner: saved.SavedBy, SourceID: saved.ID, ScheduleID: saved.ScheduleID,
		Database: saved.Database, Table: saved.Table, Secrets: saved.Secrets,
	}
	spec := runner.Spec{Config: c, Source: saved.Key, InferTime: saved.InferTime}
	if err := adjust(&work, &spec); err != nil {
		return catalog.Job{}, err
	}
	return s.Runner.Submit(ctx, work, spec, tick)
}

// RunAgain repeats a finished load: a saved source as it is now, but with the job's
// own uploads, and a one-off as it was. A choice from 1 first applies that one of the job's automatic remedies.
func (s *Service) RunAgain(ctx context.Context, actor access.Actor, jobID int64, choice int) (catalog.Job, error) {
	job, err := s.Catalog.Job(ctx, jobID)
	if err != nil {
		return job, err
	}
	if err := cmp.Or(s.Kinds.MayReadDatabases(actor, job), actor.May(access.Write, access.Database(job.Database))); err != nil {
		return catalog.Job{}, access.Hide(err, fmt.Sprint("Job ", jobID))
	}
	if job.Kind != catalog.LoadJob && job.Kind != catalog.TablesJob || !job.Status.Finished() {
		return catalog.Job{}, fault.New(fault.Invalid, "job %d cannot be run again in this way", jobID)
	}
	remedy, err := chosenRemedy(job, choice)
	if err != nil {
		return catalog.Job{}, err
	}
	earlier, err := runner.SpecOf(job.Work)
	if err != nil {
		return catalog.Job{}, err
	}
	if earlier.Task {
		return catalog.Job{}, fault.New(fault.Invalid, "job %d is a task of a workflow; rerun the workflow instead", jobID)
	}
	if earlier.Member != nil {
		return s.runTableAgain(ctx, actor, job, *earlier.Member, remedy)
	}
	repeat := func(_ *catalog.Work, spec *runner.Spec) (err error) {
		spec.Backfill = earlier.Backfill
		if spec.Config.In.Type == file.UploadType && earlier.Config.In.Type == file.UploadType {
			spec.Config.In.Options, spec.Config.In.Parser.Charset = earlier.Config.In.Options, earlier.Config.In.Parser.Charset
		}
		spec.Config, err = spec.Config.WithSettings(remedy.Settings)
		return err
	}
	if job.SourceID == 0 {
		return s.repeatOneOff(ctx, actor, job, repeat)
	}

	saved, err := s.get(ctx, actor, access.Write, job.SourceID)
	if err != nil {
		return catalog.Job{}, err
	}
	if choice == 0 && earlier.Backfill == nil && saved.Type != file.UploadType {
		return s.Run(ctx, actor, saved.ID, RunOrder{})
	}
	if choice != 0 && !remedy.Once {
		if err := s.set(ctx, actor, saved, remedy.Settings); err != nil {
			return catalog.Job{}, err
		}
	}
	return s.submit(ctx, saved, nil, repeat)
}

// repeatOneOff queues a load of no saved source again, after adjust has had its say.
func (s *Service) repeatOneOff(ctx context.Context, actor access.Actor, job catalog.Job, adjust func(*catalog.Work, *runner.Spec) error) (catalog.Job, error) {
	if err := actor.May(access.Use, access.OwnedBy(job.Owner.UserID)); err != nil {
		return catalog.Job{}, err
	}
	spec, err := runner.SpecOf(job.Work)
	if err != nil {
		return catalog.Job{}, err
	}
	work := catalog.Work{Title: job.Title, Owner: job.Owner, Database: job.Database, Table: job.Table, Secrets: job.Secrets}
	if err := adjust(&work, &spec); err != nil {
		return catalog.Job{}, err
	}
	return s.Runner.Submit(ctx, work, spec, nil)
}

// chosenRemedy returns a remedy that changes nothing for the choice 0.
func chosenRemedy(job catalog.Job, choice int) (fault.Remedy, error) {
	offered := fault.Automatic(job.Remedies())
	switch {
	case choice == 0:
		return fault.Remedy{}, nil
	case choice < 0 || choice > len(offered):
		return fault.Remedy{}, fault.New(fault.Invalid, "job %d cannot be run again in this way: its error offers %s",
			job.ID, english.Plural(len(offered), "remedy", "remedies"))
	}
	return offered[choice-1], nil
}

// set changes some keys of a source's config, and leaves its cursor standing.
func (s *Service) set(ctx context.Context, actor access.Actor, saved catalog.Source, settings []fault.Setting) error {
	return s.edit(ctx, actor, saved, func(c config.Config) (config.Config, error) { return c.WithSettings(settings) })
}

func (s *Service) edit(ctx context.Context, actor access.Actor, saved catalog.Source, change func(config.Config) (config.Config, error)) error {
	definition, err := DefinitionOf(saved)
	if err != nil {
		return err
	}
	if definition.Config, err = change(definition.Config); err != nil {
		return err
	}
	_, err = s.Save(ctx, actor, Edit{ID: saved.ID, Definition: definition, Cursor: KeepCursor})
	return err
}
