package cli

import (
	"os"

	"sluice/connectors/option"
)

// EnvironmentFor returns the variables that some texts name as ${env:NAME}, to be sent beside them.
// The texts stay as they are, so errors name their lines and no value has to be quoted.
func EnvironmentFor(texts ...string) option.Environment {
	environment := option.Environment{}
	for _, text := range texts {
		for _, name := range option.Variables(text) {
			environment[name] = os.Getenv(name)
		}
	}
	return environment
}
