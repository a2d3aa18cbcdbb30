package workflow

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// book shows the pushed workflows to the scheduler.
type book struct {
	catalog.Book
	*Service
}

// Move goes on to a time at which the workflow runs, since it may have a first and a last day.
func (b book) Move(ctx context.Context, tick catalog.Tick) error {
	s, err := b.session(ctx, tick.ID)
	if err != nil || s.workflow.Schedule == nil {
		return err
	}
	if !tick.To.IsZero() {
		tick.To = s.workflow.Schedule.RunFrom(tick.To)
	}
	return b.Book.Move(ctx, tick)
}

// Prepare has the firing be for a session, which has one run even if its time of day is moved.
func (b book) Prepare(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	s, err := b.session(ctx, firing.Tick.ID)
	if err != nil || s.workflow.Schedule == nil {
		return nil, err
	}
	plan, now := s.workflow.Schedule, b.Clock.Now()
	earliest, notes, err := s.owedFrom(ctx, *firing)
	start := plan.RunFrom(earliest)
	firing.Tick.To = start
	if err != nil || start.IsZero() || start.After(now) {
		return nil, err
	}
	firing.Tick.To, firing.ScheduledAt = plan.RunFrom(start.Add(time.Second)), plan.SessionAt(start)
	s.run.Scheduled, s.run.ScheduledAt, s.run.SessionTime = true, start, firing.ScheduledAt
	if late := now.Sub(start).Truncate(time.Minute); late > 0 && notes == nil {
		notes = []string{fmt.Sprintf("This run was due at %s; every session gets its run, in order", start.Format("2006-01-02 15:04 MST"))}
	}
	return func() (catalog.Job, error) { return s.submit(ctx, catalog.NewWorkflowRun{Tick: &firing.Tick}, notes) }, nil
}

func (b book) session(ctx context.Context, id int64) (*session, error) {
	workflow, err := b.Catalog.Workflow(ctx, id)
	if err != nil {
		return nil, err
	}
	project, err := b.Catalog.Project(ctx, workflow.ProjectID)
	if err != nil {
		return nil, err
	}
	return b.pushed(ctx, project, workflow.Name)
}

var sessionTimeUse = regexp.MustCompile(`(?i)\$\{\s*(last_|next_)?session_(time|date|local|unix)|TD_SCHEDULED_TIME|TD_INTERVAL`)

// owedFrom returns the time from which runs are still owed. Where the session time
// may choose the data, a skipped session would leave a gap, so each has its run;
// any other workflow catches up once.
func (s *session) owedFrom(ctx context.Context, firing schedule.Firing) (earliest time.Time, notes []string, err error) {
	plan := s.workflow.Schedule
	earliest = firing.Tick.From
	if !usesSessionTime(s.folder.Files) {
		earliest, notes = plan.RunBy(s.Clock.Now()), firing.Notes
	}
	if oldest := s.Clock.Now().Add(-plan.SkipDelayedBy); plan.SkipDelayedBy > 0 && oldest.After(earliest) {
		earliest = oldest
	}
	if plan.SkipOnOvertime {
		runs, err := s.Catalog.WorkflowRuns(ctx, catalog.WorkflowRunFilter{ProjectID: s.project.ID, Workflow: s.workflow.Name, Limit: 1})
		if err != nil {
			return earliest, nil, err
		}
		if len(runs) > 0 && runs[0].EndedAt.After(earliest) {
			earliest = runs[0].EndedAt
		}
	}
	return earliest, notes, nil
}

func usesSessionTime(files dig.Files) bool {
	for _, text := range files {
		if sessionTimeUse.MatchString(text) {
			return true
		}
	}
	return false
}

// SetPaused stops or resumes a schedule. Sessions that pass while it is paused are not made up.
func (s *Service) SetPaused(ctx context.Context, actor access.Actor, projectName, name string, paused bool) error {
	project, err := s.managed(ctx, actor, projectName)
	if err != nil {
		return err
	}
	workflow, err := s.Catalog.WorkflowByName(ctx, project, name)
	if err != nil {
		return err
	}
	var dueAt time.Time
	if !paused && workflow.Cron != "" {
		session, err := s.pushed(ctx, project, name)
		if err != nil {
			return err
		}
		dueAt = session.workflow.Schedule.RunFrom(s.Clock.Now().Add(1))
	}
	defer s.Scheduler.Wake()
	return s.Catalog.PauseWorkflow(ctx, workflow.ID, paused, dueAt)
}
