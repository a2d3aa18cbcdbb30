package library

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"sluice/db/sql/types"
)

// pattern is a regular expression, whose time is at most its size times that of the text.
type pattern struct {
	*regexp.Regexp
	size int
}

const maxPatternBytes = 64 << 10

func compileRegexp(text string) pattern {
	if len(text) > maxPatternBytes {
		types.Refuse("a pattern may have %d KiB", maxPatternBytes>>10)
	}
	text = fromJava(text)
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		types.Refuse("this regular expression is wrong, or uses look-around, a back-reference or a possessive quantifier, which are not supported (%.100v)", err)
	}
	program, _ := syntax.Compile(tree.Simplify()) // it never fails
	return pattern{regexp.MustCompile(text), len(program.Inst)}
}

var javaOnly = regexp.MustCompile(`\\u[0-9a-fA-F]{4}|\\p\{Is\w+\}|\\.|&&`)

// fromJava respells the few things that Java writes in another way.
func fromJava(text string) string {
	return javaOnly.ReplaceAllStringFunc(text, func(piece string) string {
		switch {
		case piece == "&&" && strings.Contains(text, "["):
			types.Refuse("&& in a class of characters is not supported")
		case strings.HasPrefix(piece, `\u`) && len(piece) > 2:
			return `\x{` + piece[2:] + "}"
		case strings.HasPrefix(piece, `\p{Is`):
			return `\p{` + piece[len(`\p{Is`):]
		case piece[0] == '\\' && piece[1] >= 0x80:
			return piece[1:]
		}
		return piece
	})
}

// searching returns the second argument, compiled, if a search of the first is short enough.
func searching(a Args, compile func(string) pattern) pattern {
	p := cache(a.Site, a.Text(1), compile)
	if p.size*len(a.Text(0)) > maxWork {
		types.Refuse("the text is too long to search with this pattern")
	}
	return p
}

// matches returns where each match and its groups are. Unlike Go, Java also
// finds an empty match right after another.
func matches(a Args) (pattern, [][]int) {
	const most = MaxValueBytes / 64
	p, text := searching(a, compileRegexp), a.Text(0)
	// Each match may search to the end of the text, so long texts allow fewer.
	limit := min(most/(1+p.NumSubexp()), max(64*maxWork/(p.size*len(text)+1), 1))
	found := p.FindAllStringSubmatchIndex(text, limit+1)
	if len(found) > limit {
		types.Refuse("the pattern matches this text more than %d times", limit)
	}
	var all [][]int
	for i, match := range found {
		all = append(all, match)
		end := match[1]
		if match[0] == end || i+1 < len(found) && found[i+1][0] == end || !p.MatchString("") || strings.Contains(a.Text(1), "^") {
			continue
		}
		if again := p.FindStringSubmatchIndex(text[end:]); again != nil && again[1] == 0 {
			for j := range again {
				if again[j] == 0 {
					again[j] = end
				}
			}
			all = append(all, again)
		}
	}
	return p, all
}

func group(text string, match []int, index int64) Value {
	if match == nil || match[2*index] < 0 {
		return nil
	}
	return text[match[2*index]:match[2*index+1]]
}

func (p pattern) groupIndex(index int64) int64 {
	if index < 0 || index > int64(p.NumSubexp()) {
		types.Fail("the pattern has %d groups, so there is no group %d", p.NumSubexp(), index)
	}
	return index
}

