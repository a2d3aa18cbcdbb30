package library

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/unicode/norm"

	"sluice/db/sql/types"
)

func ofText(name, help string, f func(string) string) *Function {
	return &Function{Signature: name + "(varchar) varchar", Help: help, Eval: func(a Args) Value { return f(a.Text(0)) }}
}

func trimming(name, help string, trim func(string, func(rune) bool) string) *Function {
	return &Function{Signature: name + "(varchar, characters varchar?) varchar", Help: help, Eval: func(a Args) Value {
		if len(a.Values) == 1 {
			return trim(a.Text(0), isJavaSpace)
		}
		return trim(a.Text(0), cache(a.Site, a.Text(1), characterSet))
	}}
}

func characterSet(characters string) func(rune) bool {
	set := map[rune]bool{}
	for _, r := range characters {
		set[r] = true
	}
	return func(r rune) bool { return set[r] }
}

// isJavaSpace leaves out the spaces that do not break a line.
func isJavaSpace(r rune) bool {
	return unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r) || 0x1c <= r && r <= 0x1f
}

func textFunctions() []*Function {
	return []*Function{
		{Signature: "||(varchar, varchar) varchar", SQLite: spelled("($1 || $2)"), Trino: spelled("($1 || $2)"), Eval: concatenate},
		{Signature: "concat(varchar, varchar...) varchar", Help: "The texts joined, or null if one is null.", Eval: concatenate},
		{Signature: "concat_ws(separator varchar, varchar...) varchar", Help: "The texts that are not null, with a separator between them.", SeesNulls: true,
			Eval: func(a Args) Value { return joined(a.Values[1:], a.Values[0]) }},
		{Signature: "concat_ws(separator varchar, array(varchar)) varchar", As: "array_join($2, $1)"},
		{Signature: "length(varchar) bigint", Help: "The number of characters.", SQLite: spelled("length($1)"), Eval: func(a Args) Value { return length(a.Text(0)) }},
		ofText("lower", "The text in lower case.", strings.ToLower),
		ofText("upper", "The text in upper case.", strings.ToUpper),
		trimming("trim", "The text without spaces, or the given characters, at its ends.", strings.TrimFunc),
		trimming("ltrim", "The same at its start.", strings.TrimLeftFunc),
		trimming("rtrim", "The same at its end.", strings.TrimRightFunc),
		{Signature: "lpad(varchar, size bigint, padding varchar) varchar", Help: "The text cut to a size, or padded at its start.",
			Eval: func(a Args) Value { return padding(a) + substring(a.Text(0), 1, a.Int(1)) }},
		{Signature: "rpad(varchar, size bigint, padding varchar) varchar", Help: "The text cut to a size, or padded at its end.",
			Eval: func(a Args) Value { return substring(a.Text(0), 1, a.Int(1)) + padding(a) }},
		{Signature: "substr(varchar, start bigint, length bigint?) varchar", Aliases: "substring", SQLite: nativeSubstring,
			Help: "A part of the text. It starts at 1, and a negative start counts from the end.",
			Eval: func(a Args) Value { return substring(a.Text(0), a.Int(1), optional(a.Values, 2, int64(math.MaxInt64))) }},
		{Signature: "strpos(varchar, part varchar, instance bigint?) bigint", Help: "Where a part starts, from 1, or 0 if it is absent. Also `position(part IN text)`.", Eval: position},
		{Signature: "starts_with(varchar, prefix varchar) boolean", Help: "Whether the text starts with a prefix.",
			Eval: func(a Args) Value { return strings.HasPrefix(a.Text(0), a.Text(1)) }},
		{Signature: "replace(varchar, old varchar, new varchar?) varchar", Help: "The text with each old part replaced, or removed.", Eval: func(a Args) Value {
			text, old, replacement := a.Text(0), a.Text(1), optional(a.Values, 2, "")
			room(int64(len(text)) + int64(strings.Count(text, old))*int64(len(replacement)-len(old)))
			return strings.ReplaceAll(text, old, replacement)
		}},
		{Signature: "translate(varchar, from varchar, to varchar) varchar", Help: "Replaces each character of one list by that of another.", Eval: translate},
		ofText("reverse", "The characters in reverse.", func(text string) string {
			runes := []rune(text)
			slices.Reverse(runes)
			return string(runes)
		}),
		{Signature: "split(varchar, separator varchar, limit bigint?) array(varchar)", Help: "The parts between separators.", Eval: split},
		{Signature: "split_part(varchar, separator varchar, index bigint) varchar", Help: "One of those parts, from 1, or null if there are fewer.", Eval: splitPart},
		{Signature: "split_to_map(varchar, between varchar, within varchar) map(varchar, varchar)", Help: "Reads pairs such as `a=1&b=2`.", Eval: splitToMap},
		{Signature: "format(pattern varchar, any...) varchar", Help: "Fills in a pattern of Java's, such as `'%s: %,.2f'`.", SeesNulls: true, Eval: format,
			Trino: trinoFormat},
		{Signature: "chr(bigint) varchar", Help: "The character of a code point.", Eval: func(a Args) Value {
			if a.Int(0) > unicode.MaxRune || a.Int(0) < 0 || !utf8.ValidRune(rune(a.Int(0))) {
				types.Fail("%d is not a code point", a.Int(0))
			}
			if a.Int(0) == 0 {
				types.Refuse("chr(0) is not supported")
			}
			return string(rune(a.Int(0)))
		}},
		{Signature: "codepoint(varchar) integer", Help: "The code point of one character.", Trino: spelled("codepoint(CAST($1 AS varchar(1)))"), Eval: func(a Args) Value {
			if length(a.Text(0)) != 1 {
				types.Fail("codepoint takes one character")
			}
			return int64([]rune(a.Text(0))[0])
		}},
		ofText("normalize", "The text in Unicode's form NFC.", norm.NFC.String),
		ofText("soundex", "A code for how an English name sounds.", soundex),
		{Signature: "levenshtein_distance(varchar, varchar) bigint", Help: "The edits that turn one text into the other.", Eval: func(a Args) Value {
			if length(a.Text(0))*length(a.Text(1)) > 1_000_000 || max(length(a.Text(0)), length(a.Text(1))) > math.MaxUint16 {
				types.Refuse("the texts are too long for levenshtein_distance")
			}
			return int64(levenshtein.ComputeDistance(a.Text(0), a.Text(1)))
		}},
	}
}

