package query

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

// Subject shows the saved queries to the scheduler, and so takes no actor.
func (s *Service) Subject() schedule.Subject {
	return schedule.Subject{Name: catalog.QuerySubject, Describe: s.describeSchedule, Prepare: s.prepareRun, Resume: s.resume}
}

func (s *Service) describeSchedule(ctx context.Context, id int64) (schedule.Description, error) {
	q, err := s.Catalog.SavedQuery(ctx, id)
	described := schedule.Description{Name: q.Name, Title: "Query '" + q.Name + "'", Path: fmt.Sprint("/queries/", id), Database: q.Database}
	if into := savedOf(q).Into; into != nil {
		described.AlsoIn = into.Database
	}
	return described, err
}

func (s *Service) prepareRun(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	q, err := s.Catalog.SavedQuery(ctx, firing.SubjectID)
	if err != nil {
		return nil, err
	}
	saved, tick := savedOf(q), &firing.Tick
	oldest := tick.From.Add(-q.Delay)
	if saved.fillsByTick() && oldest.Before(firing.ScheduledAt) && q.Cron != "" {
		firing.ScheduledAt, tick.To = oldest, saved.Schedule.Upcoming(tick.From, 1)[0]
		firing.Notes = []string{"This run makes up for a missed one, since the query adds rows by its scheduled time"}
	}
	saved.ScheduledAt, saved.Notes = firing.ScheduledAt, firing.Notes
	return func() (catalog.Job, error) { return s.submit(ctx, saved, q.SavedBy, tick) }, nil
}

var scheduledTimeUse = regexp.MustCompile(`(?i)TD_SCHEDULED_TIME|TD_INTERVAL`)

// fillsByTick reports whether a tick without a run would leave a gap in a table or a destination.
func (o Order) fillsByTick() bool {
	inserts := slices.ContainsFunc(o.writes(), func(w Write) bool { return w.Action == Insert })
	adds := inserts || o.Export != nil || (o.Into != nil && !o.Into.Mode.Replaces())
	return adds && scheduledTimeUse.MatchString(o.SQL)
}

// resume starts a saved query's schedule again, and leaves alone whom its runs act as.
func (s *Service) resume(ctx context.Context, actor access.Actor, id int64) error {
	saved, err := s.find(ctx, actor, access.Write, id)
	if err != nil {
		return err
	}
	defer s.Scheduler.Wake()
	_, err = s.Catalog.SetTiming(ctx, catalog.QuerySubject, id, saved.Schedule.Timing(s.Clock.Now(), false))
	return err
}
