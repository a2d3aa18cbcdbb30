package query

import (
	"context"
	"regexp"
	"time"

	"sluice/db/catalog"
	"sluice/jobs/schedule"
)

// book shows the saved queries to the scheduler.
type book struct{ *Service }

func (b book) Due(ctx context.Context, now time.Time) ([]catalog.Scheduled, time.Time, error) {
	return b.Catalog.DueQueries(ctx, now)
}

func (b book) DueAfter(ctx context.Context, t time.Time) ([]catalog.Scheduled, error) {
	return b.Catalog.QueriesDueAfter(ctx, t)
}

func (b book) Move(ctx context.Context, id int64, tick catalog.Tick) error {
	return b.Catalog.MoveQueryDue(ctx, id, tick)
}

func (b book) Fire(ctx context.Context, id int64, firing schedule.Firing) error {
	q, err := b.Catalog.SavedQuery(ctx, id)
	if err != nil {
		return err
	}
	saved, tick := savedOf(q), firing.Tick
	saved.ScheduledAt, saved.Notes = firing.ScheduledAt, firing.Notes
	if oldest := tick.From.Add(-q.Delay); saved.fillsByTick() && oldest.Before(firing.ScheduledAt) {
		saved.ScheduledAt, tick.To = oldest, saved.Schedule.Upcoming(tick.From, 1)[0]
		saved.Notes = []string{"This run makes up for a missed one, since the query adds rows by its scheduled time"}
	}
	// A tick comes round again if the delay is lengthened, or the clock set back, after its run.
	if saved.ScheduledAt.Equal(q.LastTick) {
		return b.Move(ctx, id, tick)
	}
	_, err = b.submit(ctx, saved, q.SavedBy, &tick)
	return err
}

var scheduledTimeUse = regexp.MustCompile(`(?i)TD_SCHEDULED_TIME|TD_INTERVAL`)

// fillsByTick reports whether a tick without a run would leave a gap in a table.
func (o Order) fillsByTick() bool {
	return o.Into != nil && !o.Into.Mode.Replaces() && scheduledTimeUse.MatchString(o.SQL)
}
