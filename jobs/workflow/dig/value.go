package dig

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// origin is where a part of a value came from. A later one is less trusted.
type origin int

const (
	fromFile origin = iota
	fromCaller
	// fromJob is a query's result, a reply or an error's message, which no author has seen.
	fromJob
	// fromSecret marks a part whose text is a secret's name.
	fromSecret
)

type part struct {
	text   string
	origin origin
	// pending marks a stand-in.
	pending bool
}

// shape is a value's type in an expression.
type shape int

const (
	textShape shape = iota
	numberShape
	boolShape
	nullShape
	// undefinedShape is a member that does not exist. Its key is its full name.
	undefinedShape
	listShape
	objectShape
	timeShape
	patternShape
)

// Value is text with its variables filled in, or what an expression gave. Its
// secrets are still names, kept apart from the text, so no variable can pass for one.
type Value struct {
	// Pending says that only a run will know the value.
	Pending bool

	shape shape
	// parts spell the value. Those of a list or an object are its JSON.
	parts []part
	size  int
	// items are those of a list or an object, and key is this value's in its object.
	items []Value
	key   string

	time time.Time
	// pattern is a regular expression, and global says that it replaces every match.
	pattern *regexp.Regexp
	global  bool
}

// standIn is the text of a secret, or of what is pending.
const standIn = "unknown"

var (
	unknown = pending(fromFile)
	null    = Value{shape: nullShape}
)

func pending(from origin) Value {
	value := textFrom(from, standIn)
	value.Pending, value.parts[0].pending = true, true
	return value
}

func textFrom(from origin, text string) Value {
	return Value{parts: []part{{text: text, origin: from}}, size: max(len(text), 1)} // Empty parts take room too.
}

func written(text string) Value {
	if text == "" {
		return Value{}
	}
	return textFrom(fromFile, text)
}

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// typed takes unquoted text for the number or the truth that it spells. It is still written as it was.
func typed(from origin, text string) Value {
	value := textFrom(from, text)
	switch {
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		value.shape = boolShape
	case plainNumber.MatchString(text):
		value.shape = numberShape
	}
	return value
}

func number(n float64) Value {
	value := written(strconv.FormatFloat(n, 'f', -1, 64))
	value.shape = numberShape
	return value
}

func boolean(truth bool) Value { return typed(fromFile, strconv.FormatBool(truth)) }

func instant(t time.Time) Value {
	value := written(t.Format(time.RFC3339))
	value.shape, value.time = timeShape, t
	return value
}

// collection makes a list or an object.
func collection(kind shape, items []Value) Value {
	brackets := "[]"
	if kind == objectShape {
		brackets = "{}"
	}
	value := written(brackets[:1])
	for i, item := range items {
		if i > 0 {
			value.add(written(","))
		}
		if kind == objectShape {
			value.add(textFrom(item.origin(), `"`+escapeJSON(item.key)+`":`))
		}
		value.add(item.json())
		if value.size > maxFileBytes {
			break // Whoever uses it refuses a value of this size.
		}
	}
	value.add(written(brackets[1:]))
	// A pending item leaves the others known.
	value.shape, value.items, value.Pending = kind, items, false
	return value
}

// json spells the value as JSON, in parts that keep their origins.
func (v Value) json() Value {
	switch v.shape {
	case nullShape, undefinedShape:
		return written("null")
	case boolShape:
		return boolean(v.truth())
	case numberShape, listShape, objectShape:
		return v
	default:
		quoted := written(`"`)
		for _, p := range v.parts {
			quoted.add(textFrom(p.origin, escapeJSON(p.text)))
		}
		quoted.add(written(`"`))
		return quoted
	}
}

func escapeJSON(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes.
	return strings.TrimSuffix(quoted.String()[1:], "\"\n")
}

// fromJSON reads valid JSON. What is nested too deep stays text.
func fromJSON(from origin, parsed gjson.Result, depth int) Value {
	switch {
	case parsed.Type == gjson.Null:
		return null
	case parsed.Type == gjson.String:
		return textFrom(from, parsed.Str)
	case parsed.Type != gjson.JSON || depth > maxNesting:
		return typed(from, parsed.Raw)
	}
	var items []Value
	for key, member := range parsed.ForEach {
		item := fromJSON(from, member, depth+1)
		item.key = key.Str
		items = append(items, item)
	}
	if parsed.IsArray() {
		return collection(listShape, items).from(from)
	}
	return collection(objectShape, items).from(from)
}

