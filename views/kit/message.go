package kit

import (
	"html"
	"regexp"
	"strings"

	"github.com/a-h/templ"
)

// consoleTerms point to the console's own way out where a message names a flag, a command or a config's key.
var consoleTerms = []struct {
	*regexp.Regexp
	words string
}{
	{regexp.MustCompile(`--skip-invalid \(out\.[^)]*\)`), "the job's “Skip invalid rows” button, or the source's Data Settings"},
	{regexp.MustCompile(`--force \(out\.[^)]*\)`), "the job's “Load it anyway” button"},
	{regexp.MustCompile(`--(date|number)-(order|format) \((out\.\w+)\)`), "the $1 $2 in Data Settings (`$3`)"},
	{regexp.MustCompile(`\bin out\.column_options\b`), "in Data Settings (`out.column_options`)"},
	{regexp.MustCompile(`\bout\.force(: true)?|\bin\.parser\.\w+|\bschema:add\b`), "`$0`"},
	{regexp.MustCompile(`\. The job's page and .sluice job:rejects \d+. show \w+`), ". See Rejected rows"},
	{regexp.MustCompile("`sluice job:undo (\\d+)`"), "press Undo on the page of job $1"},
	{regexp.MustCompile("with `sluice table:update [^`]*--detect-schema true`"), "on the table's Settings tab"},
	{regexp.MustCompile("with `sluice workflow secrets [^`]*`"), "on the project's page"},
}

var (
	quotedOrNot = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|"|[^"]+`)
	codeSpan    = regexp.MustCompile("`([^`\n]+)`")
)

// Message shows an error or a log line, which commands print too, in the
// console's terms and with its `code` as code. A quoted value stays as it is.
func Message(text string) templ.Component {
	return templ.Raw(quotedOrNot.ReplaceAllStringFunc(text, func(part string) string {
		if strings.HasPrefix(part, `"`) {
			return html.EscapeString(part)
		}
		for _, term := range consoleTerms {
			part = term.ReplaceAllString(part, term.words)
		}
		return codeSpan.ReplaceAllString(html.EscapeString(part), "<code>$1</code>")
	}))
}
