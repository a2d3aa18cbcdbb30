package workflow

import (
	"context"
	"fmt"
	"regexp"
	"time"

	"sluice/db/catalog"
	"sluice/jobs/access"
	"sluice/jobs/schedule"
	"sluice/jobs/workflow/dig"
)

// book shows the pushed workflows to the scheduler.
type book struct{ *Service }

func (b book) Due(ctx context.Context, now time.Time) ([]catalog.Scheduled, time.Time, error) {
	return b.Catalog.DueWorkflows(ctx, now)
}

func (b book) DueAfter(ctx context.Context, t time.Time) ([]catalog.Scheduled, error) {
	return b.Catalog.WorkflowsDueAfter(ctx, t)
}

func (b book) Move(ctx context.Context, id int64, tick catalog.Tick) error {
	s, err := b.session(ctx, id)
	if err != nil || s.workflow.Schedule == nil {
		return err
	}
	tick.To = s.workflow.Schedule.RunFrom(tick.To)
	return b.Catalog.MoveWorkflowDue(ctx, id, tick)
}

func (b book) Fire(ctx context.Context, id int64, firing schedule.Firing) error {
	s, err := b.session(ctx, id)
	if err != nil || s.workflow.Schedule == nil {
		return err
	}
	plan, now := s.workflow.Schedule, b.Clock.Now()
	earliest, notes, err := s.owedFrom(ctx, firing)
	if err != nil {
		return err
	}
	start := plan.RunFrom(earliest)
	if start.IsZero() || start.After(now) {
		return b.Catalog.MoveWorkflowDue(ctx, id, catalog.Tick{From: firing.Tick.From, To: start})
	}
	tick := catalog.Tick{From: firing.Tick.From, To: plan.RunFrom(start.Add(time.Second))}
	s.run.Scheduled, s.run.ScheduledAt, s.run.SessionTime = true, start, plan.SessionAt(start)
	// A session comes round again if its time of day is moved later, or the clock set back, after its run.
	last, err := b.Catalog.LastScheduledSession(ctx, s.project.ID, s.workflow.Name, s.run.SessionTime)
	if err != nil {
		return err
	}
	if last.Equal(s.run.SessionTime) {
		return b.Catalog.MoveWorkflowDue(ctx, id, tick)
	}
	if late := now.Sub(start).Truncate(time.Minute); late > 0 && notes == nil {
		notes = []string{fmt.Sprintf("This run was due at %s; every session gets its run, in order", start.Format("2006-01-02 15:04 MST"))}
	}
	_, err = s.submit(ctx, catalog.NewWorkflowRun{Tick: tick}, notes)
	return err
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

var sessionTimeUse = regexp.MustCompile(`(?i)\$\{\s*(last_|next_)?session_(time|date|local|unix)|TD_SCHEDULED_TIME`)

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
