package sso

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/authentication"
)

const (
	// TicketLifetime is how long someone may take at the provider.
	TicketLifetime  = 10 * time.Minute
	providerTimeout = 20 * time.Second
)

// provider is the settings, with what the provider says of itself.
type provider struct {
	*oidc.Provider
	client   oauth2.Config
	settings option.Values
}

// outbound has the libraries call through the guarded dialer. An admin set the address.
func (s *Service) outbound(ctx context.Context) (context.Context, func()) {
	client := s.Proxy.HTTPClient(remote.Dialer{AllowPrivate: true})
	ctx, cancel := context.WithTimeout(oidc.ClientContext(ctx, client), providerTimeout)
	return ctx, func() { cancel(); client.CloseIdleConnections() }
}

func (s *Service) discover(ctx context.Context, saved authentication.Credentials) (provider, error) {
	secrets, err := s.Box.Open(saved.Secrets)
	if err != nil {
		return provider{}, err
	}
	found, err := oidc.NewProvider(ctx, saved.Options["issuer"])
	if err != nil {
		return provider{}, fault.New(fault.Temporary, "no OpenID Connect provider answered there: %.300s", err.Error())
	}
	scopes := []string{oidc.ScopeOpenID, "email"}
	if isOneTenant(saved.Options["issuer"]) {
		scopes = append(scopes, "profile") // for the sign-in name
	}
	return provider{Provider: found, settings: saved.Options, client: oauth2.Config{
		ClientID: saved.Options["client_id"], ClientSecret: secrets["client_secret"], Endpoint: found.Endpoint(),
		RedirectURL: s.RedirectURL, Scopes: scopes,
	}}, nil
}

// provider serves people who are not signed in, so its errors tell them nothing of the network.
func (s *Service) provider(ctx context.Context) (provider, error) {
	saved, err := s.stored(ctx)
	if err != nil {
		return provider{}, err
	}
	if saved.Options == nil {
		return provider{}, fault.New(fault.NotFound, "single sign-on is not set up")
	}
	p, err := s.discover(ctx, saved)
	if err != nil {
		slog.Error("single sign-on", "error", err)
		return p, fault.New(fault.Temporary, "single sign-on does not work just now; the server's log says why")
	}
	return p, nil
}

// Begin returns the provider's page, and a ticket that the browser must bring
// back to Finish. next is handed back there.
func (s *Service) Begin(ctx context.Context, next string) (address, ticket string, err error) {
	ctx, done := s.outbound(ctx)
	defer done()
	p, err := s.provider(ctx)
	if err != nil {
		return "", "", err
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	sealed := s.Box.Seal(map[string]string{
		"state": state, "nonce": nonce, "verifier": verifier, "next": next, "begun": s.Clock.Now().Format(time.RFC3339),
	})
	return p.client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), base64.RawURLEncoding.EncodeToString(sealed), nil
}

// Finish takes the provider's answer and returns a session.
func (s *Service) Finish(ctx context.Context, ticket string, answer url.Values) (session, next string, err error) {
	sealed, _ := base64.RawURLEncoding.DecodeString(ticket) // a bad ticket holds no state
	begun, _ := s.Box.Open(sealed)
	at, _ := time.Parse(time.RFC3339, begun["begun"])
	if begun["state"] == "" || begun["state"] != answer.Get("state") || s.Clock.Since(at) > TicketLifetime {
		return "", "", refused("this sign-in took too long, or was not begun in this browser at this address; try again")
	}
	if answer.Has("error") {
		return "", "", refused("the provider did not sign you in (%.60s)", answer.Get("error"))
	}
	ctx, done := s.outbound(ctx)
	defer done()
	p, err := s.provider(ctx)
	if err != nil {
		return "", "", err
	}
	who, err := s.identify(ctx, p, answer.Get("code"), begun)
	if err != nil {
		return "", "", err
	}
	user, err := s.admit(ctx, p.settings, who)
	if err != nil {
		return "", "", err
	}
	session, err = s.Accounts.StartSession(ctx, user)
	return session, begun["next"], err
}

// identity is who the provider says someone is.
type identity struct {
	subject, email string
}

func (s *Service) identify(ctx context.Context, p provider, code string, begun map[string]string) (who identity, err error) {
	token, err := p.client.Exchange(ctx, code, oauth2.VerifierOption(begun["verifier"]))
	// The rest of a refusal may quote the request, and so the secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return who, refused("the provider refused Sluice's request with status %d; try again, or have an admin check the client ID and secret", refusal.Response.StatusCode)
	} else if err != nil {
		return who, refused("the provider did not answer with a token; try again")
	}
	raw, _ := token.Extra("id_token").(string)
	id, err := p.Verifier(&oidc.Config{ClientID: p.client.ClientID, Now: s.Clock.Now}).Verify(ctx, raw)
	if err == nil && id.Nonce != begun["nonce"] {
		err = errors.New("it was made for another sign-in")
	}
	if err == nil && id.Subject == "" {
		err = errors.New("it has no subject")
	}
	if err != nil {
		return who, refused("the provider's token is not valid: %.200s", err.Error())
	}
	var said claims
	if err := id.Claims(&said); err != nil {
		return who, refused("the provider's token is not valid: %.200s", err.Error())
	}
	issuer := p.settings["issuer"]
	// The standard lets a provider keep the email for its UserInfo endpoint.
	if said.verifiedEmail(issuer) == "" {
		info, err := p.UserInfo(ctx, oauth2.StaticTokenSource(token))
		if err == nil && info.Subject == id.Subject && info.EmailVerified {
			said.Email = info.Email
			said.EmailVerified = true
		}
	}
	email, err := said.admittedEmail(issuer, p.settings.List("domains"))
	return identity{subject: id.Issuer + " " + id.Subject, email: email}, err
}

// admit returns the user whom an identity is, making one for a newcomer.
func (s *Service) admit(ctx context.Context, settings option.Values, who identity) (catalog.User, error) {
	user, err := s.Catalog.UserBySubject(ctx, who.subject)
	if fault.KindOf(err) == fault.NotFound {
		user, err = s.Catalog.UserByEmail(ctx, who.email)
	}
	if fault.KindOf(err) == fault.NotFound {
		user = catalog.User{Email: who.email, Role: catalog.Role(settings["role"]), State: catalog.Active, Subject: who.subject, CreatedAt: s.Clock.Now()}
		err = s.Catalog.CreateUser(ctx, &user)
	}
	if err != nil {
		return user, err
	}
	return s.Catalog.ChangeUser(ctx, user.ID, func(user *catalog.User) error {
		issuer, _, _ := strings.Cut(who.subject, " ")
		if user.Subject != who.subject && strings.HasPrefix(user.Subject, issuer+" ") {
			return refused("%s belonged to another account of the provider; ask an admin to remove it and invite you", user.Email)
		}
		user.Subject = who.subject
		if user.State == catalog.Invited {
			user.State = catalog.Active
		}
		return nil
	})
}
