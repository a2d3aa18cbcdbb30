// Package alert tells people when scheduled work fails or recovers, and when a
// source goes stale or empties its table. The catalog raises each alert with
// the change behind it; this package sends them.
package alert

import (
	"context"
	"crypto/x509"
	"slices"
	"time"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs"
	"sluice/jobs/schedule"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

type Service struct {
	Catalog   *catalog.Catalog
	Queue     *jobs.Queue
	Scheduler *schedule.Scheduler
	Box       *secret.Box
	Proxy     *remote.Proxy
	Clock     clockwork.Clock
	// BaseURL is the console's address, for links.
	BaseURL string

	// mailRoots, if set, replaces the system's certificate authorities.
	mailRoots *x509.CertPool
}

// Channel is one way to reach people.
type Channel struct {
	Type, Name string
	Options    option.Set

	// check holds the rules that Options cannot express.
	check func(values option.Values) error
	// send returns errors that hold no secret.
	send func(s *Service, ctx context.Context, values option.Values, m message) error
}

// Channels lists the channels, each of which can be set up once.
var Channels = []Channel{webhookChannel, emailChannel}

// Settings is how a channel is set up, and how it has done.
type Settings struct {
	// Values has secret.Mask for each secret, and is nil if the channel is not set up.
	Values option.Values
	// LastError is why the last try failed or, if Failing is false, whom the last message did not reach.
	LastError  string
	Failing    bool
	LastSentAt time.Time
}

func (s *Service) Settings(ctx context.Context, actor access.Actor, channelType string) (Settings, error) {
	_, saved, err := s.find(ctx, actor, channelType)
	return Settings{Values: saved.Options, LastError: saved.LastError, Failing: saved.Failures > 0, LastSentAt: saved.LastSentAt}, err
}

// Save sets a channel up. A secret given as secret.Mask is kept, unless the address has changed.
func (s *Service) Save(ctx context.Context, actor access.Actor, channelType string, values option.Values) error {
	channel, saved, err := s.find(ctx, actor, channelType)
	if err != nil {
		return err
	}
	sealed, err := authentication.Seal(s.Box, actor, connectors.Spec{Authentication: channel.Options, CheckAuthentication: channel.check},
		values, authentication.Credentials{Options: saved.Options, Secrets: saved.Secrets})
	if err != nil {
		return err
	}
	for _, field := range channel.Options {
		if field.Kind != option.Secret {
			audit.Changed(ctx, field.Name, saved.Options[field.Name], sealed.Options[field.Name])
		}
	}
	return s.Catalog.SaveAlertChannel(ctx, channelType, sealed.Options, sealed.Secrets)
}

// Remove forgets a channel's settings and the alerts that it has not sent.
func (s *Service) Remove(ctx context.Context, actor access.Actor, channelType string) error {
	if _, _, err := s.find(ctx, actor, channelType); err != nil {
		return err
	}
	return s.Catalog.DeleteAlertChannel(ctx, channelType)
}

// Test sends a message through a channel as it is saved. If that works, alerts
// that were waiting for another try go too.
func (s *Service) Test(ctx context.Context, actor access.Actor, channelType string) error {
	channel, saved, err := s.find(ctx, actor, channelType)
	if err != nil {
		return err
	}
	if saved.Options == nil {
		return fault.New(fault.Invalid, "the %s channel is not set up; save its settings first", channelType)
	}
	warning, err := s.send(ctx, channel, saved, s.testMessage())
	if err != nil {
		return fault.New(fault.Invalid, "%w", err)
	}
	return s.Catalog.AlertChannelWorked(ctx, channelType, warning, s.Clock.Now())
}

// find returns a channel and what is saved of it, which is zero if it is not set up.
func (s *Service) find(ctx context.Context, actor access.Actor, channelType string) (channel Channel, saved catalog.AlertChannel, err error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return channel, saved, err
	}
	i := slices.IndexFunc(Channels, func(c Channel) bool { return c.Type == channelType })
	if i < 0 {
		return channel, saved, fault.New(fault.NotFound, "there is no alert channel named '%s'", channelType)
	}
	if saved, err = s.Catalog.AlertChannel(ctx, channelType); fault.KindOf(err) == fault.NotFound {
		err = nil
	}
	return Channels[i], saved, err
}
