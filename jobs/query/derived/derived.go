// Package derived keeps derived tables up to date, and runs the saved queries that
// follow their tables. What is owed is always worked out from the tables' stamps,
// so no crash can lose a rebuild.
package derived

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"os"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs"
	"sluice/jobs/kind"
	"sluice/jobs/query"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

// RebuildJob brings one derived table up to date.
const RebuildJob catalog.JobKind = "rebuild"

const workers = 2

type Service struct {
	Catalog   *catalog.Catalog
	Storage   *storage.Storage
	Kinds     *kind.Registry
	Queue     *jobs.Queue
	Scheduler *schedule.Scheduler
	Queries   *query.Service
	Clock     clockwork.Clock

	wake chan struct{}
	// looking is held during one look at what is owed, and guards dueSince.
	looking sync.Mutex
	// dueSince has, by schedule, when each that is kept waiting was first found due.
	dueSince map[int64]time.Time

	// listing is held while the catalog is told of derived tables.
	listing sync.Mutex

	mu sync.Mutex
	// unlisted has the databases whose derived tables the catalog may not know.
	unlisted map[string]bool
	// changedAt has the tables that have only just changed.
	changedAt map[storage.Place]time.Time
}

// Register adds rebuilds to the kinds of job, and starts to listen for changes.
func (s *Service) Register() {
	s.wake, s.unlisted, s.changedAt = make(chan struct{}, 1), map[string]bool{}, map[storage.Place]time.Time{}
	s.Kinds.Add(kind.Kind{
		Name: RebuildJob, Label: "Rebuild",
		Handler:   jobs.Handler{Workers: workers, Run: s.run, Retried: true, Recover: s.recover},
		Databases: func(job catalog.Job) []string { return query.ReportOf(job).Others },
		RunAgain: func(ctx context.Context, actor access.Actor, job catalog.Job, _ kind.Again) (catalog.Job, error) {
			return s.Rebuild(ctx, actor, storage.Place{Database: job.Database, Table: job.Table})
		},
		MayRunAgain: func(ctx context.Context, actor access.Actor, job catalog.Job) bool {
			_, deleted := s.Catalog.Schedule(ctx, job.ScheduleID)
			return deleted == nil && actor.Can(access.Write, access.Database(job.Database))
		},
	})
	s.Scheduler.Add(schedule.Subject{
		Name: catalog.DerivedSubject, Describe: s.describe,
		// No tick is ever due: the watcher starts each rebuild.
		Prepare: func(context.Context, *schedule.Firing) (schedule.Start, error) { return nil, nil }, //nolint:nilnil // none is owed
	})
	s.Storage.Listen(s.notice)
	s.Queries.CatchUp = s.catchUp
}

func (s *Service) describe(ctx context.Context, id int64) (schedule.Description, error) {
	row, err := s.Catalog.DerivedTable(ctx, id)
	name := row.Database + "." + row.Table
	return schedule.Description{
		Name: name, Title: "Derived table '" + name + "'", Path: "/databases/" + row.Database + "/" + row.Table, Database: row.Database, Table: row.Table,
	}, err
}

// attempt is a rebuild's spec: all that must change before a failed one is worth trying again.
type attempt struct {
	SQL    string   `json:"sql"`
	Stamps []string `json:"stamps"`
	// Exposed says that the table would show a restricted database to others.
	Exposed bool `json:"exposed,omitempty"`
}

func attemptOf(job catalog.Job) (spec attempt) {
	_ = json.Unmarshal(job.Spec, &spec) // submit wrote it
	return spec
}

// submit queues a rebuild. One with a time is unattended, and so is retried and alerts.
func (s *Service) submit(ctx context.Context, f *follower, owner catalog.Principal, scheduledAt time.Time) (catalog.Job, error) {
	place := f.outputs[0]
	work := catalog.Work{
		Kind: RebuildJob, Title: place.String(), Owner: owner, Database: place.Database, Table: place.Table,
		ScheduleID: f.ScheduleID, ScheduledAt: scheduledAt, LoadID: rand.Text(),
	}
	work.Spec, _ = json.Marshal(f.attempt) // plain values
	return s.Queue.Submit(ctx, work, nil)
}

func (s *Service) run(ctx context.Context, run *jobs.Run) error {
	err := s.Queries.Rebuild(ctx, run)
	if err == nil || ctx.Err() != nil {
		return err
	}
	table, lookup := s.Storage.Table(ctx, storage.Place{Database: run.Database, Table: run.Table})
	gone := fault.KindOf(lookup) == fault.NotFound || lookup == nil && !table.IsDerived()
	if gone || lookup == nil && table.Definition.SQL != attemptOf(catalog.Job{Work: run.Work}).SQL {
		run.Logf("The table was deleted, renamed or given another query meanwhile, so this rebuild is not needed")
		return nil
	}
	return err
}

func (s *Service) recover(ctx context.Context, job *catalog.Job) (bool, error) {
	// The rows on their way to the table are of no use to anyone now, and there may be none.
	_ = os.Remove(s.Queries.Dir.Result(job.ID))
	entry, committed, err := s.Storage.Committed(ctx, job.Database, job.LoadID)
	if committed {
		job.Counts = entry.Counts
	}
	return committed, err
}

// Rebuild queues a derived table's rebuild, whether or not anything has changed. While
// it has one under way, the error is a fault.Conflict holding a *catalog.BusyError.
func (s *Service) Rebuild(ctx context.Context, actor access.Actor, place storage.Place) (catalog.Job, error) {
	if err := actor.May(access.Write, access.Database(place.Database)); err != nil {
		return catalog.Job{}, err
	}
	all, err := s.survey(ctx)
	if err != nil {
		return catalog.Job{}, err
	}
	f := all.derived(place)
	if f == nil {
		return catalog.Job{}, fault.New(fault.NotFound, "'%s' is not a derived table", place)
	}
	job, err := s.submit(ctx, f, actor.Principal, time.Time{})
	if err != nil {
		return s.Queue.StartWaiting(ctx, err)
	}
	return job, nil
}
