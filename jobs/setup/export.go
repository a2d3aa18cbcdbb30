package setup

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	"sluice/jobs/team/access"
)

// Exported is a set-up as files.
type Exported struct {
	Files Files `json:"files"`
	// Things counts what the files are about, and Variables are those that stand for their secrets.
	Things    int      `json:"things"`
	Variables []string `json:"variables,omitempty"`
	// Withheld starts the path of each file that a thing which is left out would have had.
	Withheld []string `json:"withheld,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Export writes all that the actor may change.
func (s *Service) Export(ctx context.Context, actor access.Actor) (Exported, error) {
	things, err := s.stored(ctx, actor)
	if err != nil {
		return Exported{}, err
	}
	exported := Exported{Files: Files{}}
	stems, variables := stemsOf(things), variablesOf(things)
	for _, t := range things {
		e := t.about()
		stem := stems[e.key()]
		if e.withheld != "" {
			exported.Withheld = append(exported.Withheld, stem)
			exported.Notes = append(exported.Notes, fmt.Sprintf("The %s is left out, since %s.", e.title(), e.withheld))
			continue
		}
		w := written(t, func(key string) string { return variables[secretID(e, key)] })
		for part, text := range w.parts {
			if part == yamlEnding {
				text = schemaLine(stem, w.schema) + text
			}
			exported.Files[stem+part] = text
		}
		for _, key := range keysOfBoth(w.secrets, nil) {
			exported.Variables = append(exported.Variables, variables[secretID(e, key)])
		}
		exported.Things++
		exported.Notes = append(exported.Notes, e.remarks...)
	}
	for name, schema := range Schemas(s.Connectors) {
		exported.Files[schemaPath(name)] = schema
	}
	return exported, nil
}

// schemaLine tells an editor where a file's schema is.
func schemaLine(stem, schema string) string {
	return "# yaml-language-server: $schema=" + strings.Repeat("../", strings.Count(stem, "/")) + schemaPath(schema) + "\n"
}

const longestSlug = 60

var (
	notInFileName = regexp.MustCompile(`[^\pL\pN_]+`)
	notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
	// deviceName matches the names that no file may have on Windows.
	deviceName = regexp.MustCompile(`^(con|prn|aux|nul|com\d|lpt\d|)$`)
)

// stemsOf gives each thing, by its key, the path of its file without the ending.
func stemsOf(things []thing) map[string]string {
	wished := map[string]string{}
	for _, t := range things {
		e := t.about()
		slug := e.label
		if slug == "" {
			slug = strings.Trim(fmt.Sprintf("%.*s", longestSlug, notInFileName.ReplaceAllString(strings.ToLower(e.name), "-")), "-")
		}
		if deviceName.MatchString(slug) {
			slug += "_"
		}
		wished[e.key()] = path.Join(e.folder, slug)
	}
	return toldApart(wished, "%s-%.3x")
}

func secretID(e *entry, key string) string { return e.key() + "\n" + key }

// variablesOf names a variable for each secret, by its secretID.
func variablesOf(things []thing) map[string]string {
	wished := map[string]string{}
	for _, t := range things {
		e := t.about()
		for key := range formOf(t).secrets {
			name := strings.Trim(notInVariable.ReplaceAllString(strings.ToUpper(e.name+" "+key), "_"), "_")
			// A name must start with a letter, and must not be one that the environment has for another purpose.
			if e.family != authenticationFamily || name == "" || name[0] <= '9' || !strings.Contains(name, "_") {
				name = strings.ToUpper(e.family) + "_" + name
			}
			wished[secretID(e, key)] = name
		}
	}
	return toldApart(wished, "%s_%.3X")
}

// toldApart adds a digest of its id to each name that several wish for. None of them keeps
// the plain name, so a new thing never takes over the file or the secret of another.
func toldApart(wished map[string]string, format string) map[string]string {
	takers := map[string]int{}
	for _, name := range wished {
		takers[name]++
	}
	names := map[string]string{}
	for id, name := range wished {
		if takers[name] > 1 {
			name = fmt.Sprintf(format, name, sha256.Sum256([]byte(id)))
		}
		names[id] = name
	}
	return names
}
