package types

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// This file has the forms that values take inside a SQLite statement. Each sorts
// and compares there as the value does in Trino, except that arrays, maps and
// rows do not sort. Stored columns already have these forms, unless they are Zoned.

// zoneMark comes before the instant of a Zoned value, which is in UTC, and before its zone.
const zoneMark = "\x01"

// CompareInstants is the collation under which Zoned values compare without their zones.
// SQLite passes a collation on to what is made from a value, so other text must compare as usual.
func CompareInstants(a, b string) int {
	if strings.HasPrefix(a, zoneMark) && strings.HasPrefix(b, zoneMark) {
		a, _, _ = strings.Cut(a[1:], zoneMark)
		b, _, _ = strings.Cut(b[1:], zoneMark)
	}
	return strings.Compare(a, b)
}

// Instant returns the part of a Zoned value by which it compares.
func Instant(zoned []byte) []byte {
	return zoned[:max(bytes.LastIndexByte(zoned, zoneMark[0]), 0)]
}

// ToSQLite returns a value as nil, an int64, a float64, a string or a []byte.
func ToSQLite(t Type, v Value) any {
	switch value := v.(type) {
	case bool:
		if t.Kind == Variant {
			return strconv.AppendBool(nil, value)
		}
		return Bit(value)
	case Document:
		if t.Kind == Variant {
			return []byte(value)
		}
		return string(value)
	case Bytes:
		return []byte(value)
	case time.Time:
		switch t.Kind {
		case Date:
			return DateText(value)
		case Zoned:
			text := AppendClock(append(make([]byte, 0, 64), zoneMark...), value.UTC(), AnyDigits)
			return string(append(append(text, zoneMark...), value.Location().String()...))
		}
		return StoredText(value)
	case []Value, Entries:
		return string(appendPacked(nil, t, v))
	}
	return v
}

// appendPacked writes an array or a row as a JSON array, and a map as one of its keys and its values.
func appendPacked(packed []byte, t Type, v Value) []byte {
	if entries, isMap := v.(Entries); isMap {
		return appendPacked(packed, mapAsRow(t), []Value{entries.Keys, entries.Values})
	}
	if items, isList := v.([]Value); isList {
		return AppendArray(packed, len(items), func(out []byte, i int) []byte { return appendPacked(out, t.Item(i), items[i]) })
	}
	switch plain := ToSQLite(t, v).(type) {
	case int64:
		return strconv.AppendInt(packed, plain, 10)
	case float64:
		if math.IsInf(plain, 0) {
			return append(strconv.AppendInt(packed, int64(math.Copysign(9, plain)), 10), "e999"...)
		}
		return strconv.AppendFloat(packed, plain+0, 'e', -1, 64)
	case string:
		return AppendQuoted(packed, plain)
	case []byte:
		return append(hex.AppendEncode(append(packed, `{"":"`...), plain), `"}`...)
	}
	return append(packed, "null"...)
}

func mapAsRow(t Type) Type { return Of(Row, Of(Array, t.Args[0]), Of(Array, t.Args[1])) }

// Item returns the type of one item of an array or a row.
func (t Type) Item(i int) Type {
	if t.Kind == Array {
		return t.Args[0]
	}
	return t.Args[i]
}

// FromSQLite is the inverse of ToSQLite. It also reads a stored timestamp that has an offset.
func FromSQLite(t Type, plain any) Value {
	switch value := plain.(type) {
	case nil:
		return nil
	case int64:
		switch t.Kind {
		case Integer, Bigint, Number, Variant, Days, Months:
			return plain
		case Boolean:
			return value != 0
		case Decimal, Double:
			return float64(value)
		}
	case float64:
		switch t.Kind {
		case Number, Decimal, Double, Variant:
			return plain
		}
	case string:
		switch {
		case t.Kind == Varchar, t.Kind == Variant:
			return plain
		case t.Kind == JSON:
			return Document(value)
		case t.Kind.IsTime():
			return timeFromSQLite(t, value)
		case t.Kind.IsComposite():
			return unpack(t, gjson.Parse(value))
		}
	case []byte:
		switch {
		case t.Kind == Varbinary:
			return Bytes(value)
		case t.Kind == Variant && json.Valid(value):
			return VariantOf(gjson.ParseBytes(value))
		case t.Kind == Variant:
			return hex.EncodeToString(value)
		}
	}
	Refuse("a column of type %s holds %s, which another program must have put there", t, Excerpt(plain))
	return nil
}

func timeFromSQLite(t Type, text string) time.Time {
	zone := t.Zone
	if marked, isZoned := strings.CutPrefix(text, zoneMark); isZoned {
		text, zone, _ = strings.Cut(marked, zoneMark)
	}
	if plain, isPlain := readStored(text); isPlain && t.Kind != Zoned {
		return plain
	}
	clock, offset := text, 0
	if cut := len(text) - len("+00:00"); cut >= len(time.DateTime) && text[cut+3] == ':' {
		clock, offset = text[:cut], number(text[cut+1:cut+3])*60+number(text[cut+4:])
		if text[cut] == '-' {
			offset = -offset
		}
	}
	written, valid := ReadTime(clock)
	if !valid {
		Refuse("a column of type %s holds %.40q, which another program must have put there", t, text)
	}
	moment := written.Reading.Add(-time.Duration(offset) * time.Minute)
	if t.Kind != Zoned {
		return moment
	}
	return moment.In(Zone(zone))
}

func unpack(t Type, packed gjson.Result) Value {
	switch {
	case packed.Type == gjson.Null:
		return nil
	case t.Kind == Map:
		row := unpack(mapAsRow(t), packed).([]Value)
		return Entries{row[0].([]Value), row[1].([]Value)}
	case packed.IsArray():
		items := []Value{}
		for _, item := range packed.ForEach {
			items = append(items, unpack(t.Item(len(items)), item))
		}
		return items
	case packed.IsObject():
		blob, _ := hex.DecodeString(packed.Get("*").Str) // appendPacked wrote it
		return FromSQLite(t, blob)
	}
	return FromSQLite(t, VariantOf(packed))
}

// PackedItem returns one field of a row, both in SQLite's forms.
func PackedItem(row Type, packed any, i int) any {
	text, _ := packed.(string)
	return ToSQLite(row.Args[i], unpack(row.Args[i], gjson.Get(text, strconv.Itoa(i))))
}
