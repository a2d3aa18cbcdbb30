package setup

import (
	"errors"

	"sluice/connectors/option"
	"sluice/db/secret"
	"sluice/jobs/source/config"
)

// fill gives the credentials among some options their variables. path is where the options are in their file.
func (a *applier) fill(path string, credentials option.Set, values option.Values, present thing) (option.Values, error) {
	own, rest := credentials.Split(values)
	filled, err := a.fillSecrets("", own, present)
	return rest.With(filled), under(path, errors.Join(err, option.RefuseVariables(rest)))
}

// fillSecrets lets a stored secret stay if its variable is not set, so that comparing needs no secret. prefix starts their keys.
func (a *applier) fillSecrets(prefix string, values option.Values, present thing) (option.Values, error) {
	values = values.With(nil)
	for _, name := range keysOfBoth(values, nil) {
		lacking := a.Environment.Lacks(values[name])
		if lacking != "" && present != nil && formOf(present).secrets[prefix+name] != "" {
			values[name] = secret.Mask
			a.notef("%s is not set, so the stored secret stays.", lacking)
		}
	}
	return a.Environment.Fill(values)
}

func under(path string, err error) error {
	if path == "" {
		return err
	}
	return config.Under(path, err)
}
