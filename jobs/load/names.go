package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"sluice/db/record"
	"sluice/db/storage/naming"
)

// normalise spells a name as columns are spelled.
func normalise(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, norm.NFC.String(strings.TrimSpace(name)))
}

// ColumnName is the name of a field's column, if no other field has taken it.
func ColumnName(field string) string {
	name := normalise(field)
	if name == record.TimeColumn || name == "_rowid_" {
		return name + "_"
	}
	return shorten(name)
}

// shorten ends a name that is too long in a hash of all of it, since a survey's questions often start alike.
func shorten(name string) string {
	if len(name) <= naming.MaxColumnBytes {
		return name
	}
	ending := fmt.Sprintf("_%08x", uint32(xxh3.HashString(name)))
	return strings.ToValidUTF8(name[:naming.MaxColumnBytes-len(ending)], "") + ending
}

// fieldNames returns the vectors' names, with c<position> for a blank one.
func fieldNames(vectors []record.Vector) []string {
	names := make([]string, len(vectors))
	for i, vector := range vectors {
		names[i] = vector.Name
		if strings.TrimSpace(vector.Name) == "" {
			names[i] = fmt.Sprint("c", i+1)
		}
	}
	return names
}

// fieldKeys tells repeated names apart: tag, tag#2.
func fieldKeys(names []string) []string {
	keys, taken := make([]string, len(names)), nameSet{}
	for i, name := range names {
		if taken.claim(name) {
			keys[i] = name
		}
	}
	for i, name := range names {
		if keys[i] == "" {
			keys[i] = taken.numbered(name + "#")
		}
	}
	return keys
}

type nameSet map[string]bool

func (s nameSet) claim(name string) bool {
	free := !s[name]
	s[name] = true
	return free
}

// numbered claims the first free name of prefix and a number from 2.
func (s nameSet) numbered(prefix string) string {
	for n := 2; ; n++ {
		if name := fmt.Sprint(prefix, n); s.claim(name) {
			return name
		}
	}
}

// chooseOptions gives each option to the field of its very name, or else to the
// first whose name is spelled the same as a column.
func chooseOptions(fields []*field, options map[string]ColumnOption) {
	alike := map[string]string{}
	for key := range options {
		if other, ok := alike[normalise(key)]; !ok || key < other {
			alike[normalise(key)] = key
		}
	}
	given := nameSet{}
	for _, f := range fields {
		if _, ok := options[f.key]; ok && given.claim(f.key) {
			f.optionKey = f.key
		}
	}
	for _, f := range fields {
		if key, ok := alike[normalise(f.key)]; ok && f.optionKey == "" && given.claim(key) {
			f.optionKey = key
		}
		if f.optionKey != "" {
			f.option = options[f.optionKey]
		}
	}
}

// yieldTime takes the column that a field named time would fill away from it, if
// another field has that very name. It reports whether the file is such an export.
func yieldTime(fields []*field, byField map[string]string) bool {
	name := cmp.Or(byField[record.TimeColumn], ColumnName(record.TimeColumn))
	if !slices.ContainsFunc(fields, func(f *field) bool { return f.identity() == name && !f.option.Drop }) {
		return false
	}
	delete(byField, record.TimeColumn)
	return true
}

// chooseColumns names the column of each field of one file, given the columns
// that were there before it. No two fields get the same one.
func chooseColumns(fields []*field, before []*column) []string {
	byField, taken, used := map[string]string{}, nameSet{}, nameSet{}
	for _, c := range before {
		byField[c.Field], taken[c.Name] = c.Name, true
	}
	names := make([]string, len(fields))
	for i, f := range fields {
		switch {
		case f.identity() != record.TimeColumn || f.option.Drop:
		case f.isTime() && used.claim(record.TimeColumn):
			names[i] = record.TimeColumn
		default:
			f.exported = yieldTime(fields, byField)
		}
	}
	round := func(choose func(identity, name string) string) {
		for i, f := range fields {
			if names[i] != "" || f.option.Drop {
				continue
			}
			if name := choose(f.identity(), f.title()); name != "" && used.claim(name) {
				names[i], taken[name] = name, true
			}
		}
	}
	only := func(condition bool, name string) string {
		if condition {
			return name
		}
		return ""
	}
	round(func(identity, _ string) string { return byField[identity] })
	round(func(identity, _ string) string { return only(ColumnName(identity) == identity, identity) })
	round(func(identity, name string) string {
		return only(identity == name || taken[ColumnName(identity)], ColumnName(identity))
	})
	round(func(_, name string) string { return taken.numbered(ColumnName(name) + "_") })
	return names
}
