package check

import (
	"context"
	"slices"
	"strings"

	"sluice/db/catalog"
	"sluice/db/record"
	"sluice/db/storage"
	"sluice/db/storage/browse"
	"sluice/jobs/team/access"
)

const (
	// rowsForEachValue is how often a column's values must repeat before they look like a fixed list.
	rowsForEachValue = 10
	mostSuggestions  = 12
)

// Suggestion is a check that the table's profile speaks for.
type Suggestion struct {
	Definition
	Why string
}

// Suggest returns checks that the table lacks. working says that its profile is not complete, so more may follow.
func (s *Service) Suggest(ctx context.Context, actor access.Actor, database, name string) (suggestions []Suggestion, working bool, err error) {
	db, err := s.Tables.Open(ctx, actor, access.Read, database)
	if err != nil {
		return nil, false, err
	}
	tables, err := db.Tables(ctx)
	at := slices.IndexFunc(tables, func(t storage.Table) bool { return t.Name == name })
	if err != nil || at < 0 || tables[at].IsView() {
		return nil, false, err
	}
	if !db.InTrino() {
		profiles, err := s.Tables.Profiles(ctx, actor, database, name)
		if err != nil {
			return nil, false, err
		}
		working = profiles.Working
		for _, column := range tables[at].Columns {
			suggestions = append(suggestions, suggestFor(name, column, profiles.Columns[column.Name], tables)...)
		}
	}
	existing, err := s.Catalog.Checks(ctx, database, name)
	suggestions = suggestions[:min(len(suggestions), mostSuggestions)]
	suggestions = append(suggestions, Suggestion{Definition{Kind: catalog.FreshCheck, Within: "24h"}, "Notices a source that keeps succeeding with nothing new."})
	return slices.DeleteFunc(suggestions, func(suggestion Suggestion) bool {
		return slices.ContainsFunc(existing, func(c catalog.Check) bool {
			return c.Kind == suggestion.Kind && slices.Equal(c.Columns, suggestion.Columns)
		})
	}), working, err
}

// suggestFor has only the checks of a key stop loads. The rest may be true of today's rows by chance.
func suggestFor(table string, column record.Column, profile browse.Profile, tables []storage.Table) (suggestions []Suggestion) {
	if profile.Rows < 2 || column.Name == record.TimeColumn {
		return nil
	}
	suggest := func(why string, d Definition) {
		d.Columns = []string{column.Name}
		suggestions = append(suggestions, Suggestion{d, why})
	}
	parent := parentOf(table, column, tables)
	isKey := looksLikeKey(column)
	isOwnKey := isKey && parent == "" && profile.Distinct == profile.Rows
	if isOwnKey {
		suggest("It looks like a key, and no value repeats.", Definition{Kind: catalog.UniqueCheck})
	}
	if (isKey || column.Type == record.Timestamp || column.Type == record.Date) && profile.Nulls == 0 {
		suggest("Every row has a value.", Definition{Kind: catalog.NotNullCheck, Warn: !isOwnKey})
	}
	if parent != "" {
		suggest("Its name and type match that key.", Definition{Kind: catalog.ReferencesCheck, References: parent, Warn: true})
	}
	if values := fixedValues(column, profile); values != nil {
		suggest("These are all of its values.", Definition{Kind: catalog.ValuesCheck, Values: values, Warn: true})
	}
	return suggestions
}

func looksLikeKey(column record.Column) bool {
	lastWord := column.Name[strings.LastIndex(column.Name, "_")+1:]
	named := slices.Contains([]string{"id", "key", "uuid", "code", "sku", "email", "number", "no"}, lastWord)
	return named && (column.Type == record.Long || column.Type == record.String)
}

// parentOf finds customers.id, or customers.customer_id, for a column customer_id.
func parentOf(table string, column record.Column, tables []storage.Table) string {
	noun, isID := strings.CutSuffix(column.Name, "_id")
	names := []string{noun, noun + "s", noun + "es", strings.TrimSuffix(noun, "y") + "ies"}
	for _, other := range tables {
		if !isID || other.Name == table || !slices.Contains(names, other.Name) {
			continue
		}
		for _, key := range []string{column.Name, "id"} {
			if column.Type != record.Untyped && typeOf(other, key) == column.Type {
				return other.Name + "." + key
			}
		}
	}
	return ""
}

// fixedValues returns all the values of a column of a few short texts, or else nil.
func fixedValues(column record.Column, profile browse.Profile) (values []string) {
	const longest = 40
	complete := int64(len(profile.Top)) == profile.Distinct
	if column.Type != record.String || !complete || profile.Distinct < 2 || profile.Rows-profile.Nulls < rowsForEachValue*profile.Distinct {
		return nil
	}
	for _, bin := range profile.Top {
		if len(bin.Label) > longest {
			return nil
		}
		values = append(values, bin.Label)
	}
	slices.Sort(values)
	return values
}
