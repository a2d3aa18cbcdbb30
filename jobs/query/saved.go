package query

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/query/inputs"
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
	// OnChange runs it when a table that it reads changes, in place of a schedule.
	OnChange bool
	Paused   bool
	// Seen, if set, is the Version that an edit started from. Save refuses to undo a later one.
	Seen string
	// DueAt and Standing say how it stands, and are not saved from here.
	DueAt time.Time
	catalog.Standing
}

// Version changes with anything that Save stores.
func (s Saved) Version() string {
	stored := fmt.Appendf(s.work(catalog.Principal{}).Spec, "%q %q %v %t %t", s.Name, s.Database, s.Schedule, s.OnChange, s.Paused)
	return fmt.Sprintf("%.8x", sha256.Sum256(stored))
}

func savedOf(q catalog.SavedQuery) Saved {
	return Saved{
		ID: q.ID, Name: q.Name, Order: stored(catalog.Work{Database: q.Database, Spec: q.Spec}),
		Schedule: schedule.PlanOf(q.Timing), OnChange: inputs.TriggerOf(q) != nil, Paused: q.Paused, DueAt: q.DueAt, Standing: q.Standing,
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

// Behind returns the id of the saved query that a job is a run of, or 0 if the actor can see none.
func (s *Service) Behind(ctx context.Context, actor access.Actor, job catalog.Job) int64 {
	id := OrderOf(job.Work).SavedID
	if schedule, err := s.Catalog.Schedule(ctx, job.ScheduleID); err == nil && schedule.Subject == catalog.QuerySubject {
		id = schedule.SubjectID
	}
	saved, _ := s.Find(ctx, actor, id) // one that is hidden has no id
	return saved.ID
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
	if saved.Seen != "" && saved.Seen != before.Version() {
		return 0, fault.New(fault.Conflict, "This query was changed after this form was opened, and saving would undo that. Copy your SQL, and open the query afresh")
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
	if saved.OnChange {
		trigger, err := s.triggerFor(ctx, actor, saved)
		if err != nil {
			return 0, err
		}
		q.Follows = trigger.Encode()
	}
	defer s.Scheduler.Wake()
	err = s.Catalog.SaveQuery(ctx, &q, saved.Schedule != before.Schedule || saved.Paused != before.Paused)
	if err != nil || saved.ID == 0 {
		return q.ID, err
	}
	// A waiting retry would still run the query as it was.
	changed := saved.Database != before.Database || !bytes.Equal(q.Spec, before.work(actor.Principal).Spec)
	if changed || saved.Paused {
		err = s.Queue.CancelRetry(ctx, before.ScheduleID)
	}
	return q.ID, err
}

// Delete removes a saved query. Its jobs and what they wrote stay.
func (s *Service) Delete(ctx context.Context, actor access.Actor, id int64) error {
	saved, err := s.find(ctx, actor, access.Write, id)
	if err != nil {
		return err
	}
	if err := s.Catalog.DeleteSavedQuery(ctx, id); err != nil {
		return err
	}
	return s.Queue.CancelRetry(ctx, saved.ScheduleID)
}

// Run queues a saved query as the actor, or starts its waiting retry. While it
// has a job under way, the error is a fault.Conflict holding a *catalog.BusyError.
func (s *Service) Run(ctx context.Context, actor access.Actor, id int64) (catalog.Job, error) {
	saved, err := s.Find(ctx, actor, id)
	if err == nil {
		err = s.check(ctx, actor, saved.Order)
	}
	if err != nil {
		return catalog.Job{}, err
	}
	job, err := s.submit(ctx, saved, actor.Principal, nil)
	if err != nil {
		return s.Queue.StartWaiting(ctx, err)
	}
	return job, nil
}

// Runs returns the ids of a saved query's newest jobs, among them those that were started in its editor.
func (s *Service) Runs(ctx context.Context, actor access.Actor, id int64, most int) ([]int64, error) {
	saved, err := s.Find(ctx, actor, id)
	if err != nil {
		return nil, err
	}
	runs, runsErr := s.Catalog.Jobs(ctx, catalog.JobFilter{ScheduleID: saved.ScheduleID, Limit: most})
	tries, triesErr := s.Catalog.Jobs(ctx, catalog.JobFilter{TriedIn: saved.ID, Limit: most})
	ids := []int64{}
	for _, job := range slices.Concat(runs, tries) {
		ids = append(ids, job.ID)
	}
	slices.Sort(ids)
	return ids[max(len(ids)-most, 0):], errors.Join(runsErr, triesErr)
}

func (s *Service) submit(ctx context.Context, saved Saved, owner catalog.Principal, tick *catalog.Tick) (catalog.Job, error) {
	return s.Queue.Submit(ctx, saved.job(owner), tick)
}

// job is the work of one run.
func (s Saved) job(owner catalog.Principal) catalog.Work {
	if s.Export != nil {
		s.Timezone = s.Schedule.Timezone
	}
	work := s.work(owner)
	work.Title, work.ScheduleID = s.Name, s.ScheduleID
	return work
}
