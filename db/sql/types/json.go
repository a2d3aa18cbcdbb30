package types

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// VariantOf returns a piece of JSON as a Variant.
func VariantOf(piece gjson.Result) Value {
	switch piece.Type {
	case gjson.Null:
		return nil
	case gjson.String:
		return piece.Str
	case gjson.JSON:
		return Document(piece.Raw)
	case gjson.Number:
		if n, err := strconv.ParseInt(piece.Raw, 10, 64); err == nil {
			return n
		}
		return piece.Num
	}
	return piece.Bool()
}

// AppendQuoted writes text as a JSON string, with the escapes that Trino uses.
func AppendQuoted[Text string | []byte](out []byte, text Text) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	copied := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out, copied = append(out, text[copied:i]...), i+1
		if short := strings.IndexByte(escaped, c); short >= 0 {
			out = append(out, '\\', letters[short])
		} else {
			out = fmt.Appendf(out, `\u%04X`, c)
		}
	}
	return append(append(out, text[copied:]...), '"')
}

// ToResult returns a value as a result shows it: nil, an int64, a float64 or a string.
// Arrays, maps and rows become JSON.
func ToResult(t Type, v Value) any {
	switch value := v.(type) {
	case bool:
		if t.Kind == Variant {
			return strconv.FormatBool(value)
		}
	case int64:
		if t.Kind == Days || t.Kind == Months {
			return IntervalText(t.Kind, value)
		}
	case float64:
		if t.Kind == Number && value == math.Trunc(value) && math.Abs(value) <= 1<<53 {
			return int64(value)
		}
	case Bytes:
		return hex.EncodeToString([]byte(value))
	case Document:
		return string(value)
	case time.Time:
		if t.Kind == Zoned {
			return StoredText(value)
		}
	case []Value, Entries:
		return string(ResultJSON(t, v))
	}
	return ToSQLite(t, v)
}

// ResultJSON writes any value as JSON. A map's members are in the order of their keys.
func ResultJSON(t Type, v Value) []byte { return appendResult(nil, t, v) }

func appendResult(out []byte, t Type, v Value) []byte {
	switch value := v.(type) {
	case bool:
		return strconv.AppendBool(out, value)
	case Document:
		return append(out, value...)
	case Entries:
		pairs := value.sorted()
		return AppendObject(out, len(pairs),
			func(i int) string { return gjson.ParseBytes(ResultJSON(t.Args[0], pairs[i].([]Value)[0])).String() },
			func(out []byte, i int) []byte { return appendResult(out, t.Args[1], pairs[i].([]Value)[1]) })
	case []Value:
		return AppendArray(out, len(value), func(out []byte, i int) []byte { return appendResult(out, t.Item(i), value[i]) })
	}
	switch plain := ToResult(t, v).(type) {
	case int64:
		return strconv.AppendInt(out, plain, 10)
	case float64:
		return AppendDouble(out, plain)
	case string:
		return AppendQuoted(out, plain)
	}
	return append(out, "null"...)
}

// AppendArray writes a JSON array of so many items.
func AppendArray(out []byte, count int, item func(out []byte, i int) []byte) []byte {
	out = append(out, '[')
	for i := range count {
		if i > 0 {
			out = append(out, ',')
		}
		out = item(out, i)
	}
	return append(out, ']')
}

// AppendObject writes a JSON object of so many members.
func AppendObject(out []byte, count int, name func(i int) string, member func(out []byte, i int) []byte) []byte {
	start := len(out)
	out = AppendArray(out, count, func(out []byte, i int) []byte { return member(append(AppendQuoted(out, name(i)), ':'), i) })
	out[start], out[len(out)-1] = '{', '}'
	return out
}

// AppendDouble writes a double in JSON as Trino does.
func AppendDouble(out []byte, f float64) []byte {
	if math.IsInf(f, 0) {
		return AppendQuoted(out, Scientific(f))
	}
	return append(out, JavaText(f)...)
}

// JavaText writes a double as Java does: plainly from 0.001 up to ten million.
func JavaText(f float64) string {
	if size := math.Abs(f); f != 0 && (size < 1e-3 || size >= 1e7) {
		return Scientific(f)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// Scientific writes a double as Trino's cast to varchar does: 12.5 is 1.25E1.
func Scientific(f float64) string {
	if math.IsInf(f, 0) {
		return strings.TrimPrefix(fmt.Sprint(f), "+") + "inity"
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, 64), "E")
	if f != 0 && !strings.Contains(digits, ".") {
		digits += ".0"
	}
	return digits + "E" + strconv.Itoa(number(exponent))
}
