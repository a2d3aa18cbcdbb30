package library

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

const referenceStart = `# SQL functions

This page is generated from their declarations. They mean what they do in [Trino](https://trino.io/docs/434/functions.html),
and [SQL](sql.md) has the rest of the language. T, U, K and V are any type, and a datetime is a date or a timestamp.
A result that is a number or a datetime has the type of its argument.
`

func reference() string {
	page := referenceStart
	for _, group := range Groups() {
		var rows string
		for _, f := range group.Functions {
			if f.Help == "" {
				continue
			}
			help := f.Help
			if f.Aliases != "" {
				help += " Also `" + strings.ReplaceAll(f.Aliases, " ", "`, `") + "`."
			}
			rows += fmt.Sprintf("| `%s` | %s | %s |\n", f.Usage(), f.Returns(), strings.ReplaceAll(help, "|", `\|`))
		}
		if rows != "" {
			page += "\n## " + group.Title + "\n\n| Function | Type | Result |\n|---|---|---|\n" + rows
		}
	}
	return page
}

func TestTheReferenceIsCurrent(t *testing.T) {
	const path = "../../../docs/functions.md"
	if *update {
		if err := os.WriteFile(path, []byte(reference()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if page, err := os.ReadFile(path); err != nil || string(page) != reference() {
		t.Errorf("docs/functions.md is out of date (%v); run go test ./db/sql/library -update", err)
	}
}
