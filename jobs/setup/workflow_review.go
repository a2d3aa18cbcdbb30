package setup

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sluice/connectors/option"
	"sluice/db/fault"
	"sluice/jobs/workflow/dig"
)

var (
	// settingKey matches a key in YAML or JSON, up to its value, which may start on the next line.
	settingKey     = regexp.MustCompile(`(\w+)["']?:\s+["']?`)
	urlWithSecret  = regexp.MustCompile(`://[^\s/:@]*:[^\s/@$]+@`)
	numberedByHere = regexp.MustCompile(`td_authentication_id["']?: *["']?\d+\b`)
)

// reviewProject looks for what must not leave with a project's files, which are exported as they were
// pushed: a password written out, and the id of an authentication, which is another's anywhere else.
func (s *Service) reviewProject(t *projectThing) (withheld string, remarks []string) {
	secrets := s.secretKeys()
	for _, name := range t.files.Names() {
		if !dig.IsConfig(name) && path.Ext(name) != dig.Extension {
			continue
		}
		text := t.files[name]
		at := func(offset int) fault.Position {
			return fault.Position{File: name, Line: strings.Count(text[:offset], "\n") + 1}
		}
		if offset := findPassword(text, secrets); offset >= 0 {
			return fmt.Sprintf("%s has a password written out; make that a secret of the project", at(offset)), nil
		}
		if found := numberedByHere.FindStringIndex(text); found != nil {
			remarks = append(remarks, fmt.Sprintf("In the %s, %s names an authentication by its id, which another Sluice gives to another; write its name.",
				t.title(), at(found[0])))
		}
	}
	return "", remarks
}

// findPassword returns where a text has one, or -1.
func findPassword(text string, secrets []string) int {
	for _, match := range settingKey.FindAllStringSubmatchIndex(text, -1) {
		key := text[match[2]:match[3]]
		value, _, _ := strings.Cut(text[match[1]:], "\n")
		isSecret := slices.Contains(secrets, key) || strings.HasSuffix(key, "password")
		if isSecret && strings.Trim(value, `"', }`) != "" && !strings.Contains(value, "${") {
			return match[0]
		}
	}
	if found := urlWithSecret.FindStringIndex(text); found != nil {
		return found[0]
	}
	return -1
}

// secretKeys lists the options that are a secret in every connector that has them.
func (s *Service) secretKeys() []string {
	var all option.Set
	for _, connector := range s.Connectors {
		all = slices.Concat(all, connector.Spec().Authentication, connector.Spec().Source)
	}
	plain := all.Where(func(f option.Field) bool { return f.Kind != option.Secret }).Names()
	return slices.DeleteFunc(all.Secrets().Names(), func(name string) bool { return slices.Contains(plain, name) })
}
