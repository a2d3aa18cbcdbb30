// Package sso signs people in through an OpenID Connect provider.
package sso

import (
	"context"
	"net/netip"
	"net/url"
	"regexp"
	"slices"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
)

const setting = "sso"

type Service struct {
	Catalog  *catalog.Catalog
	Accounts *access.Accounts
	Box      *secret.Box
	Proxy    *remote.Proxy
	Clock    clockwork.Clock
	// RedirectURL is where the provider sends people back to.
	RedirectURL string
}

// Options declares the settings.
var Options = option.Set{
	{
		Name: "issuer", Label: "Issuer URL", Required: true, Address: true, Example: "https://accounts.google.com",
		Help: "Exactly as the provider gives it, with or without a final slash. For Microsoft Entra ID: https://login.microsoftonline.com/TENANT-ID/v2.0",
	},
	{Name: "client_id", Label: "Client ID", Required: true},
	{Name: "client_secret", Label: "Client secret", Kind: option.Secret, Required: true},
	{
		Name: "domains", Label: "Allowed email domains", Kind: option.List, Required: true, Example: "example.com, example.org",
		Pattern: regexp.MustCompile(`^[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+$`), Rule: "a domain such as example.com",
		Help: "Anyone with a verified address in one of these can sign in.",
	},
	{
		Name: "role", Label: "Role of newcomers", Kind: option.Choice, Default: string(catalog.Viewer),
		Choices: []option.Item{{Value: string(catalog.Viewer), Label: "Viewer"}, {Value: string(catalog.Editor), Label: "Editor"}},
		Help:    "Those who have an account or an invitation keep its role.",
	},
}

func checkIssuer(values option.Values) error {
	if slices.Contains(sharedTenants, entraTenant(values["issuer"])) {
		return fault.Field("issuer", "must name your own tenant, as in https://login.microsoftonline.com/TENANT-ID/v2.0")
	}
	if issuer, err := url.Parse(values["issuer"]); err == nil && issuer.Host != "" && issuer.User == nil {
		address, _ := netip.ParseAddr(issuer.Hostname())
		if issuer.Scheme == "https" || (issuer.Scheme == "http" && (address.IsLoopback() || issuer.Hostname() == "localhost")) {
			return nil
		}
	}
	return fault.Field("issuer", "must be an https address; http will do only on this machine")
}

// stored returns the settings, whose Options are nil while single sign-on is off.
func (s *Service) stored(ctx context.Context) (saved authentication.Credentials, err error) {
	err = s.Catalog.Setting(ctx, setting, &saved)
	return saved, err
}

func (s *Service) On(ctx context.Context) (bool, error) {
	saved, err := s.stored(ctx)
	return saved.Options != nil, err
}

// Settings has secret.Mask for the secret, and is nil while single sign-on is off.
func (s *Service) Settings(ctx context.Context, actor access.Actor) (option.Values, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return nil, err
	}
	saved, err := s.stored(ctx)
	return saved.Options, err
}

// Save turns single sign-on on, if the provider answers. A secret given as
// secret.Mask is kept, unless the issuer has changed.
func (s *Service) Save(ctx context.Context, actor access.Actor, values option.Values) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	saved, err := s.stored(ctx)
	if err != nil {
		return err
	}
	if saved, err = authentication.Seal(s.Box, actor, connectors.Spec{Authentication: Options, CheckAuthentication: checkIssuer}, values, saved); err != nil {
		return err
	}
	ctx, done := s.outbound(ctx)
	defer done()
	if _, err := s.discover(ctx, saved); err != nil {
		return fault.Field("issuer", "%w", err)
	}
	return s.Catalog.SaveSetting(ctx, setting, saved)
}

// TurnOff forgets the settings. It is refused to an admin who would have no way back in.
func (s *Service) TurnOff(ctx context.Context, actor access.Actor) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	if has, err := s.Accounts.HasPassword(ctx, actor); err != nil {
		return err
	} else if !has {
		return fault.New(fault.Conflict, "you have no password, and could not sign in again; get one first with Reset Password, under People")
	}
	return s.Catalog.SaveSetting(ctx, setting, authentication.Credentials{})
}
