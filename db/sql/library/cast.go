package library

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"sluice/db/sql/types"
)

// converter casts a value that is not null.
type converter func(Value) Value

func (c converter) orNull(v Value) Value {
	if v == nil {
		return nil
	}
	return c(v)
}

// Cast returns the call that casts between two types, or nil if there is none.
// With try, a value that does not fit gives null.
func Cast(from, to types.Type, try bool) *Site {
	convert := converterOf(from, to)
	if convert == nil {
		return nil
	}
	f := &Function{
		Name: "cast", Signature: "cast", Eval: func(a Args) Value { return convert(a.Values[0]) },
		SQLite: spelled(sqliteCast(from, to)), Trino: func(*Site) string { return trinoCast(from, to, "$1") },
	}
	if try {
		f.Name, f.Signature = "try_cast", "try_cast"
		f.Eval = func(a Args) Value { return types.Try(func() Value { return convert(a.Values[0]) }) }
		f.Trino = func(*Site) string { return "try(" + trinoCast(from, to, "$1") + ")" }
	}
	f.Signature += fmt.Sprint(" to size ", to.Size)
	return &Site{Function: f, Types: []types.Type{from}, Result: to.Unsized()}
}

func unchanged(v Value) Value { return v }

func converterOf(from, to types.Type) converter {
	switch {
	case from.Kind == types.Unknown:
		return unchanged
	case from.Kind == types.JSON && to.Kind != types.JSON:
		return fromJSON(from, to)
	case from.Kind == types.Variant && to.Kind != types.Variant:
		return fromVariant(to)
	case to.Kind == types.JSON:
		return toJSON(from)
	case to.Kind == types.Variant && (from.Kind.IsNumber() || from.Kind == types.Varchar || from.Kind == types.Boolean || from.Kind == to.Kind):
		return unchanged
	case to.Kind == types.Varchar:
		return toText(from, to)
	case to.Kind.IsNumber(), to.Kind == types.Boolean:
		return toNumber(from, to)
	case to.Kind.IsTime():
		return toTime(from, to)
	case from.Kind == types.Varchar && to.Kind == types.Varbinary:
		return func(v Value) Value { return types.Bytes(v.(string)) }
	case from.Kind != to.Kind || len(from.Args) != len(to.Args):
		return nil
	}
	return partByPart(from, to)
}

func partByPart(from, to types.Type) converter {
	parts := make([]converter, len(from.Args))
	for i := range parts {
		parts[i] = converterOf(from.Args[i], to.Args[i])
		if parts[i] == nil {
			return nil
		}
	}
	return func(v Value) Value {
		switch v := v.(type) {
		case types.Entries:
			return newMap(each(v.Keys, parts[0].orNull), each(v.Values, parts[1].orNull))
		case []Value:
			items := make([]Value, len(v))
			for i, item := range v {
				items[i] = parts[min(i, len(parts)-1)].orNull(item)
			}
			return items
		}
		return v
	}
}

