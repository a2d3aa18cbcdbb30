package types

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// FromTrino reads a value as Trino's protocol gives it.
func FromTrino(t Type, piece gjson.Result) Value {
	if piece.Type == gjson.Null {
		return nil
	}
	text := piece.String()
	switch t.Kind {
	case Boolean:
		return piece.Bool()
	case Integer, Bigint:
		return piece.Int()
	case Number, Decimal, Double:
		f, _ := strconv.ParseFloat(text, 64) // Trino wrote it
		if math.IsNaN(f) {
			Refuse("the result is not a number, as after 0 / 0 or the root of a negative number; for null in its place, use nullif or CASE")
		}
		return f
	case Varbinary:
		data, _ := base64.StdEncoding.DecodeString(text)
		return Bytes(data)
	case Date, Timestamp, Zoned:
		written, valid := ReadTime(text)
		if !valid {
			Refuse("the time %s is not in the years 1 to 9999", text)
		}
		return written.In(Zone("UTC"))
	case Days, Months:
		return intervalFromTrino(t.Kind, text)
	case JSON:
		return Document(text)
	case Variant:
		return VariantOf(gjson.Parse(text))
	case Array, Row:
		items := []Value{}
		for _, item := range piece.ForEach {
			items = append(items, FromTrino(t.Item(len(items)), item))
		}
		return items
	case Map:
		var entries Entries
		for key, member := range piece.ForEach {
			entries.Keys, entries.Values = append(entries.Keys, FromTrino(t.Args[0], key)), append(entries.Values, FromTrino(t.Args[1], member))
		}
		return entries
	}
	return text
}

// intervalFromTrino is the inverse of IntervalText.
func intervalFromTrino(kind Kind, text string) (amount int64) {
	sizes := map[Kind][]int64{Days: {0, 24, 60, 60, 1000}, Months: {0, 12}}[kind]
	for i, part := range strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' }) {
		amount = amount*sizes[i] + int64(number(part))
	}
	if strings.HasPrefix(text, "-") {
		return -amount
	}
	return amount
}
