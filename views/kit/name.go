package kit

import (
	"html"
	"strings"

	"github.com/a-h/templ"
)

// Name shows a column's name, and lets it wrap after an underscore rather than within a word.
func Name(name string) templ.Component {
	return templ.Raw(strings.ReplaceAll(html.EscapeString(name), "_", "_<wbr>"))
}