// add appends to a value that shares its parts with no other.
func (v *Value) add(other Value) {
	v.Pending = v.Pending || other.HoldsPending()
	v.parts = append(v.parts, other.parts...)
	v.size += other.size
}

// HoldsPending reports whether the value or any of its items is pending.
func (v Value) HoldsPending() bool {
	return v.Pending || slices.ContainsFunc(v.items, Value.HoldsPending)
}

// origin is that of the least trusted part.
func (v Value) origin() origin {
	least := fromFile
	for _, p := range v.parts {
		least = max(least, p.origin)
	}
	return least
}

// from returns the value with no part more trusted than an origin.
func (v Value) from(source origin) Value {
	v.parts = slices.Clone(v.parts)
	for i := range v.parts {
		v.parts[i].origin = max(v.parts[i].origin, source)
	}
	return v
}

func (v Value) isNothing() bool { return v.shape == nullShape || v.shape == undefinedShape }

func (v Value) isCollection() bool { return v.shape == listShape || v.shape == objectShape }

// truth and asNumber convert as JavaScript does.
func (v Value) truth() bool {
	switch v.shape {
	case boolShape:
		return strings.EqualFold(v.String(), "true")
	case numberShape:
		return v.asNumber() != 0
	default:
		return v.String() != ""
	}
}

func (v Value) asNumber() float64 {
	text := strings.TrimSpace(v.String())
	switch {
	case v.shape == timeShape:
		return float64(v.time.UnixMilli())
	case v.shape == boolShape && v.truth():
		return 1
	case v.shape == boolShape, text == "":
		return 0
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return n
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

// JSON returns the value as JSON, with its secrets.
func (v Value) JSON(secret func(name string) string) string {
	return v.json().Reveal(func(name string) string { return escapeJSON(secret(name)) })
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

// Computed reports whether a query's result, a reply or an error went into the value.
func (v Value) Computed() bool {
	return slices.ContainsFunc(v.parts, func(p part) bool { return p.origin == fromJob })
}

// Items returns those of a list or an object, and whether the value is one.
func (v Value) Items() ([]Value, bool) { return v.items, v.isCollection() }

// Key is the value's name in its object.
func (v Value) Key() string { return v.key }

// Host returns the start of a URL, up to its path.
func (v Value) Host() Value {
	var host Value
	slashes := 0
	for _, p := range v.parts {
		host.Pending = host.Pending || p.pending
		for i, c := range p.text {
			if p.origin == fromSecret {
				slashes = 2 // It may hold the scheme.
				break
			}
			if c == '/' {
				slashes++
			}
			if slashes == 3 || c == '?' {
				// Data that starts with the slash could have gone on with the host's name.
				host.parts = append(host.parts, part{text: p.text[:i], origin: p.origin})
				return host
			}
		}
		host.parts = append(host.parts, p)
	}
	return host
}

// Confined returns the text with the parts that no author has seen passed through escape.
func (v Value) Confined(escape func(string) string) Value {
	v = v.asText()
	v.parts = slices.Clone(v.parts)
	for i, p := range v.parts {
		if p.origin == fromJob {
			v.parts[i].text = escape(p.text)
		}
	}
	return v
}

// InJSON returns text that is written as JSON, with its secrets. Data cannot end the quotes that it stands in.
func (v Value) InJSON(secret func(name string) string) string {
	var text strings.Builder
	quoted, escaped := false, false
	for _, p := range v.parts {
		if p.origin == fromSecret {
			p.text = secret(p.text)
		}
		if quoted && p.origin != fromFile {
			p.text = escapeJSON(p.text)
		}
		for _, c := range p.text {
			quoted = quoted != (c == '"' && !escaped)
			escaped = c == '\\' && !escaped
		}
		text.WriteString(p.text)
	}
	return text.String()
}

// Joined returns a list's items with commas between them, and the text of anything else.
func (v Value) Joined() string {
	joined, err := join(Scope{}, arguments{v})
	if err != nil {
		return v.String()
	}
	return joined.String()
}

// Unnamed returns the value without the key that it has in its object.
func (v Value) Unnamed() Value { return named("", v) }
