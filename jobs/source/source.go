// Package source keeps saved sources and starts their runs.
package source

import (
	"context"
	"fmt"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/schedule"
	"sluice/jobs/source/config"
	"sluice/jobs/source/runner"
	"sluice/jobs/source/tableset"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog   *catalog.Catalog
	Storage   *storage.Storage
	Kinds     *kind.Registry
	Queue     *jobs.Queue
	Runner    *runner.Service
	TableSets *tableset.Service
	Scheduler *schedule.Scheduler
	Clock     clockwork.Clock
}

// Definition is all that a person says about a source.
type Definition struct {
	Name            string
	Config          config.Config
	Database, Table string
	Schedule        schedule.Plan
	// InferTime applies the td commands' rule for a table's time.
	InferTime bool
}

// DefinitionOf returns a saved source's definition, with its secrets masked.
func DefinitionOf(saved catalog.Source) (Definition, error) {
	c, err := config.Decode(saved.Config)
	return Definition{
		Name: saved.Name, Config: c, Database: saved.Database, Table: saved.Table,
		Schedule: schedule.PlanOf(saved.Timing), InferTime: saved.InferTime,
	}, err
}

// Summary is a source with its newest run, whose ID is 0 if it has had none.
type Summary struct {
	catalog.Source
	LastJob catalog.Job
}

func (s *Service) List(ctx context.Context, actor access.Actor, filter catalog.SourceFilter) ([]Summary, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	filter.Except = actor.Closed
	sources, err := s.Catalog.Sources(ctx, filter)
	if err != nil {
		return nil, err
	}
	ids := make([]int64, len(sources))
	for i, saved := range sources {
		ids[i] = saved.LastJobID
	}
	lastJobs, err := s.Catalog.Jobs(ctx, catalog.JobFilter{IDs: ids})
	byID := map[int64]catalog.Job{}
	for _, job := range lastJobs {
		// A source may have moved here from a restricted database.
		if actor.Can(access.Read, access.Database(job.Database)) {
			byID[job.ID] = job
		}
	}
	summaries := make([]Summary, len(sources))
	for i, saved := range sources {
		summaries[i] = Summary{Source: saved, LastJob: byID[saved.LastJobID]}
	}
	return summaries, err
}

// Labels is List for a page that only names the sources.
func (s *Service) Labels(ctx context.Context, actor access.Actor, filter catalog.SourceFilter) ([]catalog.SourceLabel, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	filter.Except = actor.Closed
	labels, err := s.Catalog.SourceLabels(ctx, filter)
	if err != nil || filter.Database == "" || !actor.Can(access.Read, access.Database(filter.Database)) {
		return labels, err
	}
	ofMany, err := s.Catalog.SourceTableLabels(ctx, filter.Database, filter.Table)
	return append(labels, ofMany...), err
}

func (s *Service) Count(ctx context.Context, actor access.Actor, filter catalog.SourceFilter) (int, error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return 0, err
	}
	filter.Except = actor.Closed
	return s.Catalog.CountSources(ctx, filter)
}

func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (catalog.Source, error) {
	return s.get(ctx, actor, access.Read, id)
}

func (s *Service) ByName(ctx context.Context, actor access.Actor, name string) (catalog.Source, error) {
	saved, err := s.Catalog.SourceByName(ctx, name)
	if err != nil {
		return saved, err
	}
	return saved, access.Hide(actor.May(access.Read, access.Database(saved.Database)), "Source '"+name+"'")
}

func (s *Service) get(ctx context.Context, actor access.Actor, action access.Action, id int64) (catalog.Source, error) {
	saved, err := s.Catalog.Source(ctx, id)
	if err == nil {
		err = access.Hide(actor.May(access.Read, access.Database(saved.Database)), fmt.Sprint("Source ", id))
	}
	if err == nil && action == access.Write {
		err = s.mayChange(ctx, actor, saved)
	}
	if err != nil {
		return catalog.Source{}, err
	}
	return saved, nil
}

// Delete removes a source and cancels its run. Its table and its jobs stay.
func (s *Service) Delete(ctx context.Context, actor access.Actor, id int64) error {
	if _, err := s.get(ctx, actor, access.Write, id); err != nil {
		return err
	}
	if err := s.Catalog.DeleteSource(ctx, id); err != nil {
		return err
	}
	return s.cancelRuns(ctx, id, catalog.Unfinished...)
}

// SetPaused stops or resumes a schedule. Ticks that pass while it is paused are not made up.
func (s *Service) SetPaused(ctx context.Context, actor access.Actor, id int64, paused bool) error {
	saved, err := s.get(ctx, actor, access.Write, id)
	if err != nil || saved.Paused == paused {
		return err
	}
	if err := s.reschedule(ctx, id, schedule.PlanOf(saved.Timing), paused); err != nil || !paused {
		return err
	}
	return s.cancelRuns(ctx, id, catalog.Queued)
}

func (s *Service) reschedule(ctx context.Context, id int64, plan schedule.Plan, paused bool) error {
	defer s.Scheduler.Wake()
	_, err := s.Catalog.SetTiming(ctx, catalog.SourceSubject, id, plan.Timing(s.Clock.Now(), paused))
	return err
}

func (s *Service) cancelRuns(ctx context.Context, id int64, statuses ...catalog.Status) error {
	runs, err := s.Catalog.Jobs(ctx, catalog.JobFilter{SourceID: id, Statuses: statuses})
	for _, run := range runs {
		if err := s.Queue.Cancel(ctx, run.ID); err != nil {
			return err
		}
	}
	return err
}
