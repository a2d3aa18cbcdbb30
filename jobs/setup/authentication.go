package setup

import (
	"context"
	"errors"
	"maps"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
	"sluice/jobs/team/access"
)

// A destination is an authentication that only receives results, or that was named with a URL. The two share their names.
const (
	authenticationFamily  = "authentication"
	authenticationsFolder = "authentications"
	destinationsFolder    = "destinations"
)

type authenticationFile struct {
	Name     string        `yaml:"name" help:"The default is the file's name."`
	Type     string        `yaml:"type" help:"The connector."`
	Shared   bool          `yaml:"shared" help:"Let every editor use it."`
	Options  option.Values `yaml:"options" help:"The address and the secrets. Write a secret as ${env:NAME}."`
	Defaults option.Values `yaml:"defaults" help:"What a result that is sent here takes, unless it says otherwise."`
}

type authenticationThing struct {
	entry
	authenticationFile
	id   int64
	spec connectors.Spec
}

func (s *Service) newAuthentication(file authenticationFile) *authenticationThing {
	t := &authenticationThing{authenticationFile: file, spec: s.spec(file.Type)}
	t.entry = entry{family: authenticationFamily, noun: "authentication", name: file.Name, folder: authenticationsFolder}
	if t.spec.WriteOnly || len(file.Defaults) > 0 {
		t.noun, t.folder = "destination", destinationsFolder
	}
	return t
}

func (s *Service) storedAuthentications(ctx context.Context, actor access.Actor) (things []thing, _ error) {
	all, err := s.Authentications.List(ctx, actor)
	for _, saved := range all {
		defaults, err := s.Catalog.ResultOptions(ctx, saved.ID)
		if err != nil {
			return nil, err
		}
		t := s.newAuthentication(authenticationFile{Name: saved.Name, Type: saved.Type, Shared: saved.Shared, Options: saved.Options, Defaults: defaults})
		t.id = saved.ID
		if actor.Can(access.Connect, access.OwnedBy(saved.OwnerID)) {
			t.secrets = s.opened(actor, saved.OwnerID, saved.Secrets)
		} else {
			t.withheld, t.Options, t.Defaults = "only its owner may see its settings", nil, nil
		}
		things = append(things, t)
	}
	return things, err
}

func (r *reader) authentication(file string) (thing, error) {
	var parsed authenticationFile
	lines, err := r.parse(file, &parsed)
	if err != nil {
		return nil, err
	}
	connector, err := r.Connectors.Find(parsed.Type)
	if err != nil {
		return nil, inFile(file, lines, err)
	}
	parsed.Name, parsed.Type = nameIn(file, parsed.Name), connector.Spec().Type
	t := r.newAuthentication(parsed)
	t.lines = lines
	return t, nil
}

func (t *authenticationThing) write(w *writer) {
	var b config.Block
	b.Add("name", t.name)
	b.Add("type", t.Type)
	b.Add("shared", t.Shared)
	b.Add("options", w.options(t.spec.Authentication, t.Options))
	b.Add("defaults", config.Options(destinationOptions(t.spec), t.Defaults))
	w.yaml(authenticationSchema, b)
}

func destinationOptions(spec connectors.Spec) option.Set {
	if spec.Destination == nil {
		return nil
	}
	return spec.Destination.Options
}

func (t *authenticationThing) prepare(a *applier, present thing) (err error) {
	if before, exists := present.(*authenticationThing); exists && before.withheld != "" {
		return fault.Field("name", "'%s' is someone else's, and only they may change it; leave this file out", before.name)
	} else if exists && before.Type != t.Type {
		return fault.Field("type", "cannot change from %s; give this one another name", before.Type)
	}
	t.Options, err = a.fill("options", t.spec.Authentication, t.Options, present)
	return errors.Join(err, under("defaults", option.RefuseVariables(t.Defaults)))
}

func (t *authenticationThing) save(ctx context.Context, a *applier, present thing) error {
	before, exists := present.(*authenticationThing)
	if !exists {
		before = &authenticationThing{}
	}
	form := authentication.Form{ID: before.id, Type: t.Type, Name: t.name, Options: t.Options}
	err := a.asking(&t.entry, func(given answer) error {
		saved, err := a.Sources.SaveAuthentication(ctx, a.actor, form, given.cursor)
		t.id = saved.ID
		return err
	})
	if err == nil && t.Shared != before.Shared {
		err = a.Authentications.Share(ctx, a.actor, t.id, t.Shared)
	}
	if err == nil && !maps.Equal(t.Defaults, before.Defaults) {
		err = under("defaults", a.Destinations.SetDefaults(ctx, a.actor, t.id, t.Defaults))
	}
	return err
}

func (t *authenticationThing) remove(ctx context.Context, a *applier) error {
	return a.Sources.DeleteAuthentication(ctx, a.actor, t.id)
}

// lacksAuthentication reports whether one of a name has failed to be saved. What names it would only fail for that.
func (a *applier) lacksAuthentication(name string) bool {
	return a.failed[(&entry{family: authenticationFamily, name: name}).key()]
}

// typeOf returns the connector of an authentication that is wanted or stored, or "".
func (a *applier) typeOf(name string) string {
	key := (&entry{family: authenticationFamily, name: name}).key()
	for _, t := range slices.Concat(a.wanted, a.present) {
		if found, isOne := t.(*authenticationThing); isOne && found.key() == key {
			return found.Type
		}
	}
	return ""
}