func length(text string) int64 { return int64(utf8.RuneCountInString(text)) }

func concatenate(a Args) Value { return joined(a.Values, "") }

// joined leaves out nulls.
func joined(items []Value, separator Value) Value {
	if separator == nil {
		return nil
	}
	var texts []string
	size := 0
	for _, item := range items {
		if text, present := item.(string); present {
			texts, size = append(texts, text), size+len(text)+len(separator.(string))
		}
	}
	room(int64(size))
	return strings.Join(texts, separator.(string))
}

// skip returns the offset of the character after the first n.
func skip(text string, n int64) int {
	for offset := range text {
		if n <= 0 {
			return offset
		}
		n--
	}
	return len(text)
}

func substring(text string, start, count int64) string {
	if start < 0 {
		start += length(text) + 1
	}
	if start <= 0 {
		return ""
	}
	text = text[skip(text, start-1):]
	return text[:skip(text, count)]
}

// nativeSubstring leaves out the starts and lengths that SQLite reads in its own way.
func nativeSubstring(s *Site) string {
	for _, constant := range s.Constants[1:] {
		if n, _ := constant.(int64); n <= 0 || n > math.MaxInt32 {
			return ""
		}
	}
	return "substr($*)"
}

func padding(a Args) string {
	if a.Int(1) < 0 || a.Text(2) == "" {
		types.Fail("padding needs a size that is not negative, and text that is not empty")
	}
	room(a.Int(1))
	missing := max(a.Int(1)-length(a.Text(0)), 0)
	pad := a.Text(2)
	return strings.Repeat(pad, int(missing/length(pad))) + substring(pad, 1, missing%length(pad))
}

func position(a Args) Value {
	text, part, instance := a.Text(0), a.Text(1), optional(a.Values, 2, int64(1))
	if instance == 0 {
		types.Fail("the instance counts from 1, or from -1 at the end")
	}
	if part == "" {
		return int64(1)
	}
	found, start, end := 0, 0, len(text)
	for range max(instance, -instance) {
		a.Env.Step()
		if instance > 0 {
			found = strings.Index(text[start:], part)
		} else {
			found = strings.LastIndex(text[:end], part)
		}
		if found < 0 {
			return int64(0)
		}
		if instance > 0 {
			found += start
		}
		start, end = found+1, found+len(part)-1
	}
	return length(text[:found]) + 1
}

func translate(a Args) Value {
	to, replacements := []rune(a.Text(2)), map[rune]rune{}
	for i, r := range slices.Backward([]rune(a.Text(1))) {
		replacements[r] = -1
		if i < len(to) {
			replacements[r] = to[i]
		}
	}
	return strings.Map(func(r rune) rune {
		if replacement, found := replacements[r]; found {
			return replacement
		}
		return r
	}, a.Text(0))
}

// itemBytes is the least that an item of an array takes.
const itemBytes = 16

func texts(parts []string) []Value { return each(parts, func(part string) Value { return part }) }

func split(a Args) Value {
	limit := optional(a.Values, 2, int64(math.MaxInt32))
	if limit <= 0 || a.Text(1) == "" {
		types.Fail("split needs a separator that is not empty, and a positive limit")
	}
	room(min(int64(strings.Count(a.Text(0), a.Text(1))), limit) * itemBytes)
	return texts(strings.SplitN(a.Text(0), a.Text(1), int(limit)))
}

func splitPart(a Args) Value {
	index := a.Int(2)
	if index <= 0 {
		types.Fail("the index of split_part counts from 1")
	}
	for part := range strings.SplitSeq(a.Text(0), a.Text(1)) {
		index--
		if index == 0 {
			return part
		}
	}
	return nil
}

func splitToMap(a Args) Value {
	if a.Text(1) == "" || a.Text(2) == "" || a.Text(1) == a.Text(2) {
		types.Fail("split_to_map needs two different separators")
	}
	var keys, values []Value
	if a.Text(0) != "" {
		for pair := range strings.SplitSeq(strings.TrimSuffix(a.Text(0), a.Text(1)), a.Text(1)) {
			key, value, found := strings.Cut(pair, a.Text(2))
			if !found || strings.Contains(value, a.Text(2)) {
				types.Fail("%.40q must hold %q once", pair, a.Text(2))
			}
			keys, values = append(keys, key), append(values, value)
			room(int64(len(keys)) * itemBytes)
		}
	}
	return newMap(keys, values)
}

func soundex(text string) string {
	const codes = "01230120022455012623010202"
	var code []byte
	var last byte
	for _, letter := range strings.ToUpper(text) {
		switch {
		case !unicode.IsLetter(letter), (letter == 'H' || letter == 'W') && code != nil:
			continue
		case letter > 'Z':
			types.Fail("soundex takes only the letters A to Z")
		case code == nil:
			code = append(code, byte(letter))
		case codes[letter-'A'] != '0' && codes[letter-'A'] != last:
			code = append(code, codes[letter-'A'])
		}
		last = codes[letter-'A']
	}
	if code == nil {
		return ""
	}
	return string(append(code, "000"...)[:4])
}
