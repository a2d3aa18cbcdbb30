package relational

import (
	"bytes"
	"fmt"

	"sluice/connectors/format/text"
	"sluice/db/record"
)

// Kind is what a column holds, and how Rows spells it.
type Kind int

const (
	// Other is text without an order that a cursor could follow.
	Other Kind = iota
	Text
	Integer
	// WideInteger and WideDecimal may hold more digits than a long or a double.
	WideInteger
	WideDecimal
	Float
	// Boolean is t or f.
	Boolean
	// Date and Timestamp are in ISO 8601, with a space for the T and Z for UTC.
	Date
	Timestamp
	JSON
	// Loose is a column whose values each have their own type. They come as JSON, and the load guesses.
	Loose
)

// declared leaves the wide numbers to the guess, which never drops a digit.
var declared = map[Kind]record.Type{
	Other: record.String, Text: record.String, Integer: record.Long, Float: record.Double,
	Boolean: record.Boolean, Date: record.Date, Timestamp: record.Timestamp, JSON: record.JSON,
}

// Decimal returns the kind of a fixed-point number.
func Decimal(precision, scale int) Kind {
	const longDigits, doubleDigits = 18, 15
	switch {
	case scale <= 0 && precision-scale <= longDigits:
		return Integer
	case scale <= 0:
		return WideInteger
	case precision <= doubleDigits:
		return Float
	}
	return WideDecimal
}

// Column is one column of a result.
type Column struct {
	Name string
	Kind Kind
	// Origin, if the database tells it, changes when the column is made anew or altered.
	Origin string
}

// fields declares columns. The second one named id is id#2, as in a file.
func fields(columns []Column) []record.Field {
	own, taken := map[string]bool{}, map[string]bool{}
	for _, column := range columns {
		own[column.Name] = true
	}
	fields := make([]record.Field, len(columns))
	for i, column := range columns {
		name := column.Name
		for n := 2; taken[name] || name != column.Name && own[name]; n++ {
			name = fmt.Sprint(column.Name, "#", n)
		}
		taken[name], fields[i] = true, record.Field{Name: name, Type: declared[column.Kind]}
	}
	return fields
}

// AppendJSON appends a value. What a type cannot hold, such as infinity, goes
// as text, so that the load reports it or a text column keeps it.
func (k Kind) AppendJSON(dst, value []byte) []byte {
	switch {
	case value == nil:
		return append(dst, "null"...)
	case k >= Integer && k <= Float && endsInDigit(value):
		return append(dst, value...)
	case k == Boolean && string(value) == "t":
		return append(dst, "true"...)
	case k == Boolean:
		return append(dst, "false"...)
	case k == Loose:
		return append(dst, value...)
	case k == JSON:
		// A record is one line, and valid JSON breaks lines only between values.
		if bytes.ContainsAny(value, "\r\n") {
			value = bytes.Join(bytes.FieldsFunc(value, func(r rune) bool { return r == '\r' || r == '\n' }), nil)
		}
		return append(dst, value...)
	}
	return appendString(dst, value)
}

func (k Kind) infinite(value []byte) bool {
	return (k == Float || k == Date || k == Timestamp) && bytes.HasSuffix(value, []byte("nfinity"))
}

func endsInDigit(value []byte) bool { return len(value) > 0 && value[len(value)-1]-'0' <= 9 }

var needsEscape = text.NewStops('"', '\\')

// appendString leaves bytes that are not UTF-8 for the load to refuse, where
// encoding/json would replace them.
func appendString(dst, value []byte) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := needsEscape.Next(value, 0); i < len(value); i = needsEscape.Next(value, start) {
		dst, start = append(dst, value[start:i]...), i+1
		if b := value[i]; b < ' ' {
			dst = append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		} else {
			dst = append(dst, '\\', b)
		}
	}
	return append(append(dst, value[start:]...), '"')
}