func regexpFunctions() []*Function {
	return []*Function{
		{Signature: "regexp_like(varchar, regexp varchar) boolean", Help: "Whether the pattern matches somewhere in the text.",
			Eval: func(a Args) Value { return searching(a, compileRegexp).MatchString(a.Text(0)) }},
		{Signature: "regexp_extract(varchar, regexp varchar, group bigint?) varchar", Help: "The first match, or one of its groups.", Eval: func(a Args) Value {
			p := searching(a, compileRegexp)
			match := p.FindStringSubmatchIndex(a.Text(0))
			return group(a.Text(0), match, p.groupIndex(optional(a.Values, 2, int64(0))))
		}},
		{Signature: "regexp_extract_all(varchar, regexp varchar, group bigint?) array(varchar)", Help: "Every match, or one group of each.", Eval: func(a Args) Value {
			p, all := matches(a)
			index := p.groupIndex(optional(a.Values, 2, int64(0)))
			return each(all, func(match []int) Value { return group(a.Text(0), match, index) })
		}},
		{Signature: "regexp_replace(varchar, regexp varchar, replacement varchar?) varchar", Help: "Replaces or removes every match. `$1` stands for a group.", Eval: func(a Args) Value {
			return replaceMatches(a, func(p pattern, match []int) Value { return p.expand(optional(a.Values, 2, ""), a.Text(0), match) })
		}},
		{Signature: "regexp_replace(varchar, regexp varchar, function(array(varchar), varchar)) varchar", Eval: func(a Args) Value {
			return replaceMatches(a, func(p pattern, match []int) Value {
				groups := make([]Value, p.NumSubexp())
				for i := range groups {
					groups[i] = group(a.Text(0), match, int64(i+1))
				}
				return a.Lambda(2)(groups)
			})
		}},
		{Signature: "regexp_split(varchar, regexp varchar) array(varchar)", Help: "The parts between matches.", Eval: func(a Args) Value {
			_, all := matches(a)
			var parts []Value
			copied := 0
			for _, match := range all {
				parts, copied = append(parts, a.Text(0)[copied:match[0]]), match[1]
			}
			return append(parts, a.Text(0)[copied:])
		}},
		{Signature: "regexp_count(varchar, regexp varchar) bigint", Help: "The number of matches.", As: "cardinality(regexp_extract_all($1, $2))"},
		{Signature: "regexp_position(varchar, regexp varchar) integer", Help: "Where the first match starts, from 1, or -1.", Eval: func(a Args) Value {
			match := searching(a, compileRegexp).FindStringIndex(a.Text(0))
			if match == nil {
				return int64(-1)
			}
			return length(a.Text(0)[:match[0]]) + 1
		}},
	}
}

func replaceMatches(a Args, replacement func(pattern, []int) Value) Value {
	p, all := matches(a)
	var out strings.Builder
	copied := 0
	for _, match := range all {
		text, present := replacement(p, match).(string)
		if !present {
			return nil
		}
		out.WriteString(a.Text(0)[copied:match[0]] + text)
		copied = match[1]
		room(int64(out.Len()))
	}
	return out.String() + a.Text(0)[copied:]
}

var replacementPiece = regexp.MustCompile(`(?s)\\.?|\$(\d+|\{\w+\})?`)

// expand fills in a replacement as Java does: $12 is group 1 and a 2, unless there are 12 groups.
func (p pattern) expand(replacement, text string, match []int) string {
	if !strings.ContainsAny(replacement, `\$`) {
		return replacement
	}
	size := 0
	return replacementPiece.ReplaceAllStringFunc(replacement, func(piece string) string {
		if len(piece) == 1 {
			types.Fail(`in a replacement, write \$ for a dollar sign and \\ for a backslash`)
		}
		if piece[0] == '\\' {
			return piece[1:]
		}
		index, used := p.SubexpIndex(strings.Trim(piece, "${}")), len(piece)
		for ; piece[1] != '{' && used > 1; used-- {
			index, _ = strconv.Atoi(piece[1:used])
			if index <= p.NumSubexp() || used == 2 {
				break
			}
		}
		captured, _ := group(text, match, p.groupIndex(int64(index))).(string)
		size += len(captured)
		room(int64(size))
		return captured + piece[used:]
	})
}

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
	source := "(?s)^" + respellLike(a.Text(1), escape, ".*", ".", regexp.QuoteMeta) + "$"
	return searching(Args{a.Site, []Value{a.Values[0], source}}, compileRegexp).MatchString(a.Text(0))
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
