package library

import (
	"regexp"
	"slices"
	"strings"

	"sluice/db/sql/types"
)

func likeOperators() []*Function {
	return []*Function{
		{Signature: "like(varchar, varchar, escape varchar?) boolean", Eval: like, SQLite: nativeLike, Trino: func(s *Site) string {
			return []string{"($1 LIKE $2)", "($1 LIKE $2 ESCAPE $3)"}[len(s.Types)-2]
		}},
		{Signature: "ilike(varchar, varchar) boolean", As: "lower($1) LIKE lower($2)"},
		{Signature: "ilike(varchar, varchar, escape varchar) boolean", As: "lower($1) LIKE lower($2) ESCAPE lower($3)"},
	}
}

// respellLike writes a LIKE pattern in another language, given its wildcards and how it quotes a character.
func respellLike(text, escape, anyText, anyOne string, quote func(string) string) string {
	var out strings.Builder
	escaped := false
	for _, r := range text {
		c := string(r)
		switch {
		case escaped && c != "%" && c != "_" && c != escape:
			types.Fail("the escape character must come before %%, _ or itself")
		case escaped:
			out.WriteString(quote(c))
		case c == escape:
			escaped = true
			continue
		case c == "%":
			out.WriteString(anyText)
		case c == "_":
			out.WriteString(anyOne)
		default:
			out.WriteString(quote(c))
		}
		escaped = false
	}
	if escaped {
		types.Fail("the escape character must come before %%, _ or itself")
	}
	return out.String()
}

func like(a Args) Value {
	escape := optional(a.Values, 2, "")
	if len(a.Values) == 3 && length(escape) != 1 {
		types.Fail("ESCAPE takes one character")
	}
	// The search takes at most this many steps, and cannot be interrupted.
	if len(a.Text(1)) > maxPatternBytes || len(a.Text(0))*len(a.Text(1)) > 1<<28 {
		types.Refuse("the text and the pattern of LIKE are too long together")
	}
	source := "(?s)^" + respellLike(a.Text(1), escape, ".*", ".", regexp.QuoteMeta) + "$"
	return cache(a.Site, strings.ToValidUTF8(source, "\uFFFD"), regexp.MustCompile).MatchString(a.Text(0))
}

// nativeLike is GLOB, for patterns so short that no text makes one call slow.
func nativeLike(s *Site) (template string) {
	const longest = 40
	text, constant := s.Constants[1].(string)
	escape := optional(s.Constants, 2, "")
	if !constant || len(text) > longest || len(s.Types) == 3 && length(escape) != 1 {
		return ""
	}
	types.Attempt(func() {
		template = "($1 GLOB " + quoted(respellLike(text, escape, "*", "?", func(c string) string {
			if slices.Contains([]string{"*", "?", "["}, c) {
				return "[" + c + "]"
			}
			return c
		})) + ")"
	})
	return template
}
