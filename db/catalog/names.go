package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/db/fault"
)

const longestName = 128

// CleanName trims and checks the name that a person gives to something saved.
func CleanName(name string) (string, error) {
	name = strings.TrimSpace(name)
	switch {
	case name == "":
		return "", fault.Field("name", "this is required")
	case utf8.RuneCountInString(name) > longestName:
		return "", fault.Field("name", "must have at most %d characters", longestName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return "", fault.Field("name", "must not hold line breaks or control characters")
	}
	return name, nil
}
