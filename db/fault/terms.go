package fault

import "strings"

// Terms is how one front end names settings and offers remedies in plain text.
type Terms interface {
	// Field returns the front end's name for a setting at fault.
	Field(name string) string
	// Remedy says how to take a remedy, or returns "" if the front end cannot.
	Remedy(remedy Remedy) string
}

// Word returns the note, followed by a line for each remedy that the terms offer.
func (n Note) Word(terms Terms) string {
	if n.Field != "" {
		n.Field = terms.Field(n.Field)
	}
	text := n.String()
	for _, remedy := range n.Remedies {
		if how := terms.Remedy(remedy); how != "" {
			text += "\n  " + remedy.Label + ": " + how
		}
	}
	return text
}

// WordAll words each note, and starts each on a new line.
func WordAll(notes []Note, terms Terms) string {
	lines := make([]string, len(notes))
	for i, note := range notes {
		lines[i] = note.Word(terms)
	}
	return strings.Join(lines, "\n")
}

// WordError words an error with its remedies.
func WordError(err error, terms Terms) string { return WordAll(NotesOf(err), terms) }

// ConfigTerms are those of a client that can only change a load's config, as
// Treasure Data's clients can. They offer no action.
type ConfigTerms struct{}

func (ConfigTerms) Field(name string) string { return name }

func (ConfigTerms) Remedy(remedy Remedy) string {
	if len(remedy.Settings) == 0 {
		return ""
	}
	keys := make([]string, len(remedy.Settings))
	for i, setting := range remedy.Settings {
		keys[i] = setting.Key
		if setting.Value != "" {
			keys[i] += ": " + setting.Value
		}
	}
	return "set " + strings.Join(keys, " and ")
}

// InConfigTerms words the note as the API does.
func (n Note) InConfigTerms() string { return n.Word(ConfigTerms{}) }

// InConfigTerms words an error, with its remedies, as the API does.
func InConfigTerms(err error) string { return WordError(err, ConfigTerms{}) }
