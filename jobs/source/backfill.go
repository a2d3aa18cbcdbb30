package source

import (
	"context"
	"time"

	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/record"
	"sluice/jobs/source/runner"
	"sluice/jobs/team/access"
)

// BackfillOptions declares the range of a backfill.
var BackfillOptions = option.Set{
	{Name: "from", Label: "From", Kind: option.Time, Required: true, Help: "A bare date is midnight UTC."},
	{Name: "to", Label: "To", Kind: option.TimeOrNow, Required: true, Help: "The range ends just before this."},
}

// BackfillOrder is a range as a person typed it.
type BackfillOrder struct {
	From, To  string
	Confirmed bool
}

// Backfill reads a range of time and leaves the cursor where it is. If that may
// double or remove rows, it returns fault.Unconfirmed unless confirmed.
func (s *Service) Backfill(ctx context.Context, actor access.Actor, id int64, order BackfillOrder) (catalog.Job, error) {
	saved, err := s.get(ctx, actor, access.Write, id)
	if err != nil {
		return catalog.Job{}, err
	}
	values, err := BackfillOptions.Resolve(option.Values{"from": order.From, "to": order.To})
	if err != nil {
		return catalog.Job{}, err
	}
	now := s.Clock.Now().UTC().Truncate(time.Second)
	span := record.Range{Start: values.Time("from", now), End: values.Time("to", now)}
	standing, err := s.standing(ctx, saved)
	switch {
	case err != nil:
	case !standing.Windowed:
		err = fault.New(fault.Invalid, "'%s' does not read by time, so it has nothing to backfill", saved.Name)
	case !span.Start.Before(span.End) || !span.Start.Before(now):
		err = fault.Field("from", "must be in the past, and before the end")
	case standing.Incremental && standing.Cursor == nil:
		// Its rows would not be known to the first run, which could then load them again.
		err = fault.New(fault.Invalid, "'%s' has no cursor yet; run it once, or move its start back instead", saved.Name)
	case standing.BackfillWarning != "" && !order.Confirmed:
		err = fault.New(fault.Unconfirmed, "%s", standing.BackfillWarning)
	}
	if err != nil {
		return catalog.Job{}, err
	}
	return s.submit(ctx, saved, nil, func(_ *catalog.Work, spec *runner.Spec) error {
		spec.Backfill, spec.Notes = &span, []string{"Backfill of " + span.String()}
		return nil
	})
}
