// Package destination sends the result of a query out of Sluice, through a
// connector that writes.
package destination

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jonboulle/clockwork"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/datadir"
	"sluice/db/fault"
	"sluice/jobs/export/turns"
	"sluice/jobs/source/authentication"
	"sluice/jobs/team/access"
	"sluice/jobs/team/audit"
)

// AuthenticationField is the setting that names a saved authentication.
const AuthenticationField = "td_authentication_id"

type Service struct {
	Catalog         *catalog.Catalog
	Connectors      connectors.Registry
	Authentications *authentication.Service
	Accounts        *access.Accounts
	Audit           *audit.Service
	Dir             datadir.Dir
	Clock           clockwork.Clock
	// BaseURL is the console's address, for links.
	BaseURL string

	sending turns.Queue
}

// Form is a destination as someone gives it.
type Form struct {
	// Authentication is the id or name of a saved one. Without it, Type names the
	// connector, and Options hold the address and the secrets too.
	Authentication string
	Type           string
	Options        option.Values
}

// Destination is a checked Form. It holds no secret in the clear, so it can be stored in the catalog.
type Destination struct {
	Type string `json:"type"`
	// AuthenticationID is 0 if the destination has its own Credentials.
	AuthenticationID int64                       `json:"authentication_id,omitempty"`
	Credentials      *authentication.Credentials `json:"credentials,omitempty"`
	// Options are the destination's own, without those that have their defaults.
	Options option.Values `json:"options"`
	// URL says where it is, with a mask in place of a password.
	URL string `json:"url"`
}

// Form returns the form that gives the destination again, with a mask for each secret.
func (d *Destination) Form() Form {
	if d.Credentials != nil {
		return Form{Type: d.Type, Options: d.Options.With(d.Credentials.Options)}
	}
	return Form{Type: d.Type, Authentication: strconv.FormatInt(d.AuthenticationID, 10), Options: d.Options.With(nil)}
}

// Prepare checks a form and encrypts its secrets, without connecting. A secret
// given as the mask is taken from previous, which may be nil.
func (s *Service) Prepare(ctx context.Context, actor access.Actor, form Form, previous *Destination) (*Destination, error) {
	if err := actor.May(access.Write, access.Object{}); err != nil {
		return nil, err
	}
	saved, err := s.authenticationOf(ctx, actor, &form)
	if err != nil {
		return nil, err
	}
	writer, err := s.Connectors.Writer(form.Type)
	if err != nil {
		return nil, err
	}
	spec := writer.Spec()
	options, _, err := spec.Adapted(withoutAliases(spec, form.Options))
	if err := errors.Join(err, dropFixed(spec, options)); err != nil {
		return nil, err
	}
	inline, rest := spec.Authentication.Split(options)
	options, badOptions := resolve(spec, rest)
	d := &Destination{Type: spec.Type, AuthenticationID: saved.ID, Options: withoutDefaults(spec, options)}
	var badCredentials error
	if saved.ID != 0 {
		badCredentials = checkNotOverridden(spec, saved, inline)
	} else {
		d.Credentials, badCredentials = s.seal(actor, spec, inline, previous)
	}
	if err := errors.Join(badCredentials, badOptions); err != nil {
		return nil, err
	}
	d.URL = urlOf(spec, saved.Name, d.Form().Options)
	return d, nil
}

// authenticationOf finds the saved authentication that a form names, if any, and fills in the form's type.
func (s *Service) authenticationOf(ctx context.Context, actor access.Actor, form *Form) (catalog.Authentication, error) {
	if form.Authentication == "" {
		return catalog.Authentication{}, nil
	}
	saved, err := s.Authentications.Find(ctx, actor, form.Authentication)
	if err != nil {
		return saved, fault.Field(AuthenticationField, "%w", err)
	}
	if form.Type != "" && form.Type != saved.Type {
		return saved, fault.Field("type", "this is %s, but authentication '%s' is for %s", form.Type, saved.Name, saved.Type)
	}
	form.Type = saved.Type
	return saved, nil
}

