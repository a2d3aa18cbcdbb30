package undo

import (
	"context"
	"time"

	"sluice/db/fault"
	"sluice/db/storage"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

const (
	// DaysSetting names the period in the catalog and in forms.
	DaysSetting = "undo_days"
	longestDays = 365
	day         = 24 * time.Hour
)

// Days is how long a change can be undone.
func (s *Service) Days(ctx context.Context) (int, error) {
	days := int(storage.DefaultUndoPeriod / day)
	err := s.Catalog.Setting(ctx, DaysSetting, &days)
	return days, err
}

// Period is Days, as the warehouse asks for it.
func (s *Service) Period() (time.Duration, error) {
	days, err := s.Days(context.Background())
	return time.Duration(days) * day, err
}

func (s *Service) SetDays(ctx context.Context, actor access.Actor, days int) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	if days < 0 || days > longestDays {
		return fault.Field(DaysSetting, "must be a number of days from 0 to %d", longestDays)
	}
	previous, err := s.Days(ctx)
	if err != nil {
		return err
	}
	audit.Changed(ctx, DaysSetting, previous, days)
	return s.Catalog.SaveSetting(ctx, DaysSetting, days)
}