func each[T any](items []T, change func(T) Value) []Value {
	changed := make([]Value, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func cannotCast(v Value, to types.Type) {
	types.Fail("cannot cast %s to %s; TRY_CAST gives null for such values", types.Excerpt(v), to)
}

func toText(from, to types.Type) converter {
	if from.Kind.IsComposite() || from.Kind == types.Varbinary {
		return nil
	}
	return func(v Value) Value {
		text := textOf(from, v)
		if to.Size == 0 || utf8.RuneCountInString(text) <= to.Size {
			return text
		}
		if from.Kind != types.Varchar {
			types.Fail("%s does not fit in varchar(%d)", text, to.Size)
		}
		return substring(text, 1, int64(to.Size))
	}
}

func textOf(t types.Type, v Value) string {
	switch v := v.(type) {
	case string:
		return v
	case float64:
		if t.Kind == types.Double {
			return types.Scientific(v)
		}
		if t.Kind == types.Decimal && t.Digits != types.AnyDigits {
			return decimalText(v, t.Digits)
		}
		return types.JavaText(v)
	case int64:
		if t.Kind == types.Days || t.Kind == types.Months {
			return types.IntervalText(t.Kind, v)
		}
		return strconv.FormatInt(v, 10)
	case time.Time:
		switch t.Kind {
		case types.Date:
			return types.DateText(v)
		case types.Zoned:
			return string(clockText(t, v)) + " " + v.Location().String()
		}
		return string(clockText(t, v))
	}
	return fmt.Sprint(v)
}

// clockText gives a stored timestamp the three digits that Trino's usual one has, or more if it needs them.
func clockText(t types.Type, v time.Time) []byte {
	if t.Digits == types.AnyDigits && v.Nanosecond()%1e7 == 0 {
		t.Digits = 3
	}
	return types.AppendClock(nil, v, t.Digits)
}

var (
	decimalPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	booleanWords   = map[string]Value{"true": true, "t": true, "1": true, "false": false, "f": false, "0": false}
)

// toNumber also casts to boolean.
func toNumber(from, to types.Type) converter {
	if !from.Kind.IsNumber() && from.Kind != types.Varchar && from.Kind != types.Boolean {
		return nil
	}
	return func(v Value) Value {
		number := v
		switch v := v.(type) {
		case bool:
			number = types.Bit(v)
		case string:
			number = readNumber(v, to.Kind)
		}
		if number != nil {
			number = fitNumber(number, to)
		}
		if number == nil {
			cannotCast(v, to)
		}
		return number
	}
}

// readNumber returns an int64 or a float64, or nil if the text is none of the kind.
func readNumber(text string, kind types.Kind) Value {
	switch {
	case kind == types.Boolean:
		if is, known := booleanWords[strings.ToLower(text)]; known {
			return types.Bit(is.(bool))
		}
		return nil
	case kind == types.Double:
		// Java allows spaces around a double, and a letter for its type.
		text = strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
		if bare := strings.TrimLeft(text, "+-"); bare == "Infinity" || bare == "NaN" {
			f, _ := strconv.ParseFloat(text, 64)
			return notNaN(f)
		}
		if last := len(text) - 1; last > 0 && strings.ContainsRune("dDfF", rune(text[last])) {
			text = text[:last]
		}
	case kind != types.Decimal:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	}
	if kind.IsWhole() || !decimalPattern.MatchString(text) {
		return nil
	}
	f, _ := strconv.ParseFloat(text, 64) // past the range it is infinite, as in Java
	return f
}

// fitNumber returns nil for a number that is out of the type's range.
func fitNumber(number Value, to types.Type) Value {
	f := types.Float(number)
	switch to.Kind {
	case types.Boolean:
		return f != 0
	case types.Number:
		return number
	case types.Double:
		return f
	case types.Decimal:
		if to.Size == 0 {
			return f
		}
		if n, whole := number.(int64); whole && (n > 1<<53 || n < -1<<53) {
			types.Refuse("%d has more digits than a decimal keeps here, which is a double's 15", n)
		}
		f = roundDecimal(f, to.Digits)
		if math.Abs(f) >= math.Pow10(to.Size-to.Digits) {
			return nil
		}
		return f
	}
	n, whole := number.(int64)
	if !whole && (f >= 1<<63 || f < -1<<63) {
		return nil
	}
	if !whole {
		n = int64(math.Round(f))
	}
	if unused := 64 - bitsOf(to); n<<unused>>unused != n {
		return nil
	}
	return n
}

func bitsOf(t types.Type) int {
	switch {
	case t.Kind == types.Bigint:
		return 64
	case t.Size == 0:
		return 32
	}
	return t.Size
}

func toTime(from, to types.Type) converter {
	if !from.Kind.IsTime() && from.Kind != types.Varchar {
		return nil
	}
	return func(v Value) Value {
		t, isTime := v.(time.Time)
		if !isTime {
			written, valid := types.ReadTime(v.(string))
			if !valid || to.Kind == types.Date && (written.HasClock || written.Zone != "") {
				cannotCast(v, to)
			}
			if _, clock, _ := strings.Cut(strings.TrimSpace(v.(string)), "-"); strings.Contains(clock[:min(len(clock), len("01-01T"))], "T") {
				types.Fail("cannot cast '%.60s' to %s; for ISO 8601 text, use from_iso8601_timestamp", v, to)
			}
			t = written.In(time.UTC)
		}
		return fitTime(t, to)
	}
}

func fitTime(t time.Time, to types.Type) time.Time {
	switch to.Kind {
	case types.Date:
		return types.Reading(t).Truncate(24 * time.Hour)
	case types.Timestamp:
		t = types.Reading(t)
	}
	return types.InRange(types.Round(t, to.Digits))
}

// fromVariant casts each value by the type that it turns out to have.
func fromVariant(to types.Type) converter {
	if to.Kind == types.JSON || to.Kind.IsComposite() {
		fromDocument := converterOf(types.Of(types.JSON), to)
		if fromDocument == nil {
			return nil
		}
		return func(v Value) Value { return fromDocument(variantDocument(v)) }
	}
	fromText, fromNumber := converterOf(types.Of(types.Varchar), to), converterOf(types.Of(types.Number), to)
	if fromText == nil {
		return nil
	}
	return func(v Value) Value {
		switch value := v.(type) {
		case string:
			if written, valid := types.ReadTime(value); to.Kind.IsTime() && valid {
				return fitTime(written.In(time.UTC), to)
			}
			return fromText(value)
		case types.Document:
			return fromText(string(value))
		}
		if fromNumber == nil {
			cannotCast(v, to)
		}
		return fromNumber(v)
	}
}
