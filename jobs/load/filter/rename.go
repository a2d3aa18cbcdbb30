package filter

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"sluice/db/fault"
	"sluice/db/record"
)

const defaultNameLength = 128

// Rules can multiply a name's length, so what goes in and what comes out are both bounded.
const (
	maxRules         = 50
	maxRuleTextBytes = 1000
	maxNameBytes     = 16 << 10
)

// renamer changes a list of names in place.
type renamer func(names []string) error

func (b *builder) rename(s Spec) step {
	var renamers []renamer
	if s.Columns != nil {
		if s.Columns.List != nil {
			b.refuse("columns", "must map old names to new ones, as in {old: new}")
		}
		b.wanted = slices.Sorted(maps.Keys(s.Columns.Renames))
		renamers = append(renamers, each(func(name string) string { return cmp.Or(s.Columns.Renames[name], name) }))
	}
	if len(s.Rules) > maxRules {
		b.refuse("rules", "has more than %d rules", maxRules)
		return nil
	}
	for i, rule := range s.Rules {
		renamers = append(renamers, b.rule(fmt.Sprintf("rules[%d].", i), rule))
	}
	var before, after []string
	return func(batch *record.Batch) error {
		if now := batch.Names(); !slices.Equal(now, before) {
			renamed := slices.Clone(now)
			for _, rename := range renamers {
				if err := rename(renamed); err != nil {
					return err
				}
			}
			before, after = now, renamed
		}
		for i, name := range after {
			batch.Vectors[i].Name = name
		}
		return nil
	}
}

func each(change func(string) string) renamer {
	return func(names []string) error {
		for i, name := range names {
			if len(name) > maxNameBytes {
				return nameTooLong(name)
			}
			names[i] = change(name)
			if len(names[i]) > maxNameBytes {
				return nameTooLong(name)
			}
		}
		return nil
	}
}

func nameTooLong(name string) error {
	return fault.New(fault.TooLarge, "in the rename filter, the name that starts with %.40q passes the limit of 16 KiB", name)
}

var (
	ruleNames = []string{"upper_to_lower", "lower_to_upper", "character_types", "first_character_types", "truncate", "regex_replace", "unique_number_suffix"}
	// Go would take the letters after $1 for part of a group's name.
	groupNumber = regexp.MustCompile(`\$(\d+)`)
)

func (b *builder) rule(key string, rule Rule) renamer {
	if rule.MaxLength < 0 || rule.Digits < 0 || rule.Digits > 9 {
		b.refuse(key+"rule", "max_length cannot be negative, and digits is at most 9")
	}
	replacement := "_"
	if rule.Replace != nil {
		replacement = *rule.Replace
	}
	if max(len(replacement), len(rule.Match), len(rule.Prefix), len(rule.Delimiter), len(rule.PassCharacters)) > maxRuleTextBytes {
		b.refuse(key+"rule", "has a text of more than %d bytes", maxRuleTextBytes)
		return nil
	}
	switch rule.Rule {
	case "upper_to_lower":
		return each(strings.ToLower)
	case "lower_to_upper":
		return each(strings.ToUpper)
	case "truncate":
		return each(func(name string) string { return truncate(name, cmp.Or(rule.MaxLength, defaultNameLength)) })
	case "character_types":
		refused := b.refused(key, rule, "")
		return each(func(name string) string { return refused.ReplaceAllLiteralString(name, replacement) })
	case "first_character_types":
		refused := b.refused(key, rule, "^")
		if (rule.Prefix == "") == (rule.Replace == nil) {
			b.refuse(key+"prefix", "give either prefix or replace")
		}
		return each(func(name string) string {
			if rule.Prefix != "" && refused.MatchString(name) {
				return rule.Prefix + name
			}
			return refused.ReplaceAllLiteralString(name, replacement)
		})
	case "regex_replace":
		b.require(key+"match", rule.Match)
		match, err := regexp.Compile(rule.Match)
		b.check(key+"match", err)
		if rule.Replace == nil {
			b.refuse(key+"replace", "this is required")
		}
		replacement = groupNumber.ReplaceAllString(replacement, "$${$1}")
		return each(func(name string) string { return match.ReplaceAllString(name, replacement) })
	case "unique_number_suffix":
		return rule.numberRepeats
	}
	b.refuse(key+"rule", "%q is not one of %v%s", rule.Rule, ruleNames, fault.Suggest(rule.Rule, ruleNames))
	return nil
}

// refused matches a character that the rule does not pass.
func (b *builder) refused(key string, rule Rule, anchor string) *regexp.Regexp {
	var passed strings.Builder
	for _, class := range rule.PassTypes {
		if known := []string{"a-z", "A-Z", "0-9"}; slices.Contains(known, class) {
			passed.WriteString(class)
		} else {
			b.refuse(key+"pass_types", "%q is not one of %v", class, known)
		}
	}
	for _, character := range rule.PassCharacters {
		fmt.Fprintf(&passed, `\x{%x}`, character)
	}
	if passed.Len() == 0 {
		return regexp.MustCompile(anchor + `(?s:.)`)
	}
	return regexp.MustCompile(anchor + "[^" + passed.String() + "]")
}

// numberRepeats gives each repeated name a number that no other name has.
func (r Rule) numberRepeats(names []string) error {
	longest := cmp.Or(r.MaxLength, record.MaxRecordBytes)
	original, used := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		original[name] = true
	}
	for i, name := range names {
		number := 1
		if r.Offset != nil {
			number = *r.Offset
		}
		unique := truncate(name, longest)
		for used[unique] || unique != name && original[unique] {
			number++
			suffix := fmt.Sprintf("%s%0*d", cmp.Or(r.Delimiter, "_"), r.Digits, number)
			unique = truncate(name, longest-utf8.RuneCountInString(suffix)) + suffix
		}
		names[i], used[unique] = unique, true
	}
	return nil
}

func truncate(name string, characters int) string {
	runes := []rune(name)
	return string(runes[:min(len(runes), max(characters, 0))])
}
