package authentication

import (
	"context"
	"errors"
	"maps"
	"path/filepath"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/connectors/remote"
	"sluice/db/catalog"
	"sluice/db/fault"
	"sluice/db/secret"
	"sluice/jobs/team/access"
)

// Credentials are a connector's address and secrets at rest, whether in a saved
// authentication or inline in a load config.
type Credentials struct {
	// Options has secret.Mask in place of each secret.
	Options option.Values
	Secrets []byte
	// Trusted says that an admin set the address.
	Trusted bool
}

// Of returns a saved authentication's credentials.
func Of(saved catalog.Authentication) Credentials {
	return Credentials{Options: saved.Options, Secrets: saved.Secrets, Trusted: saved.Trusted}
}

// Seal checks credentials and encrypts their secrets. A secret given as the
// mask keeps its previous value, unless the address has changed.
func Seal(box *secret.Box, actor access.Actor, spec connectors.Spec, given option.Values, previous Credentials) (Credentials, error) {
	// An address that is itself a secret stays the same only while it is given as the mask.
	moved := !sameAddress(spec, given, previous.Options)
	hidden := spec.Authentication.Where(func(f option.Field) bool {
		return f.Kind == option.Secret || f.Concealable && given[f.Name] == secret.Mask
	})
	given, err := unmask(box, hidden, given, previous, moved)
	if err != nil {
		return Credentials{}, err
	}
	values, err := spec.Authentication.Resolve(given)
	if err == nil && spec.CheckAuthentication != nil {
		err = spec.CheckAuthentication(values)
	}
	if err != nil {
		return Credentials{}, err
	}
	secrets, _ := hidden.Split(values)
	for name := range secrets {
		values[name] = secret.Mask
	}
	trusted := actor.Can(access.Administer, access.Object{}) || (previous.Trusted && !moved)
	return Credentials{Options: values, Secrets: box.Seal(secrets), Trusted: trusted}, nil
}

func unmask(box *secret.Box, hidden option.Set, given option.Values, previous Credentials, moved bool) (option.Values, error) {
	given = given.With(nil)
	stored, unreadable := box.Open(previous.Secrets)
	var problems []error
	for _, name := range hidden.Names() {
		switch {
		case given[name] != secret.Mask:
		case unreadable != nil:
			problems = append(problems, fault.Field(name, "%w", unreadable))
		case stored[name] == "":
			problems = append(problems, fault.Field(name, "this is hidden in what Sluice shows; put the real value in its place"))
		case moved:
			problems = append(problems, fault.Field(name, "must be typed again, since the address has changed"))
		default:
			given[name] = stored[name]
		}
	}
	return given, errors.Join(problems...)
}

func sameAddress(spec connectors.Spec, a, b option.Values) bool {
	address := func(values option.Values) option.Values {
		resolved, _ := spec.Authentication.Resolve(values) // what is wrong is reported elsewhere
		own, _ := spec.Authentication.Where(func(f option.Field) bool { return f.Address }).Split(resolved)
		return own
	}
	return maps.Equal(address(a), address(b))
}

// Connect returns a run that can reach what the credentials open, and nothing
// else. The caller fills in the rest and calls done afterwards.
func (s *Service) Connect(ctx context.Context, actor access.Actor, credentials Credentials) (run *connectors.Run, done func(), err error) {
	secrets, err := s.Box.Open(credentials.Secrets)
	if err != nil {
		return nil, nil, err
	}
	disk, err := s.disk(ctx, actor, credentials)
	if err != nil {
		return nil, nil, err
	}
	dialer := remote.Dialer{AllowPrivate: credentials.Trusted}
	run = &connectors.Run{
		Options: credentials.Options.With(secrets),
		Start:   s.Clock.Now(),
		HTTP:    s.Proxy.HTTPClient(dialer),
		Dial:    dialer.DialContext,
		Slots:   slots{s},
		Disk:    disk,
	}
	return run, run.HTTP.CloseIdleConnections, nil
}

// disk opens the folders that admins have named and the actor may use. One that
// an editor named gets only what every editor may read, whoever runs it.
func (s *Service) disk(ctx context.Context, actor access.Actor, credentials Credentials) (connectors.Disk, error) {
	file := credentials.Options[connectors.File]
	vouched := credentials.Trusted || credentials.Options[connectors.Folder] == "" && file == ""
	plan, err := s.Catalog.BackupPlan(ctx)
	if err != nil {
		return connectors.Disk{}, err
	}
	disk := connectors.Disk{Anywhere: vouched && actor.Can(access.ReadAnyPath, access.Object{}), DataDir: s.DataDir, BackupPrefix: plan.FilePrefix()}
	// The run reads that one file, so its folder only keeps a link from leading elsewhere.
	if file != "" && credentials.Trusted {
		disk.Folders = append(disk.Folders, filepath.Dir(file))
	}
	all, err := s.Catalog.Authentications(ctx)
	for _, saved := range all {
		usable := actor.Can(access.Connect, Object(saved)) && (vouched || saved.Shared)
		if folder := saved.Options[connectors.Folder]; folder != "" && saved.Trusted && usable {
			disk.Folders = append(disk.Folders, folder)
			if option.Values(saved.Options).Bool(connectors.Writable) {
				disk.Writable = append(disk.Writable, folder)
			}
		}
	}
	return disk, err
}
