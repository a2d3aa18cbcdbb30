package all

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sluice/connectors/format"
	"sluice/connectors/option"
	"sluice/web/webtest/manual"
)

func TestReferenceOfConnectors(t *testing.T) {
	manual.ExpectGenerated(t, "reference/connectors.md", "connectors/all", reference())
}

func reference() string {
	var page strings.Builder
	page.WriteString("# Connector and parser keys\n\n")
	page.WriteString("A connector's keys go in the `in` block of a [load config](../tasks/sources.md). With `td_authentication_id`, leave the\n")
	page.WriteString("authentication's keys out. Lists are comma-separated. Destination keys go in a [result URL](../tasks/exports.md#result-urls).\n")
	described := map[string]string{}
	for _, connector := range New() {
		spec := connector.Spec()
		fmt.Fprintf(&page, "\n## %s (`type: %s`)\n\n%s\n", spec.Name, spec.Type, spec.Summary)
		table(&page, "Authentication", spec.Authentication)
		table(&page, "Source", spec.Source)
		if spec.Destination != nil {
			destinationTable(&page, spec.Destination.Options, described, spec.Name)
		}
		if spec.Tables != nil {
			// An option that means the same for one table is described once.
			table(&page, "Many-table", spec.Tables.Options.Where(func(f option.Field) bool {
				return !slices.ContainsFunc(spec.Source, func(one option.Field) bool { return one.Name == f.Name && one.Help == f.Help })
			}))
		}
	}
	page.WriteString("\n## The parser\n\nThese keys go in `in.parser`, for any source of files. Sluice guesses those that you leave out, and\n")
	page.WriteString("[File formats](formats.md) says how.\n")
	table(&page, "Parser", format.Options)
	return page.String()
}

// destinationTable describes an option once, and afterwards names the connector that has it.
func destinationTable(page *strings.Builder, options option.Set, described map[string]string, connector string) {
	var shared, earlier []string
	table(page, "Destination", options.Where(func(f option.Field) bool {
		first, known := described[f.Name+f.Help]
		if !known {
			described[f.Name+f.Help] = connector
			return true
		}
		shared, earlier = append(shared, f.Name), append(earlier, first)
		return false
	}))
	if len(shared) > 0 {
		fmt.Fprintf(page, "\nAs a destination it takes %s, as under %s.\n", manual.Code(shared...), earlier[0])
	}
}

func table(page *strings.Builder, title string, fields option.Set) {
	if len(fields) == 0 {
		return
	}
	page.WriteString(manual.Heading(title+" key", "In the console", "Default", "Meaning"))
	for _, field := range fields {
		fallback := manual.Code(field.Default)
		switch {
		case field.Required && field.Default == "":
			fallback = "required"
		case field.Kind == option.Bool && field.Default == "":
			fallback = manual.Code("false")
		case field.Kind == option.List && len(field.Choices) > 1 && strings.Count(field.Default, ",") == len(field.Choices)-1:
			fallback = "all"
		}
		if field.Internal {
			field.Label = ""
		}
		page.WriteString(manual.Row(manual.Code(field.Name), field.Label, fallback, meaning(field)))
	}
}

func meaning(field option.Field) string {
	sentences := []string{field.Help}
	var choices []string
	for _, choice := range field.Choices {
		choices = append(choices, choice.Value)
	}
	if len(choices) > 0 {
		sentences = append(sentences, "Values: "+manual.Code(choices...)+".")
	}
	if field.Preset != "" {
		sentences = append(sentences, "The console starts with "+manual.Code(field.Preset)+".")
	}
	if field.Kind == option.Secret {
		sentences = append(sentences, "Secret.")
	}
	for _, condition := range field.ShownWhen {
		sentences = append(sentences, fmt.Sprintf("For `%s`: %s.", condition.Field, manual.Code(condition.OneOf...)))
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}
