package batch

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"sluice/connectors/option"
)

// rawSuffix ends the name of the column for a date that cannot be read as one.
const rawSuffix = "_raw"

// compact removes the white space from a nested value and changes nothing else.
var compact = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true)}

// flattener holds one record at a time, as columns. Values stay the bytes that
// Batch sent, so no digit can change.
type flattener struct {
	*names
	number        int
	members       []member
	text          []byte
	hasAttributes bool
}

type member struct {
	key    *key
	column *column
	value  jsontext.Value
}

// read takes the next record from a decoder.
func (f *flattener) read(decoder *jsontext.Decoder) error {
	f.number++
	f.members, f.text, f.hasAttributes = f.members[:0], f.text[:0], false
	if err := f.readObject(decoder, topLevel); err != nil {
		return err
	}
	for _, expected := range [...]bool{true, false} {
		for i := range f.members {
			if m := &f.members[i]; m.key.expected == expected {
				f.settle(m)
			}
		}
	}
	return nil
}

func (f *flattener) readObject(decoder *jsontext.Decoder, in group) error {
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != '}' {
		quoted, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		key, err := f.key(in, quoted)
		if err != nil {
			return err
		}
		if err := f.readMember(decoder, key); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func (f *flattener) readMember(decoder *jsontext.Decoder, key *key) error {
	if key.wraps && decoder.StackDepth() == 1 && decoder.PeekKind() == '[' && !f.identified() {
		return errWrapper
	}
	if key.opens != topLevel {
		switch decoder.PeekKind() {
		case '{':
			f.hasAttributes = f.hasAttributes || key.opens == attributesGroup
			return f.readObject(decoder, key.opens)
		case 'n':
			return decoder.SkipValue()
		}
	}
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	start := len(f.text)
	switch kind := value.Kind(); {
	case kind == '{', kind == '[':
		f.text, err = jsontext.AppendFormat(f.text, value, compact...)
	case kind == '0' && key.identifier:
		f.text, err = jsontext.AppendQuote(f.text, value)
	default:
		f.text = append(f.text, value...)
	}
	f.members = append(f.members, member{key: key, value: f.text[start:]})
	return err
}

// identified reports whether the object so far says whose record it is.
func (f *flattener) identified() bool {
	return f.hasAttributes || slices.ContainsFunc(f.members, func(m member) bool { return m.key.identifier })
}

// settle gives a member a column that no other member of the record has.
func (f *flattener) settle(m *member) {
	m.column = m.key.column
	if m.column.takenBy == f.number || (m.key.namesake && f.hasAttributes) {
		m.column = f.column(m.key.path)
	}
	if m.column.isTime && m.value.Kind() != 'n' {
		if standard, _, ok := readTime(m.value); ok {
			m.value = standard
		} else {
			m.column = f.column(m.column.name + rawSuffix)
		}
	}
	for m.column.takenBy == f.number {
		m.column = f.column(m.column.name + "_")
	}
	m.column.takenBy, m.column.value = f.number, m.value
	m.column.filled = m.column.filled || m.value.Kind() != 'n'
}

// valueOf returns the record's value in a column, or nil for none or null.
func (f *flattener) valueOf(c *column) jsontext.Value {
	if c == nil || c.takenBy != f.number || c.value.Kind() == 'n' {
		return nil
	}
	return c.value
}

// find returns the first value under one of these names that passes a test,
// looking at the top level and then one object deeper.
func (f *flattener) find(names []string, passes func(jsontext.Value) bool) jsontext.Value {
	for _, name := range names {
		if value := f.valueOf(f.columns[name]); value != nil && passes(value) {
			return value
		}
	}
	for _, m := range f.members {
		var inner map[string]json.RawMessage
		if m.value.Kind() == '{' {
			_ = json.Unmarshal(m.value, &inner) // the decoder has checked it
		} else if name, ok := strings.CutPrefix(m.key.path, attributesGroup.path("")); ok {
			inner = map[string]json.RawMessage{name: json.RawMessage(m.value)}
		}
		for _, name := range names {
			if value := jsontext.Value(inner[name]); value != nil && passes(value) {
				return value
			}
		}
	}
	return nil
}

// timeNames are the names that a log record's time may have.
var timeNames = []string{timeField, "date", "timestamp", "time", "event_time"}

// date finds the record's time, and copies it to timeField if it is elsewhere.
func (f *flattener) date() (at time.Time, found bool) {
	var standard jsontext.Value
	f.find(timeNames, func(value jsontext.Value) bool {
		standard, at, found = readTime(value)
		return found
	})
	if found {
		target := f.column(timeField)
		if target.takenBy != f.number {
			f.members = append(f.members, member{key: &key{}, column: target})
		}
		target.takenBy, target.value, target.filled = f.number, standard, true
	}
	return at, found
}

// appendLine appends the record as a line of JSON.
func (f *flattener) appendLine(line []byte) []byte {
	line = append(line, '{')
	for i, m := range f.members {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(append(append(line, m.column.quoted...), ':'), m.column.value...)
	}
	return append(line, '}', '\n')
}

// readTime reads ISO 8601 text, in UTC unless it has a zone, or Unix seconds or
// milliseconds. It also returns the time as an RFC 3339 string.
func readTime(value jsontext.Value) (standard jsontext.Value, at time.Time, ok bool) {
	if value.Kind() == '"' && at.UnmarshalJSON(value) == nil {
		return value, at, true
	}
	text := unquote(value)
	at, err := option.ParseTime(text)
	if whole, _, _ := strings.Cut(text, "."); err != nil && len(whole) >= 9 {
		unit := "s"
		if len(whole) >= 12 {
			unit = "ms"
		}
		var elapsed time.Duration
		elapsed, err = time.ParseDuration(text + unit) // exact, where a float is not
		at = time.Unix(0, int64(elapsed)).UTC()
	}
	if err == nil {
		standard, err = at.MarshalJSON()
	}
	return standard, at, err == nil
}
