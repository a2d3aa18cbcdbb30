// Package authentication keeps the addresses and secrets with which connectors
// reach their accounts.
package authentication

import (
	"context"
	"slices"
	"strconv"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/access"
)

type Service struct {
	Catalog    *catalog.Catalog
	Connectors connectors.Registry
	Box        *secret.Box
	Clock      clockwork.Clock
	// DataDir is the folder that no source may read.
	DataDir string
}

// Form is an authentication as a person fills it in.
type Form struct {
	// ID is 0 for a new one.
	ID   int64
	Type string
	Name string
	// Options has secret.Mask for each secret that is to stay as it is.
	Options option.Values
}

// List returns the authentications that the actor may use, by name.
func (s *Service) List(ctx context.Context, actor access.Actor) ([]catalog.Authentication, error) {
	all, err := s.Catalog.Authentications(ctx)
	return slices.DeleteFunc(all, func(a catalog.Authentication) bool { return !actor.Can(access.Use, access.OwnedBy(a.OwnerID)) }), err
}

func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (catalog.Authentication, error) {
	saved, err := s.Catalog.Authentication(ctx, id)
	if err != nil {
		return saved, err
	}
	return saved, actor.May(access.Use, access.OwnedBy(saved.OwnerID))
}

// Find takes an id or a name, as td_authentication_id does.
func (s *Service) Find(ctx context.Context, actor access.Actor, idOrName string) (catalog.Authentication, error) {
	if id, err := strconv.ParseInt(idOrName, 10, 64); err == nil {
		return s.Get(ctx, actor, id)
	}
	saved, err := s.Catalog.AuthenticationByName(ctx, idOrName)
	if err != nil {
		return saved, err
	}
	return s.Get(ctx, actor, saved.ID)
}

// Save creates or updates an authentication.
func (s *Service) Save(ctx context.Context, actor access.Actor, form Form) (catalog.Authentication, error) {
	saved, _, err := s.fill(ctx, actor, form)
	if err != nil {
		return saved, err
	}
	if saved.Name, err = catalog.CleanName(form.Name); err != nil {
		return saved, err
	}
	if _, err := strconv.ParseInt(saved.Name, 10, 64); err == nil {
		return saved, fault.Field("name", "must not be a number, which load configs would take for an id")
	}
	err = s.Catalog.SaveAuthentication(ctx, &saved)
	return saved, err
}

func (s *Service) Delete(ctx context.Context, actor access.Actor, id int64) error {
	if _, err := s.Get(ctx, actor, id); err != nil {
		return err
	}
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return err
	}
	return s.Catalog.DeleteAuthentication(ctx, id)
}

// fill lays a form's credentials over the authentication that it edits, if any.
func (s *Service) fill(ctx context.Context, actor access.Actor, form Form) (catalog.Authentication, connectors.Connector, error) {
	now := s.Clock.Now()
	saved := catalog.Authentication{Type: form.Type, OwnerID: actor.UserID, CreatedAt: now}
	err := actor.May(access.Write, access.Object{})
	if err == nil && form.ID != 0 {
		saved, err = s.Get(ctx, actor, form.ID)
	}
	if err != nil {
		return saved, nil, err
	}
	connector, err := s.Connectors.Find(saved.Type)
	if err != nil {
		return saved, nil, err
	}
	credentials, err := s.Seal(actor, connector.Spec(), form.Options, Of(saved))
	// An earlier test says nothing about what is saved now.
	return catalog.Authentication{
		ID: saved.ID, Type: saved.Type, OwnerID: saved.OwnerID, CreatedAt: saved.CreatedAt, UpdatedAt: now,
		Options: credentials.Options, Secrets: credentials.Secrets, Trusted: credentials.Trusted,
	}, connector, err
}
