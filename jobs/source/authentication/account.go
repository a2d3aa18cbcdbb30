package authentication

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"sluice/connectors"
	"sluice/connectors/option"
)

// Account returns the options that say whose records some credentials read. A secret among them is given as a digest.
func (s *Service) Account(ctx context.Context, spec connectors.Spec, credentials Credentials) (option.Values, error) {
	naming := spec.Authentication.Where(option.Field.NamesAccount)
	account := naming.Chosen(credentials.Options)
	if len(naming.Secrets()) == 0 {
		return account, nil
	}
	secrets, err := s.Box.Open(credentials.Secrets)
	if err != nil {
		return nil, err
	}
	key, err := s.Catalog.HashKey(ctx)
	for name, value := range naming.Secrets().Chosen(secrets) {
		digest := hmac.New(sha256.New, key)
		digest.Write([]byte(value))
		account[name] = hex.EncodeToString(digest.Sum(nil))
	}
	return account, err
}
