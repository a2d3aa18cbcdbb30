package dig

import (
	"regexp"
	"slices"
	"strings"
)

// origin is where a part of a value came from.
type origin int

const (
	fromFile origin = iota
	fromCaller
	// fromJob is a query's result or an error's message, which no author has seen.
	fromJob
	// fromSecret marks a part whose text is a secret's name.
	fromSecret
)

type part struct {
	text   string
	origin origin
}

// Value is text with its variables filled in. Its secrets are still names, kept
// apart from the text, so no variable can pass for one.
type Value struct {
	// Pending says that only a run will know the text.
	Pending bool

	parts []part
	size  int
	list  bool
}

// standIn is the text of a secret, or of what is pending.
const standIn = "unknown"

var unknown = Value{Pending: true, parts: []part{{text: standIn}}}

func written(text string) Value {
	if text == "" {
		return Value{}
	}
	return Value{parts: []part{{text: text}}}
}

func computed(text string, pending bool) Value {
	if pending {
		text = standIn
	}
	return Value{Pending: pending, parts: []part{{text: text, origin: fromJob}}}
}

func (v *Value) add(other Value) {
	v.Pending, v.parts = v.Pending || other.Pending, append(v.parts, other.parts...)
	for _, p := range other.parts {
		v.size += max(len(p.text), 1) // empty parts take room too
	}
}

// String never holds a secret.
func (v Value) String() string { return v.Reveal(func(string) string { return standIn }) }

// Reveal returns the text with its secrets.
func (v Value) Reveal(secret func(name string) string) string {
	var text strings.Builder
	for _, p := range v.parts {
		if p.origin == fromSecret {
			p.text = secret(p.text)
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// Secrets names the secrets in the value.
func (v Value) Secrets() (names []string) {
	for _, p := range v.parts {
		if p.origin == fromSecret {
			names = append(names, p.text)
		}
	}
	return names
}

// Computed reports whether a query's result or an error went into the value.
func (v Value) Computed() bool {
	return slices.ContainsFunc(v.parts, func(p part) bool { return p.origin == fromJob })
}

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
