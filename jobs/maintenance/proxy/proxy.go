// Package proxy keeps the admin's outbound proxy.
package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net/url"
	"regexp"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

const setting = "proxy"

type Service struct {
	Catalog *catalog.Catalog
	Box     *secret.Box
	// Proxy is what every feature makes its HTTP clients with.
	Proxy *remote.Proxy
}

// Options declares the settings.
var Options = option.Set{
	{Name: "url", Label: "Proxy URL", Required: true, Address: true, Example: "http://proxy.example.com:3128"},
	{Name: "username", Label: "User name", Help: "For a proxy that asks for Basic authentication."},
	{Name: "password", Label: "Password", Kind: option.Secret},
	{
		Name: "exceptions", Label: "Hosts to reach directly", Kind: option.List, Example: "example.com, files.example.org",
		Pattern: regexp.MustCompile(`^(\*?\.)?[\w-]+(\.[\w-]+)*$`), Rule: "a host name such as example.com",
		Help: "Each stands for its subdomains too. This machine and private networks are always reached directly.",
	},
}

func check(values option.Values) error {
	var problems []error
	address, err := url.Parse(values["url"])
	switch {
	case err != nil || address.Hostname() == "" || (address.Scheme != "http" && address.Scheme != "https"):
		problems = append(problems, fault.Field("url", "must start with http:// or https://, and name a host"))
	case address.User != nil:
		problems = append(problems, fault.Field("url", "must not hold a user name or password; they have fields of their own"))
	case len(address.Path) > 1 || address.RawQuery != "":
		problems = append(problems, fault.Field("url", "must be the proxy's own address, without a path; a .pac script cannot be used"))
	}
	if values["password"] != "" && values["username"] == "" {
		problems = append(problems, fault.Field("username", "this is required with a password"))
	}
	return errors.Join(problems...)
}

// stored returns the settings, whose Options are nil while there is no proxy.
func (s *Service) stored(ctx context.Context) (saved authentication.Credentials, err error) {
	err = s.Catalog.Setting(ctx, setting, &saved)
	return saved, err
}

// Start puts the stored proxy into effect.
func (s *Service) Start(ctx context.Context) error {
	saved, err := s.stored(ctx)
	if err != nil {
		return err
	}
	if saved.Options == nil {
		s.Proxy.Set(nil, nil)
		return nil
	}
	address, err := url.Parse(saved.Options["url"])
	if err != nil {
		return err
	}
	secrets, err := s.Box.Open(saved.Secrets)
	if err != nil {
		// Sluice must still start, so that an admin can type the password again.
		slog.Error("read the proxy's password", "error", err)
	}
	if name := saved.Options["username"]; name != "" {
		address.User = url.UserPassword(name, secrets["password"])
	}
	s.Proxy.Set(address, saved.Options.List("exceptions"))
	return nil
}

// Settings has secret.Mask for the password, and is nil while there is no proxy.
func (s *Service) Settings(ctx context.Context, actor access.Actor) (option.Values, error) {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return nil, err
	}
	saved, err := s.stored(ctx)
	return saved.Options, err
}

// Save takes effect for the jobs that start after it. A password given as secret.Mask is kept, unless the address has changed.
func (s *Service) Save(ctx context.Context, actor access.Actor, values option.Values) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	previous, err := s.stored(ctx)
	if err != nil {
		return err
	}
	saved, err := authentication.Seal(s.Box, actor, connectors.Spec{Authentication: Options, CheckAuthentication: check}, values, previous)
	if err != nil {
		return err
	}
	for _, name := range []string{"url", "exceptions"} {
		audit.Changed(ctx, name, previous.Options[name], saved.Options[name])
	}
	return s.replace(ctx, saved)
}

// TurnOff forgets the settings.
func (s *Service) TurnOff(ctx context.Context, actor access.Actor) error {
	if err := actor.May(access.Administer, access.Object{}); err != nil {
		return err
	}
	return s.replace(ctx, authentication.Credentials{})
}

func (s *Service) replace(ctx context.Context, saved authentication.Credentials) error {
	if err := s.Catalog.SaveSetting(ctx, setting, saved); err != nil {
		return err
	}
	return s.Start(context.WithoutCancel(ctx))
}
