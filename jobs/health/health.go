// Package health says how everything stands that runs by itself: sources, queries,
// derived tables, workflows, the backup, checks and the channels that alert of them.
// All but the channels are known from their schedules alone, as alerts and metrics know them.
package health

import (
	"context"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/history"
	"sluice/jobs/schedule"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog   *catalog.Catalog
	Scheduler *schedule.Scheduler
	History   *history.Service
	Clock     clockwork.Clock
}

// State is what is wrong with something.
type State string

const (
	Failing State = "failing"
	// Stale has gone too long without a success.
	Stale State = "stale"
	// Flagged succeeded with a warning.
	Flagged State = "flagged"
)

// worstFirst orders the states.
var worstFirst = []State{Failing, Stale, Flagged}

// AlertChannel is the Kind of an Item that is one.
const AlertChannel catalog.Subject = "alert channel"

// Item is one thing that is in a state, or that will run.
type Item struct {
	Kind catalog.Subject
	// ID tells the things of one kind apart.
	ID int64
	schedule.Description
	State State
	// Note says what went wrong, or else when the thing runs.
	Note                 string
	LastSuccessAt, DueAt time.Time
}

// Troubles returns all that is wrong and that the actor may see, worst first. What is failing may be there again as stale.
func (s *Service) Troubles(ctx context.Context, actor access.Actor) ([]Item, error) {
	items, err := s.failingChannels(ctx, actor)
	if err != nil {
		return nil, err
	}
	now := s.Clock.Now()
	troubled, err := s.Catalog.TroubledSchedules(ctx, now)
	if err != nil {
		return nil, err
	}
	for _, stored := range troubled {
		item, visible, err := s.itemOf(ctx, actor, stored)
		if err != nil {
			return nil, err
		}
		if !visible {
			continue
		}
		if stored.Stale(now) {
			item.State = Stale
			items = append(items, item)
		}
		if stored.Failures > 0 || stored.TroubledJobID != 0 {
			item.State, item.Note = Flagged, s.explain(ctx, actor, stored, item.Problem)
			if stored.Failures > 0 {
				item.State = Failing
			}
			items = append(items, item)
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int { return slices.Index(worstFirst, a.State) - slices.Index(worstFirst, b.State) })
	return items, nil
}

// Upcoming returns the next runs that the actor may see.
func (s *Service) Upcoming(ctx context.Context, actor access.Actor, most int) (items []Item, _ error) {
	upcoming, err := s.Catalog.UpcomingSchedules(ctx)
	if err != nil {
		return nil, err
	}
	for _, stored := range upcoming {
		item, visible, err := s.itemOf(ctx, actor, stored)
		if err != nil {
			return nil, err
		}
		if visible {
			items = append(items, item)
		}
		if len(items) == most {
			break
		}
	}
	return items, nil
}

// OfTables returns the worst trouble of each table of a database that has any: of its checks, and of what fills it.
func (s *Service) OfTables(ctx context.Context, actor access.Actor, database string) (map[string]Item, error) {
	troubles, err := s.Troubles(ctx, actor)
	if err != nil {
		return nil, err
	}
	members, err := s.Catalog.SourceTablesIn(ctx, database)
	worst := map[string]Item{}
	for _, item := range slices.Backward(troubles) {
		if item.Database != database {
			continue
		}
		if item.Table != "" {
			worst[item.Table] = item
		}
		// A source of many tables fails for those that did not load, and is stale for all.
		for _, member := range members {
			own := item.Kind == catalog.SourceSubject && member.SourceID == item.ID
			if own && (item.State == Stale || item.State == Failing && !member.FailingSince.IsZero()) {
				worst[member.Table] = item
			}
		}
	}
	return worst, err
}

func (s *Service) itemOf(ctx context.Context, actor access.Actor, stored catalog.Schedule) (item Item, visible bool, err error) {
	described, err := s.Scheduler.Describe(ctx, stored)
	if fault.KindOf(err) == fault.NotFound {
		return item, false, nil
	}
	item = Item{
		Kind: stored.Subject, ID: stored.SubjectID, Description: described, Note: schedule.PlanOf(stored.Timing).Words(),
		LastSuccessAt: stored.LastSuccessAt, DueAt: stored.DueAt,
	}
	return item, described.VisibleTo(actor), err
}

// explain quotes the run that went wrong, if the actor may read it and it is still kept.
func (s *Service) explain(ctx context.Context, actor access.Actor, stored catalog.Schedule, otherwise string) string {
	job, err := s.History.Get(ctx, actor, stored.TroubledJobID)
	if err != nil {
		return otherwise
	}
	if stored.Failures > 0 && job.Error != "" {
		return job.Error
	}
	lines, _ := s.History.Log(ctx, actor, job.ID, 0) // without them there is only no note
	if at := slices.IndexFunc(lines, func(line catalog.LogLine) bool { return line.Level == catalog.Warning }); at >= 0 {
		return lines[at].Text
	}
	return otherwise
}

// failingChannels tells everyone, since they all count on alerts. Only admins learn why.
func (s *Service) failingChannels(ctx context.Context, actor access.Actor) (items []Item, _ error) {
	if err := actor.May(access.Read, access.Object{}); err != nil {
		return nil, err
	}
	channels, err := s.Catalog.FailingAlertChannels(ctx)
	for i, channel := range channels {
		item := Item{Kind: AlertChannel, ID: int64(i), State: Failing, Note: "Alerts are not being delivered.", LastSuccessAt: channel.LastSentAt}
		item.Name = "Alerts by " + channel.Type
		if actor.Can(access.Administer, access.Object{}) {
			item.Note, item.Path = channel.LastError, "/settings/alerts"
		}
		items = append(items, item)
	}
	return items, err
}
