package connectors

import (
	"cmp"

	"sluice/connectors/option"
)

// Adapted returns options as Sluice names them, given options as Treasure Data's
// configs may have them. ignored names those that it has no use for.
func (s Spec) Adapted(given option.Values) (values option.Values, ignored []string, err error) {
	values = option.Values{}
	for name, value := range given {
		values[cmp.Or(s.Aliases[name], name)] = value
	}
	if s.Adapt != nil {
		ignored, err = s.Adapt(values)
	}
	return values, ignored, err
}
