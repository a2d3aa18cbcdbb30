package syntax

import "strings"

// Bind returns the statement's text with each ? replaced by an expression, in parentheses. It is for
// SQL that is stored. There must be a value for each mark, or none at all.
func (s Statement) Bind(values []string) (_ string, err error) {
	defer Catch(&err)
	p := &parser{source: s.Text(s), dialect: s.Dialect}
	p.scan()
	var bound strings.Builder
	copied := 0
	for _, t := range p.tokens {
		if t.kind != symbolToken || t.text != "?" || len(values) == 0 {
			continue
		}
		bound.WriteString(p.source[copied:t.Start] + "(" + values[0] + ")")
		copied, values = t.End, values[1:]
	}
	return bound.String() + p.source[copied:], nil
}
