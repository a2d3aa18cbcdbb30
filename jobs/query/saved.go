package query

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

const maxNameLength = 200

// Saved is a query under a name. Its ID is 0 until it is first saved.
type Saved struct {
	ID   int64
	Name string
	Order
	Schedule schedule.Plan
	Paused   bool
	// DueAt and LastJobID say how it stands, and are not saved from here.
	DueAt     time.Time
	LastJobID int64
}

func savedOf(q catalog.SavedQuery) Saved {
	return Saved{
		ID: q.ID, Name: q.Name, Order: stored(catalog.Work{Database: q.Database, Spec: q.Spec}),
		Schedule: schedule.PlanOf(q.Timing), Paused: q.Paused, DueAt: q.DueAt, LastJobID: q.LastJobID,
	}
}

// List returns the saved queries that the actor may read, by name.
func (s *Service) List(ctx context.Context, actor access.Actor) (readable []Saved, err error) {
	all, err := s.Catalog.SavedQueries(ctx)
	for _, q := range all {
		if saved := savedOf(q); saved.allows(actor, access.Read) == nil {
			readable = append(readable, saved)
		}
	}
	return readable, err
}

func (s *Service) Find(ctx context.Context, actor access.Actor, id int64) (Saved, error) {
	return s.find(ctx, actor, access.Read, id)
}

func (s *Service) find(ctx context.Context, actor access.Actor, action access.Action, id int64) (Saved, error) {
	q, err := s.Catalog.SavedQuery(ctx, id)
	if err == nil {
		err = access.Hide(savedOf(q).allows(actor, action), fmt.Sprint("Query ", id))
	}
	if err != nil {
		return Saved{}, err
	}
	return savedOf(q), nil
}

// Save stores a query and returns its id. Scheduled runs act as the actor from now on.
func (s *Service) Save(ctx context.Context, actor access.Actor, saved Saved) (id int64, err error) {
	if err := actor.May(access.Write, access.Database(saved.Database)); err != nil {
		return 0, err
	}
	var before Saved
	if saved.ID != 0 {
		if before, err = s.find(ctx, actor, access.Write, saved.ID); err != nil {
			return 0, err
		}
	}
	var badName error
	saved.Name = strings.TrimSpace(saved.Name)
	if saved.Name == "" || utf8.RuneCountInString(saved.Name) > maxNameLength {
		badName = fault.Field("name", "Give the query a name, of at most %d characters", maxNameLength)
	}
	if err := errors.Join(badName, s.check(ctx, actor, saved.Order), saved.Schedule.Check()); err != nil {
		return 0, err
	}
	q := catalog.SavedQuery{
		ID: saved.ID, Name: saved.Name, Database: saved.Database, Spec: saved.work(actor.Principal).Spec,
		SavedBy: actor.Principal, Timing: saved.Schedule.Timing(s.Clock.Now(), saved.Paused),
	}
	defer s.Scheduler.Wake()
	err = s.Catalog.SaveQuery(ctx, &q, saved.Schedule != before.Schedule || saved.Paused != before.Paused)
	return q.ID, err
}

// Delete removes a saved query. Its jobs and what they wrote stay.
func (s *Service) Delete(ctx context.Context, actor access.Actor, id int64) error {
	if _, err := s.find(ctx, actor, access.Write, id); err != nil {
		return err
	}
	return s.Catalog.DeleteSavedQuery(ctx, id)
}

// Run queues a saved query as the actor. While it has a job under way, the
// error is a fault.Conflict holding a *catalog.BusyError.
func (s *Service) Run(ctx context.Context, actor access.Actor, id int64) (catalog.Job, error) {
	saved, err := s.Find(ctx, actor, id)
	if err == nil {
		err = s.check(ctx, actor, saved.Order)
	}
	if err != nil {
		return catalog.Job{}, err
	}
	return s.submit(ctx, saved, actor.Principal, nil)
}

// Runs returns the ids of a saved query's newest jobs.
func (s *Service) Runs(ctx context.Context, actor access.Actor, id int64, most int) ([]int64, error) {
	if _, err := s.Find(ctx, actor, id); err != nil {
		return nil, err
	}
	return s.Catalog.QueryRuns(ctx, id, most)
}

func (s *Service) submit(ctx context.Context, saved Saved, owner catalog.Principal, tick *catalog.Tick) (catalog.Job, error) {
	work := saved.work(owner)
	work.Title = saved.Name
	return s.Queue.SubmitWith(work, func(job *catalog.Job) error { return s.Catalog.CreateQueryRun(ctx, saved.ID, job, tick) })
}
