package runner

import (
	"context"
	"slices"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/catalog"
	"sluice/db/storage"
	"sluice/jobs/load"
	"sluice/jobs/source/authentication"
	"sluice/jobs/source/config"
)

// provenance digests what a config reads. Ledgers keep the digests, so the way that they are made must not change.
func (s *Service) provenance(ctx context.Context, checked Checked) (storage.Provenance, error) {
	account, err := s.Authentications.Account(ctx, checked.Connector, checked.credentials)
	if err != nil {
		return storage.Provenance{}, err
	}
	selects := checked.Connector.Source.Where(func(f option.Field) bool {
		return !f.Tuning && !f.BoundsWindow() && f.Name != connectors.Incremental
	})
	selection := selects.Where(func(f option.Field) bool { return !followsChanges(f) }).Chosen(checked.Options)
	read := storage.Provenance{Records: Sum(checked.Connector.Type, account, selection)}
	if checked.Incremental() {
		read.Follows = Sum(read.Records, selects.Where(followsChanges).Chosen(checked.Options))
	}
	return read, nil
}

// FollowsOthers reports whether a cursor is known to have been made by reading other records than a config does.
func (s *Service) FollowsOthers(ctx context.Context, position storage.Position, checked Checked) (bool, error) {
	read, err := s.provenance(ctx, checked)
	return followsOthers(position, read), err
}

func followsOthers(position storage.Position, read storage.Provenance) bool {
	return position.Follows != "" && read.Follows != "" && position.Follows != read.Follows
}

// SameAccount reports whether a checked config reads the account that a saved source does.
func (s *Service) SameAccount(ctx context.Context, checked Checked, saved catalog.Source, c config.Config) bool {
	credentials := authentication.Credentials{Secrets: saved.Secrets}
	credentials.Options, _ = checked.Connector.Authentication.Split(c.In.Options)
	if saved.AuthenticationID != 0 {
		using, err := s.Catalog.Authentication(ctx, saved.AuthenticationID)
		if err != nil {
			return false
		}
		credentials = authentication.Of(using)
	}
	return saved.Type == checked.Connector.Type && s.Authentications.SameAccount(ctx, checked.Connector, credentials, checked.credentials)
}

// followsChanges reports whether an option says how an incremental source tells what is new.
func followsChanges(f option.Field) bool {
	return slices.ContainsFunc(f.ShownWhen, func(c option.Condition) bool { return c.Field == connectors.Incremental })
}

// describeFetch is nil for files, which a table knows by their content.
func (a *attempt) describeFetch(fetched connectors.Result) *load.Fetch {
	if a.checked.Connector.ReadsFiles {
		return nil
	}
	shape := a.checked.Shape()
	fetch := &load.Fetch{Provenance: a.read, Snapshot: !a.checked.Incremental() && fetched.Window == nil, Key: shape.Key}
	fetch.Window = fetched.Window
	if len(fetched.Key) > 0 {
		fetch.Key = fetched.Key
	}
	if a.checked.Incremental() && a.cursor != nil && a.Backfill == nil {
		fetch.Position = a.position
	}
	return fetch
}
