package wizard

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strings"

	"sluice/connectors/option"
	"sluice/db/storage/naming"
)

// longestSuggestion leaves room for a number within the limits of names.
const longestSuggestion = 60

var (
	fileEndings = regexp.MustCompile(`(\.[a-zA-Z]\w{0,7})?(\.(gz|zst|bz2|zip))?$`)
	notInName   = regexp.MustCompile(`[^a-z0-9]+`)
	notPrinted  = regexp.MustCompile(`\pC+`)
)

// subject names what the source reads: its first file, or the first choice or
// text that the person had to give, such as a target, a table or a path.
func (v *visit) subject() string {
	if files := v.uploads(); len(files) > 0 {
		return stem(files[0].Name)
	}
	for _, declared := range v.connector.Source {
		value := v.reads.Options[declared.Name]
		if value != "" && declared.Default == "" && !declared.Advanced && (declared.Kind == option.Choice || declared.Kind == option.Text) {
			return strings.ToLower(stem(value))
		}
	}
	return ""
}

// stem is a file's name without its folder and its endings.
func stem(name string) string {
	name = notPrinted.ReplaceAllString(fileEndings.ReplaceAllString(path.Base(name), ""), " ")
	return strings.Trim(fmt.Sprintf("%.*s", longestSuggestion, name), " ./-_")
}

func (v *visit) suggestedName() string {
	switch base := v.draft.Base; {
	case base.CloneOf != 0:
		return fmt.Sprintf("Copy of %.*s", longestSuggestion, base.Name)
	case v.readsUploads():
		return cmp.Or(v.subject(), v.connector.Name)
	}
	return strings.TrimSpace(v.connector.Name + " " + strings.ReplaceAll(v.subject(), "_", " "))
}

func (v *visit) suggestedDatabase() string {
	if v.readsUploads() {
		return cmp.Or(v.draft.Base.Database, "uploads")
	}
	return cmp.Or(v.draft.Base.Database, v.connector.Type)
}

// suggestedTable is a new one unless the source is being edited, so that
// pressing Next never changes a table that is there already.
func (v *visit) suggestedTable(taken func(string) bool) string {
	base := v.draft.Base
	if base.ID != 0 {
		return base.Table
	}
	name := "data"
	for _, words := range []string{base.Table, v.subject(), v.change.Name} {
		if spelled := spellName("table", words); spelled != "" {
			name = spelled
			break
		}
	}
	return unused(name, "_", func(name string) bool { return name == base.Table || taken(name) })
}

// spellName makes the name of a "table" or a "database" of some words, or returns "".
func spellName(what, words string) string {
	spelled := strings.Trim(notInName.ReplaceAllString(strings.ToLower(fmt.Sprintf("%.*s", longestSuggestion, words)), "_"), "_")
	if naming.Check(what, spelled+"_2") != nil || naming.Check(what, spelled) != nil {
		return ""
	}
	return spelled
}

// unused numbers a name until it is free.
func unused(name, separator string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = fmt.Sprint(name, separator, n)
	}
	return free
}
