package batch

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/connectors/window"
	"sluice/db/fault"
	"sluice/db/record"
)

const (
	retention = 90 * 24 * time.Hour
	// clockMargin allows for Batch's clock, by which it refuses a range that is
	// too old or in the future, differing from ours.
	clockMargin = 5 * time.Minute
	// segmentSpacing is Batch's quota of five segment exports an hour.
	segmentSpacing = 12 * time.Minute
	// quotaWaits outlast that hour, in case the quota counts other exports too.
	quotaWaits = 5
)

// order is an export that Batch has accepted.
type order struct {
	// ID is empty if the window is, so that nothing was ordered.
	ID string `json:"id"`
	// Window is the time to import from a log.
	Window record.Range `json:"window"`
	// Lost is what the run should have read, but Batch no longer keeps.
	Lost *record.Range `json:"lost,omitempty"`
	// Refused lists the default attributes that the export goes without.
	Refused []string `json:"refused,omitempty"`
}

// placeOrder works the range out anew after each long wait, as it ages.
func (f *fetch) placeOrder(ctx context.Context) (order, error) {
	for waits := 0; ; waits++ {
		placed, err := f.tryOrder(ctx)
		if remote.StatusOf(err) != http.StatusTooManyRequests || waits == quotaWaits {
			return placed, err
		}
		f.run.Logf("Batch's export quota is used up: %v", err)
		if err := f.run.Wait(ctx, "Waiting for Batch's hourly export quota", f.run.Now().Add(segmentSpacing)); err != nil {
			return order{}, err
		}
	}
}

func (f *fetch) tryOrder(ctx context.Context) (placed order, err error) {
	options := f.run.Options
	request := exportRequest{
		Type:           options[sourceOption],
		Identifiers:    options.List(identifiersOption),
		Attributes:     attributeKeys(options),
		Events:         options.List(eventsOption),
		Orchestrations: options.List(orchestrationsOption),
		Channels:       options.List(channelsOption),
		Filter:         filter{Segment: options[segmentOption]},
	}
	if readsLog(options) {
		if placed, err = planWindow(f.run); err != nil || !placed.Window.End.After(placed.Window.Start) {
			return placed, err
		}
		request.From, request.To = bounds(placed.Window, f.run.Now())
	}
	if request.Filter.Segment != "" {
		if err := remote.TakeSlot(ctx, f.run, "Batch allows one segment export every 12 minutes", f.api.project, segmentSpacing); err != nil {
			return placed, err
		}
	}
	f.run.Progress("Ordering an export from Batch", 0, 0)
	placed.ID, placed.Refused, err = f.create(ctx, request)
	return placed, err
}

func oldestKept(now time.Time) time.Time {
	return now.UTC().Add(clockMargin - retention).Truncate(time.Second)
}

// knownBy lists the identifiers, which are among the values that a record is known by.
func knownBy(run *connectors.Run) string {
	return strings.Join(slices.Sorted(slices.Values(run.Options.List(identifiersOption))), ",")
}

func configuredWindow(values option.Values, now, oldest time.Time) record.Range {
	configured := record.Range{Start: values.Time(startOption, now), End: values.Time(endOption, now)}
	if values.Bool(fromOldestOption) {
		configured.Start = oldest
	}
	return configured
}

// planWindow fits the run's range into what Batch keeps. Only the lookback may
// be cut short unasked: it has been read before.
func planWindow(run *connectors.Run) (order, error) {
	oldest := oldestKept(run.Now())
	planned := window.Plan(run, knownBy(run), configuredWindow(run.Options, run.Start, oldest))
	if !planned.Start.Before(oldest) {
		return order{Window: planned}, nil
	}
	if !planned.End.After(oldest) {
		return order{}, fault.New(fault.Invalid, "Batch keeps 90 days, so nothing is left of %s", planned)
	}
	kept := order{Window: record.Range{Start: oldest, End: planned.End}}
	unread := planned.Start
	if position := window.Position(run.Cursor); run.Backfill == nil && run.Options.Bool(connectors.Incremental) && !position.IsZero() {
		unread = position
	}
	if !unread.Before(oldest) {
		return kept, nil
	}
	kept.Lost = &record.Range{Start: unread, End: oldest}
	if run.Options.Bool(partialOption) {
		return kept, nil
	}
	return order{}, fault.New(fault.Invalid,
		"Batch keeps 90 days, so %s can no longer be read", kept.Lost,
	).WithRemedy(fault.Set("Go on from the oldest available time", "in."+partialOption, "true").ForOneRun())
}

// bounds asks for a second more on each side, since whether Batch includes the
// ends is not documented; the sieve trims the excess. A recent end is sent as
// "now", which cannot be in the future by Batch's clock.
func bounds(wanted record.Range, now time.Time) (from, to string) {
	from = askedFrom(wanted).Format(time.RFC3339)
	if now.Sub(wanted.End) < clockMargin {
		return from, "now"
	}
	return from, wanted.End.UTC().Add(time.Second).Format(time.RFC3339)
}

func askedFrom(wanted record.Range) time.Time {
	return wanted.Start.UTC().Add(-time.Second).Truncate(time.Second)
}
