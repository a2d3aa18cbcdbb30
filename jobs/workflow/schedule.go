package workflow

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"time"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
	"sluice/jobs/workflow/dig"
)

// Subject shows the pushed workflows to the scheduler, and so takes no actor.
func (s *Service) Subject() schedule.Subject {
	return schedule.Subject{
		Name: catalog.WorkflowSubject, Describe: s.describeSchedule, Prepare: s.prepareRun, FirstRunFrom: s.firstRunFrom, Resume: s.resume,
	}
}

func (s *Service) describeSchedule(ctx context.Context, id int64) (schedule.Description, error) {
	project, workflow, err := s.stored(ctx, id)
	name := project.Name + "/" + workflow.Name
	return schedule.Description{Name: name, Title: "Workflow '" + name + "'", Path: "/workflows/projects/" + url.PathEscape(project.Name)}, err
}

func (s *Service) firstRunFrom(ctx context.Context, id int64, dueAt time.Time) (time.Time, error) {
	session, err := s.sessionOf(ctx, id)
	if err != nil || session.workflow.Schedule == nil {
		return time.Time{}, err
	}
	return session.workflow.Schedule.RunFrom(dueAt), nil
}

// prepareRun gives each session one run, even if its time of day is moved.
func (s *Service) prepareRun(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	session, err := s.sessionOf(ctx, firing.SubjectID)
	if err != nil || session.workflow.Schedule == nil {
		return nil, err
	}
	plan, now := session.workflow.Schedule, s.Clock.Now()
	earliest, notes, err := session.owedFrom(ctx, *firing)
	if err != nil {
		return nil, err
	}
	start := plan.RunFrom(earliest)
	if start.IsZero() || start.After(now) {
		firing.Tick.To = start
		return nil, nil
	}
	firing.Tick.To, firing.ScheduledAt = plan.RunFrom(start.Add(time.Second)), start
	sessionTime := plan.SessionAt(start)
	last, err := s.Catalog.LastScheduledSession(ctx, session.project.ID, session.workflow.Name, sessionTime)
	if err != nil || last.Equal(sessionTime) {
		return nil, err
	}
	session.run.Scheduled, session.run.ScheduledAt, session.run.SessionTime = true, start, sessionTime
	if now.Sub(start) >= time.Minute && notes == nil {
		notes = []string{fmt.Sprintf("This run was due at %s; every session gets its run, in order", start.Format("2006-01-02 15:04 MST"))}
	}
	return func() (catalog.Job, error) {
		return session.submit(ctx, catalog.NewWorkflowRun{Tick: &firing.Tick}, notes)
	}, nil
}

func (s *Service) stored(ctx context.Context, id int64) (catalog.Project, catalog.Workflow, error) {
	workflow, err := s.Catalog.Workflow(ctx, id)
	if err != nil {
		return catalog.Project{}, workflow, err
	}
	project, err := s.Catalog.Project(ctx, workflow.ProjectID)
	return project, workflow, err
}

func (s *Service) sessionOf(ctx context.Context, id int64) (*session, error) {
	project, workflow, err := s.stored(ctx, id)
	if err != nil {
		return nil, err
	}
	return s.pushed(ctx, project, workflow.Name)
}

// timingOf returns what to store for a schedule, or for none, that takes effect now.
func timingOf(plan *dig.Schedule, now time.Time) catalog.Timing {
	if plan == nil {
		return catalog.Timing{}
	}
	timing := plan.Runs.Timing(now, false)
	// A workflow may have a first and a last day.
	first := plan.RunFrom(now.Add(1))
	if first.IsZero() {
		timing.StaleAt = time.Time{}
	} else if first.After(timing.DueAt) {
		timing.StaleAt = first.Add(timing.StaleAfter)
	}
	timing.DueAt = first
	return timing
}

var sessionTimeUse = regexp.MustCompile(`(?i)\$\{[^}]*\b(last_|next_)?session_(time|date|local|unix)|TD_SCHEDULED_TIME|TD_INTERVAL`)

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
	if err != nil || workflow.Paused == paused {
		return err
	}
	timing := schedule.PlanOf(workflow.Timing).Timing(s.Clock.Now(), paused)
	if !paused && workflow.Cron != "" {
		session, err := s.pushed(ctx, project, name)
		if err != nil {
			return err
		}
		timing = timingOf(session.workflow.Schedule, s.Clock.Now())
	}
	defer s.Scheduler.Wake()
	_, err = s.Catalog.SetTiming(ctx, catalog.WorkflowSubject, workflow.ID, timing)
	return err
}

func (s *Service) resume(ctx context.Context, actor access.Actor, id int64) error {
	project, workflow, err := s.stored(ctx, id)
	if err != nil {
		return err
	}
	return s.SetPaused(ctx, actor, project.Name, workflow.Name, false)
}
