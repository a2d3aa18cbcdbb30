package query

import (
	"context"
	"regexp"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
)

// book shows the saved queries to the scheduler.
type book struct {
	catalog.Book
	*Service
}

func (b book) Prepare(ctx context.Context, firing *schedule.Firing) (schedule.Start, error) {
	q, err := b.Catalog.SavedQuery(ctx, firing.Tick.ID)
	if err != nil {
		return nil, err
	}
	saved, tick := savedOf(q), &firing.Tick
	if oldest := tick.From.Add(-q.Delay); saved.fillsByTick() && oldest.Before(firing.ScheduledAt) && q.Cron != "" {
		firing.ScheduledAt, tick.To = oldest, saved.Schedule.Upcoming(tick.From, 1)[0]
		firing.Notes = []string{"This run makes up for a missed one, since the query adds rows by its scheduled time"}
	}
	saved.ScheduledAt, saved.Notes = firing.ScheduledAt, firing.Notes
	return func() (catalog.Job, error) { return b.submit(ctx, saved, q.SavedBy, tick) }, nil
}

var scheduledTimeUse = regexp.MustCompile(`(?i)TD_SCHEDULED_TIME|TD_INTERVAL`)

// fillsByTick reports whether a tick without a run would leave a gap in a table.
func (o Order) fillsByTick() bool {
	return o.Into != nil && !o.Into.Mode.Replaces() && scheduledTimeUse.MatchString(o.SQL)
}
