package tableset

import (
	"regexp"
	"slices"
	"strings"

	"sluice/connectors"
)

// isPattern reports whether an entry of a config has a wildcard.
func isPattern(entry string) bool { return strings.ContainsAny(entry, "*?") }

var wildcards = strings.NewReplacer(`\*`, ".*", `\?`, ".")

// index finds the tables that the entries of a config stand for.
type index struct {
	tables []connectors.Table
	exact  map[string]int
}

func newIndex(tables []connectors.Table) index {
	x := index{tables: tables, exact: map[string]int{}}
	for i, table := range tables {
		if table.FullName != "" {
			x.exact[table.FullName] = i
		}
	}
	for i, table := range tables {
		x.exact[table.Name] = i
	}
	return x
}

// find returns the positions of an entry's tables, and whether it names them
// rather than matches them. A table's exact name stands for it alone, even with
// a * in it. Otherwise case is ignored.
func (x index) find(entry string) (found []int, named bool) {
	if i, ok := x.exact[entry]; ok && entry != "*" {
		return []int{i}, true
	}
	pattern := regexp.MustCompile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(entry, "?"))) + "$")
	for i, table := range x.tables {
		// Only an entry with a dot is meant for a full name; else p* would match all of public.
		byFullName := strings.Contains(entry, ".") && pattern.MatchString(table.FullName)
		if byFullName || pattern.MatchString(table.Name) {
			found = append(found, i)
		}
	}
	return found, !isPattern(entry)
}

func (x index) names() []string {
	names := make([]string, len(x.tables))
	for i, table := range x.tables {
		names[i] = table.Name
	}
	return names
}

// ResolveColumn returns a column's name as its table spells it, or "".
func ResolveColumn(columns []string, name string) string {
	if slices.Contains(columns, name) {
		return name
	}
	for _, column := range columns {
		if strings.EqualFold(column, name) {
			return column
		}
	}
	return ""
}
