package dig

import (
	"regexp"
	"strings"
)

var quotesAndComments = regexp.MustCompile(`(?s)'[^']*'|"[^"]*"|--[^\n]*|/\*.*?\*/`)

// SQL returns the value as a statement. Text from outside the project's files
// cannot end the quotes or the comment that it stands in.
func (v Value) SQL() string {
	var skeleton strings.Builder
	offsets := make([]int, len(v.parts))
	for i, p := range v.parts {
		offsets[i] = skeleton.Len()
		if p.origin != fromFile {
			p.text = "?"
		}
		skeleton.WriteString(p.text)
	}
	var sql strings.Builder
	spans := quotesAndComments.FindAllStringIndex(skeleton.String(), -1)
	for i, p := range v.parts {
		for len(spans) > 0 && spans[0][1] <= offsets[i] {
			spans = spans[1:]
		}
		if p.origin != fromFile && len(spans) > 0 && spans[0][0] < offsets[i] {
			if opening := skeleton.String()[spans[0][0]:][:1]; opening == "'" || opening == `"` {
				p.text = strings.ReplaceAll(p.text, opening, opening+opening)
			} else {
				p.text = "?"
			}
		} else if p.origin != fromFile && strings.HasPrefix(p.text, "-") && strings.HasSuffix(sql.String(), "-") {
			p.text = " " + p.text // 1-${n} must not turn into a comment when n is negative
		}
		sql.WriteString(p.text)
	}
	return sql.String()
}
