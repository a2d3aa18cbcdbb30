package fault

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Suggest returns ` (did you mean "x"?)` for the known name nearest to a
// mistyped one, or "" when none is near.
func Suggest(typed string, known []string) string {
	const longestName = 200
	if len(typed) > longestName {
		return ""
	}
	best, distance := "", max(2, len(typed)/3)+1
	for _, name := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); d < distance {
			best, distance = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" (did you mean %q?)", best)
}
