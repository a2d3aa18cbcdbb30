package types

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Value is a value of any type. Null is nil, and the rest are:
//
//	Boolean                 bool
//	Integer, Bigint         int64
//	Decimal, Double         float64
//	Varchar                 string
//	Varbinary               Bytes
//	Date, Timestamp, Zoned  time.Time, in UTC unless Zoned
//	Days, Months            int64, of milliseconds or of months
//	JSON                    Document
//	Array, Row              []Value
//	Map                     Entries
//	Number, Variant         whichever of these JSON can hold
type Value = any

type (
	Bytes string
	// Document is valid JSON.
	Document string
	// Entries are a map's keys and values, in the order in which they were added.
	Entries struct{ Keys, Values []Value }
)

// Failure is why a value could not be worked out. Fail panics with one, and
// whoever evaluates an expression recovers it.
type Failure struct {
	Message string
	// Final is set where Trino would have answered, so that TRY must not give null.
	Final bool
}

// Fail stops the evaluation of an expression for a mistake in its values.
func Fail(format string, args ...any) { panic(&Failure{Message: fmt.Sprintf(format, args...)}) }

// Refuse stops it for something that is not supported, or past a limit.
func Refuse(format string, args ...any) {
	panic(&Failure{Message: fmt.Sprintf(format, args...), Final: true})
}

// Excerpt is a value, or its start, for a message.
func Excerpt(v Value) string {
	if text, isText := v.(string); isText {
		return fmt.Sprintf("'%.60s'", text)
	}
	return fmt.Sprintf("%.60s", fmt.Sprint(v))
}

// Attempt returns the Failure that stopped work, or nil.
func Attempt(work func()) (failure *Failure) {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case *Failure:
			failure = caught
		default:
			panic(caught)
		}
	}()
	work()
	return nil
}

// Try returns null for a value that has a mistake, as SQL's TRY does.
func Try(work func() Value) (value Value) {
	if failure := Attempt(func() { value = work() }); failure != nil && failure.Final {
		panic(failure)
	}
	return value
}

// Compare orders two values of one type. Nulls come last.
func Compare(a, b Value) int {
	if order := cmp.Compare(rank(a), rank(b)); order != 0 {
		return order
	}
	switch a := a.(type) {
	case bool:
		return cmp.Compare(Bit(a), Bit(b.(bool)))
	case int64:
		if b, whole := b.(int64); whole {
			return cmp.Compare(a, b)
		}
		return cmp.Compare(float64(a), b.(float64))
	case float64:
		return cmp.Compare(a, Float(b))
	case string:
		return strings.Compare(a, b.(string))
	case time.Time:
		return a.Compare(b.(time.Time))
	case []Value:
		return slices.CompareFunc(a, b.([]Value), Compare)
	case Bytes:
		return cmp.Compare(a, b.(Bytes))
	}
	return strings.Compare(Key(a), Key(b))
}

// rank orders the kinds of a Variant as SQLite does: numbers, text, then the rest.
func rank(v Value) int {
	switch v.(type) {
	case int64, float64:
		return 0
	case string:
		return 1
	case bool:
		return 2
	case nil:
		return 4
	}
	return 3
}

// Equal is SQL's =, which is null if the answer depends on a null, also inside an array or a row.
func Equal(a, b Value) Value {
	if a == nil || b == nil {
		return nil
	}
	if entries, isMap := a.(Entries); isMap {
		a, b = entries.sorted(), b.(Entries).sorted()
	}
	left, isList := a.([]Value)
	if !isList {
		return Compare(a, b) == 0
	}
	right := b.([]Value)
	if len(left) != len(right) {
		return false
	}
	var answer Value = true
	for i := range left {
		switch Equal(left[i], right[i]) {
		case false:
			return false
		case nil:
			answer = nil
		}
	}
	return answer
}

func (e Entries) sorted() []Value {
	pairs := make([]Value, len(e.Keys))
	for i := range pairs {
		pairs[i] = []Value{e.Keys[i], e.Values[i]}
	}
	slices.SortFunc(pairs, Compare)
	return pairs
}

// Key returns text that is the same for values that are not distinct.
func Key(v Value) string { return string(appendKey(nil, v)) }

func appendKey(key []byte, v Value) []byte {
	switch v := v.(type) {
	case int64:
		return strconv.AppendInt(key, v, 10)
	case float64:
		if v == math.Trunc(v) && math.Abs(v) < 1<<63 {
			return strconv.AppendInt(key, int64(v), 10)
		}
		return strconv.AppendFloat(key, v, 'g', -1, 64)
	case string:
		return append(append(strconv.AppendInt(append(key, '"'), int64(len(v)), 10), ':'), v...)
	case Bytes:
		return appendKey(key, string(v))
	case Document:
		return appendKey(append(key, '{'), string(v))
	case time.Time:
		return v.UTC().AppendFormat(key, time.RFC3339Nano)
	case Entries:
		return appendKey(key, v.sorted())
	case []Value:
		key = append(key, '[')
		for _, item := range v {
			key = append(appendKey(key, item), ',')
		}
		return append(key, ']')
	}
	return fmt.Append(key, v)
}

// Size estimates the bytes that a value takes, and stops early once it is past most.
func Size(v Value, most int) int {
	const header = 16
	size := header
	switch v := v.(type) {
	case string:
		size += len(v)
	case Bytes:
		size += len(v)
	case Document:
		size += len(v)
	case Entries:
		size += Size(v.Keys, most) + Size(v.Values, most)
	case []Value:
		for _, item := range v {
			if size > most {
				break
			}
			size += Size(item, most-size)
		}
	}
	return size
}

// Bit is a boolean as SQLite holds it.
func Bit(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Float returns any number as a double.
func Float(v Value) float64 {
	if n, whole := v.(int64); whole {
		return float64(n)
	}
	return v.(float64)
}
