package setup

import (
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"sluice/connectors/option"
	"sluice/db/secret"
	"sluice/jobs/source/config"
)

// writer gathers the files of one thing.
type writer struct {
	// variable names the one that stands for a secret.
	variable func(key string) string
	// parts has each file's text, by what follows the thing's stem in its path.
	parts map[string]string
	// schema is that of its YAML.
	schema string
	// secrets has the value that the thing gave for each, which is a mask if it is stored.
	secrets map[string]string
}

func written(t thing, variable func(key string) string) *writer {
	w := &writer{variable: variable, parts: map[string]string{}, secrets: map[string]string{}}
	t.write(w)
	return w
}

// formOf writes a thing in order to compare it, so that its file's name and its variables play no part.
func formOf(t thing) *writer { return written(t, func(string) string { return "" }) }

func (w *writer) yaml(schema string, block config.Block) {
	w.schema, w.parts[yamlEnding] = schema, block.String()
}

func (w *writer) sql(text string) { w.parts[sqlEnding] = tidySQL(text) + "\n" }

// tidySQL leaves out what browsers, editors and git change by themselves.
func tidySQL(text string) string {
	return strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), " \t\n")
}

// secret returns what a file has in the place of one.
func (w *writer) secret(key, value string) string {
	w.secrets[key] = value
	if variable := w.variable(key); variable != "" {
		return option.Reference(variable)
	}
	return secret.Mask
}

// hidden returns options without their defaults, and with no secret.
func (w *writer) hidden(set option.Set, values option.Values) option.Values {
	shown, secrets := config.WithoutDefaults(set, values).With(nil), set.Secrets().Names()
	for name, value := range shown {
		if slices.Contains(secrets, name) || value == secret.Mask && slices.ContainsFunc(set, func(f option.Field) bool { return f.Name == name && f.Concealable }) {
			shown[name] = w.secret(name, value)
		}
	}
	return shown
}

func (w *writer) options(set option.Set, values option.Values) config.Block {
	return config.Options(set, w.hidden(set, values))
}

// fulfils reports whether a stored thing is all that a file asks for.
func fulfils(present, wanted thing) bool {
	asked, stored := formOf(wanted), present.about().secrets
	for key, value := range asked.secrets {
		if value != secret.Mask && strings.TrimSpace(value) != strings.TrimSpace(stored[key]) {
			return false
		}
	}
	return !present.about().unmade && present.about().noun == wanted.about().noun && maps.Equal(formOf(present).parts, asked.parts)
}

// differences describes how a stored thing has changed, with lines as those of a unified diff.
func differences(before, after thing) (lines []string) {
	was, is := formOf(before), formOf(after)
	for _, part := range keysOfBoth(was.parts, is.parts) {
		changed := diff.Diff("", []byte(was.parts[part]), "", []byte(is.parts[part]))
		_, hunks, differs := strings.Cut(string(changed), "\n@@")
		if !differs {
			continue
		}
		if name, inFolder := strings.CutPrefix(part, "/"); inFolder {
			lines = append(lines, name+":")
		}
		for _, line := range strings.Split(strings.TrimSuffix(hunks, "\n"), "\n")[1:] {
			if strings.HasPrefix(line, "@@") {
				line = "..."
			}
			lines = append(lines, line)
		}
	}
	for _, key := range keysOfBoth(was.secrets, is.secrets) {
		if was.secrets[key] == is.secrets[key] && before.about().secrets[key] != after.about().secrets[key] {
			lines = append(lines, "The secret "+key+" has another value.")
		}
	}
	if before.about().unmade && !after.about().unmade {
		lines = append(lines, "The last try to make it failed.")
	}
	return lines
}

func keysOfBoth(a, b map[string]string) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}
