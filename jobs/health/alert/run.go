package alert

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"sluice/connectors/email"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs"
)

const (
	sendTimeout = 30 * time.Second
	// The wait after a failed try doubles from firstWait to longestWait.
	firstWait   = 30 * time.Second
	longestWait = 30 * time.Minute
	// A channel that has failed mostTries times in a row, which takes a day of
	// running, drops its alerts as they pass longestKept.
	mostTries   = 54
	longestKept = 24 * time.Hour
	// catchUpTime is how long after starting or waking Sluice gives overdue runs
	// to succeed, before it calls their sources stale.
	catchUpTime = time.Hour
	// A pause of asleep between two looks means that the computer slept.
	asleep = 2 * time.Minute
)

// dialer allows private addresses, since only admins set channels up.
var dialer = remote.Dialer{AllowPrivate: true}

// Run sends alerts until ctx ends. A channel that is slow or down holds up nothing else.
func (s *Service) Run(ctx context.Context) {
	var senders sync.WaitGroup
	defer senders.Wait()
	for _, channel := range Channels {
		senders.Go(func() {
			for ctx.Err() == nil {
				changed := s.Queue.Changed()
				retryAt, err := s.drain(ctx, channel)
				logFailure(ctx, "send alerts", err)
				jobs.SleepUntil(ctx, s.Clock, retryAt, changed)
			}
		})
	}
	s.watchStaleness(ctx)
}

func (s *Service) watchStaleness(ctx context.Context) {
	var awakeSince, lookedAt time.Time
	for ctx.Err() == nil {
		// The monotonic reading would hide a sleep.
		now := s.Clock.Now().Round(0)
		if now.Sub(lookedAt).Abs() > asleep {
			awakeSince = now
		}
		lookedAt = now
		logFailure(ctx, "look for stale schedules", s.Catalog.RaiseStaleAlerts(ctx, now, now.Sub(awakeSince) < catchUpTime))
		jobs.SleepUntil(ctx, s.Clock, time.Time{}, nil)
	}
}

// drain sends a channel's alerts in order. If one fails, it returns when to try again.
func (s *Service) drain(ctx context.Context, channel Channel) (time.Time, error) {
	for {
		alert, err := s.Catalog.NextAlert(ctx, channel.Type)
		if err != nil {
			return time.Time{}, err
		}
		saved, err := s.Catalog.AlertChannel(ctx, channel.Type)
		if err != nil {
			return time.Time{}, err
		}
		// A longer wait than any that is set means that the clock has gone back.
		if wait := saved.RetryAt.Sub(s.Clock.Now()); wait > 0 && wait <= longestWait {
			return saved.RetryAt, nil
		}
		if err := s.deliver(ctx, channel, saved, alert); err != nil {
			return time.Time{}, err
		}
	}
}

// deliver makes one try at an alert, and records how it went.
func (s *Service) deliver(ctx context.Context, channel Channel, saved catalog.AlertChannel, alert catalog.Alert) error {
	m, err := s.compose(ctx, alert)
	if err != nil {
		return err
	}
	warning, failure := s.send(ctx, channel, saved, m)
	now := s.Clock.Now()
	if failure == nil {
		ctx := context.WithoutCancel(ctx) // or it would be sent again
		if err := s.Catalog.DeleteAlert(ctx, alert.ID); err != nil {
			return err
		}
		return s.Catalog.AlertChannelWorked(ctx, channel.Type, warning, now)
	}
	logFailure(ctx, "send an alert", failure)
	if saved.Failures+1 >= mostTries {
		if err := s.Catalog.ExpireAlerts(ctx, channel.Type, now.Add(-longestKept)); err != nil {
			return err
		}
	}
	wait := min(firstWait<<min(saved.Failures, 10), longestWait)
	return s.Catalog.AlertChannelFailed(ctx, channel.Type, failure.Error(), now.Add(wait))
}

// send returns a warning if the message reached only some of its recipients.
func (s *Service) send(ctx context.Context, channel Channel, saved catalog.AlertChannel, m message) (warning string, err error) {
	secrets, err := s.Box.Open(saved.Secrets)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	err = channel.send(s, ctx, option.Values(saved.Options).With(secrets), m)
	if _, partly := errors.AsType[email.PartlySentError](err); partly {
		return err.Error(), nil
	}
	if err != nil && ctx.Err() != nil {
		return "", fault.New(fault.Temporary, "the %s server did not answer within %s", channel.Type, sendTimeout)
	}
	return "", err
}

// logFailure passes over NotFound: no alert is waiting, or its subject or channel has just gone.
func logFailure(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil && fault.KindOf(err) != fault.NotFound {
		slog.Error(what, "error", err)
	}
}
