package all

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"sluice/connectors/option"
)

var update = flag.Bool("update", false, "rewrite docs/connectors.md")

const referencePath = "../../docs/connectors.md"

// TestReferencePage holds the page against the connectors' declarations.
func TestReferencePage(t *testing.T) {
	want := reference()
	if *update {
		if err := os.WriteFile(referencePath, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(referencePath); err != nil || strings.ReplaceAll(string(got), "\r", "") != want {
		t.Errorf("docs/connectors.md is stale; run: go test ./connectors/all -update")
	}
}

func reference() string {
	var page strings.Builder
	page.WriteString("<!-- Generated from the connectors' declarations: go test ./connectors/all -update -->\n\n# Connectors\n\n")
	page.WriteString("Each key goes in the `in` block of a [load config](configs.md). With `td_authentication_id`, leave the\n")
	page.WriteString("authentication's keys out. Lists are comma-separated. Destination keys go in a [result URL](exports.md).\n")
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
		fmt.Fprintf(page, "\nAs a destination it takes %s, as under %s.\n", code(shared...), earlier[0])
	}
}

func table(page *strings.Builder, title string, fields option.Set) {
	if len(fields) == 0 {
		return
	}
	fmt.Fprintf(page, "\n| %s key | In the console | Default | Meaning |\n|---|---|---|---|\n", title)
	for _, field := range fields {
		fallback := code(field.Default)
		switch {
		case field.Required && field.Default == "":
			fallback = "required"
		case field.Kind == option.Bool && field.Default == "":
			fallback = code("false")
		case field.Kind == option.List && len(field.Choices) > 1 && strings.Count(field.Default, ",") == len(field.Choices)-1:
			fallback = "all"
		}
		if field.Internal {
			field.Label = ""
		}
		fmt.Fprintf(page, "| `%s` | %s | %s | %s |\n", field.Name, field.Label, fallback, strings.ReplaceAll(meaning(field), "|", `\|`))
	}
}

func meaning(field option.Field) string {
	sentences := []string{field.Help}
	var choices []string
	for _, choice := range field.Choices {
		choices = append(choices, choice.Value)
	}
	if len(choices) > 0 {
		sentences = append(sentences, "Values: "+code(choices...)+".")
	}
	if field.Preset != "" {
		sentences = append(sentences, "The console starts with "+code(field.Preset)+".")
	}
	if field.Kind == option.Secret {
		sentences = append(sentences, "Secret.")
	}
	for _, condition := range field.ShownWhen {
		sentences = append(sentences, fmt.Sprintf("For `%s`: %s.", condition.Field, code(condition.OneOf...)))
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}

func code(values ...string) string {
	return strings.ReplaceAll("`"+strings.Join(values, "`, `")+"`", "``", "")
}
