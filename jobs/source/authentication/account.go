package authentication

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"

	"sluice/connectors"
	"sluice/connectors/option"
	"sluice/db/secret"
	"sluice/jobs/team/access"
)

// Account returns the options that say whose records some credentials read. A secret among them is given as a digest.
func (s *Service) Account(ctx context.Context, spec connectors.Spec, credentials Credentials) (option.Values, error) {
	naming := spec.Authentication.Where(option.Field.NamesAccount)
	account := naming.Chosen(credentials.Options)
	hidden := naming.Where(func(f option.Field) bool {
		return f.Kind == option.Secret || credentials.Options[f.Name] == secret.Mask
	})
	if len(hidden) == 0 {
		return account, nil
	}
	secrets, err := s.Box.Open(credentials.Secrets)
	if err != nil {
		return nil, err
	}
	key, err := s.Catalog.HashKey(ctx)
	for name, value := range hidden.Chosen(secrets) {
		digest := hmac.New(sha256.New, key)
		digest.Write([]byte(value))
		account[name] = hex.EncodeToString(digest.Sum(nil))
	}
	return account, err
}

// ChangesAccount reports whether a form would have a saved authentication read other records.
func (s *Service) ChangesAccount(ctx context.Context, actor access.Actor, form Form) (bool, error) {
	saved, err := s.Own(ctx, actor, form.ID)
	if err != nil {
		return false, err
	}
	edited, connector, err := s.fill(ctx, actor, form)
	if err != nil {
		return false, err
	}
	return !s.SameAccount(ctx, connector.Spec(), Of(saved), Of(edited)), nil
}

// SameAccount reports whether two credentials are known to read the same records. They are not if a secret cannot be read.
func (s *Service) SameAccount(ctx context.Context, spec connectors.Spec, a, b Credentials) bool {
	first, firstErr := s.Account(ctx, spec, a)
	second, secondErr := s.Account(ctx, spec, b)
	return firstErr == nil && secondErr == nil && maps.Equal(first, second)
}
