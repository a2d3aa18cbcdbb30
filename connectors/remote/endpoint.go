package remote

import (
	"cmp"
	"strings"

	"sluice/connectors/option"
)

// EndpointOption names the option that replaces a service's base address.
const EndpointOption = "endpoint"

// EndpointField declares that option, for an authentication.
func EndpointField(example, help string) option.Field {
	return option.Field{
		Name: EndpointOption, Label: "Endpoint", Kind: option.URL, Advanced: true, Address: true,
		Example: example, Help: help,
	}
}

// Endpoint returns the base address to use, without a final slash.
func Endpoint(values option.Values, standard string) string {
	return strings.TrimRight(cmp.Or(values[EndpointOption], standard), "/")
}
