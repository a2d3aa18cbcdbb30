package person

import (
	"bytes"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Mark stands where a value was.
const Mark = "[erased]"

const (
	// escapeDepth allows for JSON inside JSON.
	escapeDepth = 2
	// nameReach is how far before a value its column's name may be.
	nameReach = 400
	// tellingStart is how much of a long identifier gives it away. Messages cut a value no sooner than this.
	tellingStart = 30
	ellipsis     = "…"
)

// span is a part of a text, in bytes.
type span struct{ start, end int }

// Mentions reports whether a text has an identifier that is not part of a longer word, number or
// address. One that is not telling counts only after its column's name, as in id = 7 or "id":"7".
func (m *Matcher) Mentions(text []byte) bool { return len(m.mentions(text, escapeDepth)) > 0 }

// Redact puts the Mark in the place of each mention. JSON stays valid.
func (m *Matcher) Redact(text string) string {
	document := []byte(text)
	if !m.Mentions(document) && m.cutShort(document) == nil && !strings.Contains(text, ellipsis) {
		return text
	}
	if !looksLikeJSON(document) || !json.Valid(document) {
		return m.redactPlain(text)
	}
	var out []byte
	copied := 0
	eachScalar(document, func(key, value []byte, at span) {
		if key == nil && document[0] == '{' || document[at.start] != '"' {
			return
		}
		if edited := m.redactPlain(string(value)); edited != string(value) {
			quoted, _ := json.Marshal(edited) // A string always encodes.
			out = append(append(out, document[copied:at.start]...), quoted...)
			copied = at.end
		}
	})
	return string(append(out, document[copied:]...))
}

func (m *Matcher) redactPlain(text string) string {
	found := append(m.mentions([]byte(text), escapeDepth), m.cutShort([]byte(text))...)
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	copied := 0
	for _, at := range found {
		if at.start >= copied {
			out.WriteString(text[copied:at.start] + Mark)
		}
		copied = max(copied, at.end)
	}
	return m.redactCutEnd(out.String() + text[copied:])
}

// cutShort finds the long identifiers of which a message quotes only the start.
func (m *Matcher) cutShort(text []byte) (found []span) {
	for _, rule := range m.known {
		for start := 0; len(rule.value) > tellingStart && start+tellingStart <= len(text); start++ {
			n := sharedStart(text[start:], rule.value)
			if n >= tellingStart && startsValue(text, start) && endsValue(text, start+n) && m.accepts(rule) {
				found = append(found, span{start, start + n})
			}
		}
	}
	return found
}

// sharedStart counts the bytes that a text begins with of a value, which may be in lower case.
func sharedStart(text []byte, value string) (n int) {
	for n < min(len(text), len(value)) && (text[n] == value[n] || unicode.ToLower(rune(text[n])) == rune(value[n])) {
		n++
	}
	for n > 0 && n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	return n
}

// redactCutEnd takes the start of an identifier off a text that was cut short.
func (m *Matcher) redactCutEnd(text string) string {
	kept, wasCut := strings.CutSuffix(text, ellipsis)
	if !wasCut {
		return text
	}
	for _, rule := range m.known {
		for n := min(len(rule.value), len(kept)); n >= shortestTelling; n-- {
			start := len(kept) - n
			if strings.EqualFold(kept[start:], rule.value[:n]) && startsValue([]byte(kept), start) && m.accepts(rule) {
				return kept[:start] + Mark + ellipsis
			}
		}
	}
	return text
}

func (m *Matcher) mentions(text []byte, depth int) (found []span) {
	for start := 0; start+m.lengths[0] <= len(text); start++ {
		if !startsValue(text, start) {
			continue
		}
		for _, length := range m.lengths {
			at := span{start, start + length}
			if at.end <= len(text) && endsValue(text, at.end) && m.isMention(text, at) {
				found = append(found, at)
			}
		}
	}
	if depth == 0 || !mayHaveEscapes(text) {
		return found
	}
	plain, origins := unescape(text)
	for _, at := range m.mentions(plain, depth-1) {
		found = append(found, span{origins[at.start], origins[at.end]})
	}
	return found
}

var nameBefore = regexp.MustCompile(`(?i)(?:"([^"]+)"|([\pL\pN_]+))\s*(?:=|:|\sin\s*\((?:[^()]*,)?)\s*['"]?$`)

func (m *Matcher) isMention(text []byte, at span) bool {
	value := normalise(text[at.start:at.end])
	if len(value) < at.end-at.start || bytes.HasPrefix(text[max(at.start-1, 0):], []byte(Mark)) {
		return false
	}
	return slices.ContainsFunc(m.exactly(value), func(rule *Rule) bool {
		if rule.Telling || m.loose {
			return true
		}
		name := nameBefore.FindSubmatch(text[max(at.start-nameReach, 0):at.start])
		return name != nil && sameName(string(name[1])+string(name[2]), rule.Column)
	})
}

func inWord(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_'
}

// joinsWords is true of the signs that make one address or number of two words, as in jo.ann or 0.7.
func joinsWords(c byte) bool { return c == '.' || c == '-' || c == '+' || c == '@' }

func startsValue(text []byte, at int) bool {
	if at == 0 {
		return true
	}
	return !inWord(text[at-1]) && (at == 1 || !joinsWords(text[at-1]) || !inWord(text[at-2]))
}

func endsValue(text []byte, at int) bool {
	if at == len(text) {
		return true
	}
	return !inWord(text[at]) && (at+1 == len(text) || !joinsWords(text[at]) || !inWord(text[at+1]))
}

// escapes are those of JSON, SQL, CSV and URLs.
var escapes = regexp.MustCompile(`(?i:\\ud[89ab][0-9a-f]{2})?\\u[0-9a-fA-F]{4}|\\["\\/nrt]|''|""|%[0-9a-fA-F]{2}`)

func mayHaveEscapes(text []byte) bool {
	for i, c := range text {
		if c == '\\' || c == '%' || (c == '\'' || c == '"') && i > 0 && text[i-1] == c {
			return true
		}
	}
	return false
}

// unescape undoes one layer of escapes. origins has the place in the text of each byte, and of the end.
func unescape(text []byte) (plain []byte, origins []int) {
	copied := 0
	copyUpTo := func(end int) {
		for ; copied < end; copied++ {
			plain, origins = append(plain, text[copied]), append(origins, copied)
		}
	}
	for _, at := range escapes.FindAllIndex(text, -1) {
		copyUpTo(at[0])
		for _, c := range []byte(decode(string(text[at[0]:at[1]]))) {
			plain, origins = append(plain, c), append(origins, at[0])
		}
		copied = at[1]
	}
	copyUpTo(len(text))
	return plain, append(origins, len(text))
}

// decode cannot fail, since the pattern has matched the escape.
func decode(escape string) (text string) {
	switch escape[0] {
	case '\\':
		_ = json.Unmarshal([]byte(`"`+escape+`"`), &text)
	case '%':
		text, _ = url.PathUnescape(escape)
	default:
		text = escape[:1]
	}
	return text
}
