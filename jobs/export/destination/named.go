package destination

import (
	"context"
	"errors"
	"slices"
	"strings"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
)

// Named is a result URL under a name. It is an authentication that can receive
// results, with whatever its URL said besides the address and the secrets.
type Named struct {
	Name string
	// URL has a mask in place of a password. Of someone else's it shows only the scheme.
	URL string
}

// Usable returns the authentications to which the actor may send results.
func (s *Service) Usable(ctx context.Context, actor access.Actor) ([]catalog.Authentication, error) {
	if !actor.Can(access.Write, access.Object{}) {
		return nil, nil
	}
	all, err := s.Authentications.List(ctx, actor)
	return slices.DeleteFunc(all, func(saved catalog.Authentication) bool {
		_, notWriter := s.Connectors.Writer(saved.Type)
		return notWriter != nil || !actor.Can(access.Connect, authentication.Object(saved))
	}), err
}

// ListNamed returns the names that the actor may use, in order.
func (s *Service) ListNamed(ctx context.Context, actor access.Actor) ([]Named, error) {
	usable, err := s.Usable(ctx, actor)
	if err != nil {
		return nil, err
	}
	named := make([]Named, len(usable))
	for i, saved := range usable {
		writer, err := s.Connectors.Writer(saved.Type)
		if err != nil {
			return nil, err
		}
		spec := writer.Spec()
		named[i] = Named{Name: saved.Name, URL: spec.Destination.URL.Schemes[0] + "://"}
		if !actor.Can(access.Connect, access.OwnedBy(saved.OwnerID)) {
			continue
		}
		options, err := s.Catalog.ResultOptions(ctx, saved.ID)
		if err != nil {
			return nil, err
		}
		named[i].URL = urlOf(spec, "", option.Values(options).With(saved.Options))
	}
	return named, nil
}

// CreateNamed saves a URL, or the start of one, under a name.
func (s *Service) CreateNamed(ctx context.Context, actor access.Actor, name, text string) error {
	if strings.ContainsAny(name, ":?{") {
		return fault.Field("name", "must not hold a colon, a question mark or a brace, since a path and options follow it")
	}
	form, err := s.Parse(ctx, actor, text)
	if err != nil {
		return err
	}
	if form.Authentication != "" {
		return fault.Field("url", "must hold the address itself, not the name of another")
	}
	writer, err := s.Connectors.Writer(form.Type)
	if err != nil {
		return err
	}
	spec := writer.Spec()
	credentials, options := spec.Authentication.Split(withoutAliases(spec, form.Options))
	// The folder is not guessed from a path, since everything below it becomes readable.
	if slices.Contains(spec.Authentication.Names(), connectors.Folder) && credentials[connectors.Folder] == "" {
		return fault.Field("url", "must say which folder the name opens to sources and exports, as in file://?folder=/srv/exports&writable=true")
	}
	if err := checkPartial(spec, options); err != nil {
		return err
	}
	saved, err := s.Authentications.Save(ctx, actor, authentication.Form{Type: spec.Type, Name: name, Options: credentials})
	if err != nil {
		return err
	}
	if err := s.Catalog.SaveResultOptions(ctx, saved.ID, options); err != nil {
		return errors.Join(err, s.Authentications.Delete(ctx, actor, saved.ID))
	}
	return nil
}

// checkPartial checks the options that are given, and lets each use supply the rest.
func checkPartial(spec connectors.Spec, options option.Values) error {
	optional := slices.Clone(spec.Destination.Options)
	for i := range optional {
		optional[i].Required = false
	}
	_, err := optional.Resolve(options)
	return err
}

// DeleteNamed deletes the authentication of a name.
func (s *Service) DeleteNamed(ctx context.Context, actor access.Actor, name string) error {
	usable, err := s.Usable(ctx, actor)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(usable, func(saved catalog.Authentication) bool { return strings.EqualFold(saved.Name, name) })
	if i < 0 {
		return fault.New(fault.NotFound, "Result URL '%s' does not exist", name)
	}
	return s.Authentications.Delete(ctx, actor, usable[i].ID)
}
