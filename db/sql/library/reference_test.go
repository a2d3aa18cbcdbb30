package library

import (
	"strings"
	"testing"

	"sluice/web/webtest/manual"
)

const referenceStart = `# SQL functions

These functions mean what they do in [Trino](https://trino.io/docs/434/functions.html),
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
			rows += manual.Row(manual.Code(f.Usage()), f.Returns(), help)
		}
		if rows != "" {
			page += "\n## " + group.Title + "\n" + manual.Heading("Function", "Type", "Result") + rows
		}
	}
	return page
}

func TestReferenceOfFunctions(t *testing.T) {
	manual.ExpectGenerated(t, "reference/functions.md", "db/sql/library", reference())
}