// withoutAliases also drops the options that are empty.
func withoutAliases(spec connectors.Spec, given option.Values) option.Values {
	values := option.Values{}
	for name, value := range given {
		if standard, isAlias := spec.Destination.Aliases[name]; isAlias {
			name = standard
		}
		if value != "" {
			values[name] = value
		}
	}
	return values
}

// dropFixed removes the options that ask for what the connector does anyway, and refuses those that ask for something else.
func dropFixed(spec connectors.Spec, options option.Values) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(spec.Destination.Fixed)) {
		value, allowed := options[name], spec.Destination.Fixed[name]
		delete(options, name)
		if value != "" && allowed != nil && !slices.Contains(allowed, value) {
			problems = append(problems, fault.Field(name, "can only be %s here, or be left out", allowed[0]))
		}
	}
	return errors.Join(problems...)
}

func resolve(spec connectors.Spec, given option.Values) (option.Values, error) {
	values, err := spec.Destination.Options.Resolve(given)
	if err != nil {
		return nil, err
	}
	// A key without the mode that uses it would otherwise append rows that were meant to be updated.
	for _, field := range spec.Destination.Options {
		if given[field.Name] != "" && !field.Applies(values) {
			needed := field.ShownWhen[0]
			return nil, fault.Field(field.Name, "goes only with %s %s", needed.Field, strings.Join(needed.OneOf, " or "))
		}
	}
	if spec.Destination.Check != nil {
		err = spec.Destination.Check(values)
	}
	return values, err
}

func withoutDefaults(spec connectors.Spec, resolved option.Values) option.Values {
	defaults, _ := spec.Destination.Options.Resolve(nil) // The required options have none.
	maps.DeleteFunc(resolved, func(name, value string) bool { return value == defaults[name] })
	return resolved
}

// checkNotOverridden lets a form repeat the database of its authentication, as Treasure Data's settings do.
func checkNotOverridden(spec connectors.Spec, saved catalog.Authentication, inline option.Values) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(inline)) {
		repeated := slices.Contains(spec.Destination.URL.Path, name) && inline[name] == saved.Options[name]
		if !repeated {
			problems = append(problems, fault.Field(name, "belongs to the authentication '%s', so a destination cannot change it", saved.Name))
		}
	}
	return errors.Join(problems...)
}

func (s *Service) seal(actor access.Actor, spec connectors.Spec, inline option.Values, previous *Destination) (*authentication.Credentials, error) {
	if spec.Anonymous && len(inline) == 0 {
		return &authentication.Credentials{}, nil
	}
	var before authentication.Credentials
	if previous != nil && previous.Type == spec.Type && previous.Credentials != nil {
		before = *previous.Credentials
	}
	sealed, err := authentication.Seal(s.Authentications.Box, actor, spec, inline, before)
	return &sealed, err
}

// MayUse refuses an actor who may not send to a destination. Anyone may use a nil one.
func (s *Service) MayUse(ctx context.Context, actor access.Actor, d *Destination) error {
	if d == nil {
		return nil
	}
	_, err := s.credentials(ctx, actor, d)
	return err
}

func (s *Service) credentials(ctx context.Context, actor access.Actor, d *Destination) (authentication.Credentials, error) {
	if d.Credentials != nil {
		return *d.Credentials, actor.May(access.Write, access.Object{})
	}
	saved, err := s.Authentications.Get(ctx, actor, d.AuthenticationID)
	return authentication.Of(saved), err
}

// connect returns a run that reaches the destination. The caller gives it a job, and calls done afterwards.
func (s *Service) connect(ctx context.Context, actor access.Actor, d *Destination) (writer connectors.Writer, run *connectors.Run, done func(), err error) {
	writer, err = s.Connectors.Writer(d.Type)
	if err != nil {
		return nil, nil, nil, err
	}
	options, err := resolve(writer.Spec(), d.Options)
	if err != nil {
		return nil, nil, nil, err
	}
	credentials, err := s.credentials(ctx, actor, d)
	if err != nil {
		return nil, nil, nil, err
	}
	run, done, err = s.Authentications.Connect(ctx, actor, credentials)
	if err != nil {
		return nil, nil, nil, err
	}
	run.Options = run.Options.With(options)
	return writer, run, done, nil
}
