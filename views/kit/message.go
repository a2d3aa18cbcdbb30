package kit

import (
	"html"
	"regexp"
	"strings"

	"github.com/a-h/templ"
)

var quotedOrCode = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|` + "`[^`\n]+`")

// Message shows an error or a log line with its `code` as code. A quoted value stays as it is.
func Message(text string) templ.Component {
	var out strings.Builder
	shown := 0
	for _, span := range quotedOrCode.FindAllStringIndex(text, -1) {
		if text[span[0]] == '`' {
			out.WriteString(html.EscapeString(text[shown:span[0]]))
			out.WriteString("<code>" + html.EscapeString(text[span[0]+1:span[1]-1]) + "</code>")
			shown = span[1]
		}
	}
	return templ.Raw(out.String() + html.EscapeString(text[shown:]))
}
