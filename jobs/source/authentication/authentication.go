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
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/team/access"
)

type Service struct {
	Catalog    *catalog.Catalog
	Connectors connectors.Registry
	Box        *secret.Box
	Proxy      *remote.Proxy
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
	// Seen, if set, is the Version that an edit started from, so that it undoes no later one.
	Seen string
}

// Version changes each time that an authentication is saved.
func Version(saved catalog.Authentication) string {
	return strconv.FormatInt(saved.UpdatedAt.UnixMicro(), 10)
}

// Object is what permission to use an authentication is asked about.
func Object(saved catalog.Authentication) access.Object {
	return access.Object{OwnerID: saved.OwnerID, Shared: saved.Shared}
}

// List returns the authentications that the actor may use, by name. An admin
// also gets the rest, in order to delete them.
func (s *Service) List(ctx context.Context, actor access.Actor) ([]catalog.Authentication, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return nil, err
	}
	all, err := s.Catalog.Authentications(ctx)
	return slices.DeleteFunc(all, func(a catalog.Authentication) bool { return !actor.Can(access.Use, Object(a)) }), err
}

// Get returns an authentication to use. Its options are for connectors alone.
func (s *Service) Get(ctx context.Context, actor access.Actor, id int64) (catalog.Authentication, error) {
	return s.Find(ctx, actor, strconv.FormatInt(id, 10))
}

// Find is Get for an id or a name, as td_authentication_id takes.
func (s *Service) Find(ctx context.Context, actor access.Actor, idOrName string) (catalog.Authentication, error) {
	saved, err := s.listed(ctx, actor, idOrName)
	if err == nil && !actor.Can(access.Connect, Object(saved)) {
		return catalog.Authentication{}, fault.New(fault.Forbidden, "'%s' is private, so only its owner is allowed to use it; ask them to share it", saved.Name)
	}
	return saved, err
}

// Own returns an authentication to read and change, which sharing does not allow.
func (s *Service) Own(ctx context.Context, actor access.Actor, id int64) (catalog.Authentication, error) {
	saved, err := s.Get(ctx, actor, id)
	if err == nil && !actor.Can(access.Connect, access.OwnedBy(saved.OwnerID)) {
		return catalog.Authentication{}, fault.New(fault.Forbidden, "'%s' is shared for use, and only its owner is allowed to see or change its settings", saved.Name)
	}
	return saved, err
}

// listed finds one of those in the actor's list. To them, no other exists.
func (s *Service) listed(ctx context.Context, actor access.Actor, idOrName string) (saved catalog.Authentication, err error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return saved, err
	}
	what := "'" + idOrName + "'"
	if id, named := strconv.ParseInt(idOrName, 10, 64); named == nil {
		what = idOrName
		saved, err = s.Catalog.Authentication(ctx, id)
	} else {
		saved, err = s.Catalog.AuthenticationByName(ctx, idOrName)
	}
	if fault.KindOf(err) == fault.NotFound || (err == nil && !actor.Can(access.Use, Object(saved))) {
		return catalog.Authentication{}, fault.New(fault.NotFound, "Authentication %s does not exist", what)
	}
	return saved, err
}

// Share lets every editor use an authentication, or takes that back. Their
// sources that use it then fail.
func (s *Service) Share(ctx context.Context, actor access.Actor, id int64, shared bool) error {
	if _, err := s.Own(ctx, actor, id); err != nil {
		return err
	}
	return s.Catalog.ShareAuthentication(ctx, id, shared)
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
	saved, err := s.listed(ctx, actor, strconv.FormatInt(id, 10))
	if err != nil {
		return err
	}
	if err := actor.May(access.Use, access.OwnedBy(saved.OwnerID)); err != nil {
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
		saved, err = s.Own(ctx, actor, form.ID)
	}
	if err != nil {
		return saved, nil, err
	}
	if form.ID != 0 && form.Seen != "" && form.Seen != Version(saved) {
		return saved, nil, fault.New(fault.Conflict, "This authentication was changed after this form was opened, and saving would undo that. Edit it afresh")
	}
	connector, err := s.Connectors.Find(saved.Type)
	if err != nil {
		return saved, nil, err
	}
	credentials, err := Seal(s.Box, actor, connector.Spec(), form.Options, Of(saved))
	// An earlier test says nothing about what is saved now.
	return catalog.Authentication{
		ID: saved.ID, Type: saved.Type, OwnerID: saved.OwnerID, Shared: saved.Shared, CreatedAt: saved.CreatedAt, UpdatedAt: now,
		Options: credentials.Options, Secrets: credentials.Secrets, Trusted: credentials.Trusted,
	}, connector, err
}
