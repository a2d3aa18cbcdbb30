package library

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"sluice/db/sql/types"
)

const (
	maxPatternBytes = 16 << 10
	// One search backtracks, as Java's does, and cannot be interrupted. These bound its time and its memory.
	maxSearchTime  = 5 * time.Second
	maxSearchStack = 1 << 20
)

func compileRegexp(text string) *regexp2.Regexp {
	if len(text) > maxPatternBytes {
		types.Refuse("a pattern may have %d KiB", maxPatternBytes>>10)
	}
	compiled, err := regexp2.Compile(fromJava(text), regexp2.RE2, regexp2.OptionMaintainCaptureOrder(), regexp2.OptionMaxBacktrackingStackSize(maxSearchStack))
	if err != nil {
		types.Refuse("this is not a regular expression that can be used (%.100v)", err)
	}
	compiled.MatchTimeout = maxSearchTime
	return compiled
}

var (
	// javaPiece matches what fromJava looks at: quoted text, an escape, a class of characters, or $.
	javaPiece = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\\.|[^\]])*\]|\$`)
	// javaOnly matches a class or an escape that only Java has. Others would take it for plain characters.
	javaOnly  = regexp.MustCompile(`^\[(?:\\.|[^\\])*?(?:\[|&&|\\[hHvVRX])|^\\[hHvVRX]`)
	multiline = regexp.MustCompile(`\(\?[a-z]*m`)
)

// fromJava respells what Java means in another way.
func fromJava(text string) string {
	byLines := multiline.MatchString(text)
	return javaPiece.ReplaceAllStringFunc(strings.ReplaceAll(text, `\p{Is`, `\p{`), func(piece string) string {
		switch {
		case piece == "$" && !byLines:
			return `(?=\n?\z)`
		case piece == `\b`:
			return `(?:(?<=[\pL\pN_])(?![\pL\pN_])|(?<![\pL\pN_])(?=[\pL\pN_]))`
		case piece == `\B`:
			return `(?:(?<=[\pL\pN_])(?=[\pL\pN_])|(?<![\pL\pN_])(?![\pL\pN_]))`
		case javaOnly.MatchString(piece):
			types.Refuse(`%.40s is not supported in a regular expression; within a class, write \[ and \&`, piece)
		}
		return piece
	})
}

// search is a pattern, which is the second argument, and the text that it is applied to.
type search struct {
	*regexp2.Regexp
	Args
}

func searching(a Args) search { return search{cache(a.Site, a.Text(1), compileRegexp), a} }

func searched[T any](found T, err error) T {
	if err != nil {
		types.Refuse("the regular expression takes too long on this text; avoid one repeat within another, as in (a+)+")
	}
	return found
}

func (s search) first() *regexp2.Match { return searched(s.FindStringMatch(s.Text(0))) }

// all yields each match, after the text between it and the one before. It returns the text after the last.
func (s search) all(yield func(before string, match *regexp2.Match)) (after string) {
	copied := 0
	for match := s.first(); match != nil; match = searched(s.FindNextMatch(match)) {
		s.Env.Step()
		start, length := match.ByteRange()
		yield(s.Text(0)[copied:start], match)
		copied = start + length
	}
	return s.Text(0)[copied:]
}

func (s search) groups() int { return len(s.GetGroupNumbers()) - 1 }

func (s search) groupIndex(index int64) int {
	if index < 0 || index > int64(s.groups()) {
		types.Fail("the pattern has %d groups, so there is no group %d", s.groups(), index)
	}
	return int(index)
}

func group(match *regexp2.Match, index int) Value {
	if match == nil || len(match.GroupByNumber(index).Captures) == 0 {
		return nil
	}
	return match.GroupByNumber(index).String()
}

func regexpFunctions() []*Function {
	return []*Function{
		{Signature: "regexp_like(varchar, regexp varchar) boolean", Help: "Whether the pattern matches somewhere in the text.",
			Eval: func(a Args) Value { return searched(searching(a).MatchString(a.Text(0))) }},
		{Signature: "regexp_extract(varchar, regexp varchar, group bigint?) varchar", Help: "The first match, or one of its groups.", Eval: func(a Args) Value {
			s := searching(a)
			return group(s.first(), s.groupIndex(optional(a.Values, 2, int64(0))))
		}},
		{Signature: "regexp_extract_all(varchar, regexp varchar, group bigint?) array(varchar)", Help: "Every match, or one group of each.", Eval: func(a Args) Value {
			s, found := searching(a), building{items: []Value{}}
			index := s.groupIndex(optional(a.Values, 2, int64(0)))
			s.all(func(_ string, match *regexp2.Match) { found.add(group(match, index)) })
			return found.items
		}},
		{Signature: "regexp_replace(varchar, regexp varchar, replacement varchar?) varchar", Help: "Replaces or removes every match. `$1` stands for a group.", Eval: func(a Args) Value {
			s := searching(a)
			return s.replace(func(match *regexp2.Match) Value { return s.expand(optional(a.Values, 2, ""), match) })
		}},
		{Signature: "regexp_replace(varchar, regexp varchar, function(array(varchar), varchar)) varchar", Eval: func(a Args) Value {
			s := searching(a)
			return s.replace(func(match *regexp2.Match) Value {
				return a.Lambda(2)(mapped(s.groups(), func(i int) Value { return group(match, i+1) }))
			})
		}},
		{Signature: "regexp_split(varchar, regexp varchar) array(varchar)", Help: "The parts between matches.", Eval: func(a Args) Value {
			var parts building
			parts.add(searching(a).all(func(before string, _ *regexp2.Match) { parts.add(before) }))
			return parts.items
		}},
		{Signature: "regexp_count(varchar, regexp varchar) bigint", Help: "The number of matches.", As: "cardinality(regexp_extract_all($1, $2))"},
		{Signature: "regexp_position(varchar, regexp varchar) integer", Help: "Where the first match starts, from 1, or -1.", Eval: func(a Args) Value {
			if match := searching(a).first(); match != nil {
				return int64(match.RuneIndex + 1)
			}
			return int64(-1)
		}},
	}
}

// replace gives null if any replacement is null.
func (s search) replace(replacement func(*regexp2.Match) Value) Value {
	var out strings.Builder
	whole := true
	after := s.all(func(before string, match *regexp2.Match) {
		text, present := replacement(match).(string)
		whole = whole && present
		out.WriteString(before + text)
		room(int64(out.Len()))
	})
	if !whole {
		return nil
	}
	return out.String() + after
}

var replacementPiece = regexp.MustCompile(`(?s)\\.?|\$(\d{1,9}|\{\w+\})?`)

// expand fills in a replacement as Java does: $12 is group 1 and a 2, unless there are 12 groups.
func (s search) expand(replacement string, match *regexp2.Match) string {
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
		index, used := s.GroupNumberFromName(strings.Trim(piece, "${}")), len(piece)
		for ; piece[1] != '{'; used-- {
			index, _ = strconv.Atoi(piece[1:used])
			if index <= s.groups() || used == len("$1") {
				break
			}
		}
		captured, _ := group(match, s.groupIndex(int64(index))).(string)
		size += len(captured)
		room(int64(size))
		return captured + piece[used:]
	})
}
