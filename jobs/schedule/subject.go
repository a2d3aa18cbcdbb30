package schedule

import (
	"context"
	"fmt"
	"time"

	"sluice/db/catalog"
	"sluice/jobs/team/access"
)

// Subject is a type of thing that has schedules, such as sources or backups.
type Subject struct {
	Name catalog.Subject
	// Describe says what one of them is. It takes no actor, so ask VisibleTo before showing it.
	Describe func(ctx context.Context, subjectID int64) (Description, error)
	// Prepare returns how to start the run that has fallen due, or nil if none
	// is owed. It may change the firing, to make up an earlier tick.
	Prepare func(ctx context.Context, firing *Firing) (Start, error)
	// FirstRunFrom is for a subject that has a first and a last day. It returns the
	// first due time from a given one on, or zero if there is none.
	FirstRunFrom func(ctx context.Context, subjectID int64, dueAt time.Time) (time.Time, error)
	// Resume starts a paused cron line again. A subject whose schedules have none needs none.
	Resume func(ctx context.Context, actor access.Actor, subjectID int64) error
}

// Description tells people which thing a schedule belongs to.
type Description struct {
	Name string
	// Title starts a sentence: "Source 'orders'".
	Title string
	// Path is its page in the console.
	Path string
	// Database is where it works, and Table is set if that table is all that it is about.
	Database, Table string
	// AlsoIn is another database that it names. AdminsOnly hides it from everyone else.
	AlsoIn     string
	AdminsOnly bool
	// Problem is what is wrong with something that fails without a job.
	Problem string
}

// VisibleTo reports whether an actor may know of the thing.
func (d Description) VisibleTo(actor access.Actor) bool {
	if d.AdminsOnly {
		return actor.Can(access.Administer, access.Object{})
	}
	return actor.Can(access.Read, access.Database(d.Database)) && actor.Can(access.Read, access.Database(d.AlsoIn))
}

// Start queues a run and stores its firing's tick, both or neither. A
// fault.Conflict says that the schedule is busy or has just been changed.
type Start func() (catalog.Job, error)

// Firing is one run that has fallen due.
type Firing struct {
	SubjectID int64
	Tick      catalog.Tick
	// ScheduledAt is the tick that the run is for: the latest, if several have passed.
	ScheduledAt time.Time
	// Notes say what was missed, for the job's log.
	Notes []string
}

// Add registers a subject, before Run.
func (s *Scheduler) Add(subject Subject) { s.subjects[subject.Name] = subject }

// Describe asks a schedule's subject what it belongs to.
func (s *Scheduler) Describe(ctx context.Context, schedule catalog.Schedule) (Description, error) {
	subject, err := s.subjectOf(schedule)
	if err != nil {
		return Description{}, err
	}
	return subject.Describe(ctx, schedule.SubjectID)
}

// Resume has a schedule's subject start it again.
func (s *Scheduler) Resume(ctx context.Context, actor access.Actor, schedule catalog.Schedule) error {
	subject, err := s.subjectOf(schedule)
	if err != nil {
		return err
	}
	return subject.Resume(ctx, actor, schedule.SubjectID)
}

func (s *Scheduler) subjectOf(schedule catalog.Schedule) (Subject, error) {
	subject, known := s.subjects[schedule.Subject]
	if !known {
		return Subject{}, fmt.Errorf("schedule %d has the unknown subject %q", schedule.ScheduleID, schedule.Subject)
	}
	return subject, nil
}
