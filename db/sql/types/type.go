// Package types has SQL's types and values, and the forms that values take in SQLite and in results.
package types

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice/db/record"
	"sluice/db/sql/syntax"
)

// Kind is a type without its details.
type Kind uint8

// The numbers are in the order in which they widen, and so are the times.
const (
	// Unknown is the type of NULL, and of a column that has held only nulls.
	Unknown Kind = iota
	Boolean
	Integer
	Bigint
	// Number is a bigint or a double, row by row. It is what a Variant becomes in arithmetic.
	Number
	// Decimal is a double that is rounded to its digits after each step.
	Decimal
	Double
	Varchar
	Varbinary
	Date
	Timestamp
	// Zoned is timestamp with time zone.
	Zoned
	// Days is interval day to second, and Months interval year to month.
	Days
	Months
	JSON
	// Variant is a value taken out of JSON, whose type shows only when it is read.
	Variant
	Array
	Map
	Row
)

var kindNames = []string{
	"unknown", "boolean", "integer", "bigint", "number", "decimal", "double", "varchar", "varbinary", "date", "timestamp",
	"timestamp with time zone", "interval day to second", "interval year to month", "json", "json value", "array", "map", "row",
}

// AnyDigits is the Digits of a value that keeps as many as it has.
const AnyDigits = -1

// Type is the type of an expression.
type Type struct {
	Kind Kind
	// Digits counts those after the point, in a decimal or in a timestamp's seconds.
	Digits int
	// Size is set only in the target of a cast: the characters of varchar(n), the
	// digits of decimal(n, s), or the bits of smallint and tinyint.
	Size int
	// Epoch marks a table's column time, which is in Unix seconds.
	Epoch bool
	// Loaded marks JSON from a column. Treasure Data has that as text, so any of it can be cast to varchar.
	Loaded bool
	// Zone is the zone of the table that a time came from. Text that it is compared with is read in it.
	Zone string
	// Args are an array's element, a map's key and value, or a row's fields.
	Args []Type
	// Field is the type's name within a row.
	Field string
}

// Of returns the usual type of a kind.
func Of(kind Kind, args ...Type) Type {
	t := Type{Kind: kind, Args: args}
	switch kind {
	case Timestamp, Zoned:
		t.Digits = 3
	case Decimal:
		t.Digits = AnyDigits
	}
	return t
}

func (k Kind) String() string    { return kindNames[k] }
func (k Kind) IsNumber() bool    { return Integer <= k && k <= Double }
func (k Kind) IsWhole() bool     { return k == Integer || k == Bigint }
func (k Kind) IsTime() bool      { return Date <= k && k <= Zoned }
func (k Kind) IsComposite() bool { return k >= Array }

func (t Type) String() string {
	if len(t.Args) == 0 {
		return t.Kind.String()
	}
	args := make([]string, len(t.Args))
	for i, arg := range t.Args {
		args[i] = strings.TrimSpace(arg.Field + " " + arg.String())
	}
	return fmt.Sprintf("%s(%s)", t.Kind, strings.Join(args, ", "))
}

// Same reports whether values of the two types behave alike.
func (t Type) Same(other Type) bool {
	return t.Kind == other.Kind && t.Digits == other.Digits && t.Size == other.Size && slices.EqualFunc(t.Args, other.Args, Type.Same)
}

// Holds reports whether the type is of a kind, or has one inside it.
func (t Type) Holds(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Args, func(arg Type) bool { return arg.Holds(kind) })
}

// Parts counts the type and those inside it, and stops early once it is past most.
func (t Type) Parts(most int) int {
	count := 1
	for _, arg := range t.Args {
		if count <= most {
			count += arg.Parts(most - count)
		}
	}
	return count
}

// Orderable reports whether values of the type can be sorted.
func (t Type) Orderable() bool { return !t.Holds(JSON) && !t.Holds(Map) }

var storedKinds = map[record.Type]Kind{
	record.Long: Bigint, record.Double: Double, record.Boolean: Boolean, record.String: Varchar,
	record.Timestamp: Timestamp, record.Date: Date, record.JSON: JSON,
}

// OfColumn returns the type of a column of a table that keeps its times in a zone.
func OfColumn(column record.Column, zone string) Type {
	t := Type{Kind: storedKinds[column.Type], Loaded: column.Type == record.JSON}
	if strings.EqualFold(zone, "UTC") {
		zone = ""
	}
	switch {
	case t.Kind == Timestamp && zone != "":
		return Type{Kind: Zoned, Digits: AnyDigits, Zone: zone}
	case t.Kind == Timestamp:
		t.Digits = AnyDigits
	case column.Name == record.TimeColumn:
		t.Epoch, t.Zone = true, zone
	}
	return t
}

// Stored returns the type that a result or a table gives such values. It is
// Untyped for nulls, and for the kinds whose values decide.
func (t Type) Stored() record.Type {
	switch t.Kind {
	case Unknown, Number, Variant:
		return record.Untyped
	case Boolean:
		return record.Boolean
	case Integer, Bigint:
		return record.Long
	case Decimal, Double:
		return record.Double
	case Date:
		return record.Date
	case Timestamp, Zoned:
		return record.Timestamp
	case JSON, Array, Map, Row:
		return record.JSON
	}
	return record.String
}

// named has the types that SQL can name, with the spellings of Hive and SQLite that have one reading.
var named = map[string]Type{
	"boolean": Of(Boolean), "tinyint": {Kind: Integer, Size: 8}, "smallint": {Kind: Integer, Size: 16},
	"integer": Of(Integer), "int": Of(Integer), "bigint": Of(Bigint),
	"decimal": {Kind: Decimal, Size: 38}, "double": Of(Double), "real": Of(Double), "float": Of(Double),
	"varchar": Of(Varchar), "string": Of(Varchar), "text": Of(Varchar), "varbinary": Of(Varbinary),
	"date": Of(Date), "timestamp": Of(Timestamp), "timestamp with time zone": Of(Zoned),
	"interval day to second": Of(Days), "interval year to month": Of(Months),
	"json": Of(JSON), "array": Of(Array), "map": Of(Map), "row": Of(Row),
}

// Named returns the type that SQL names.
func Named(name syntax.TypeName) (Type, error) {
	t, known := named[name.Name]
	if !known {
		return t, fmt.Errorf("the type %s is not supported; use varchar, bigint, double, decimal, boolean, date, timestamp, json, array, map or row", name.Name)
	}
	t.Field = name.Field
	for _, arg := range name.Args {
		inner, err := Named(arg)
		if err != nil {
			return t, err
		}
		t.Args = append(t.Args, inner)
	}
	wanted := map[Kind]int{Array: 1, Map: 2, Row: max(len(t.Args), 1)}[t.Kind]
	if len(t.Args) != wanted || !t.resize(name.Sizes) {
		return t, fmt.Errorf("the type %s is not written like this; examples are varchar(10), decimal(12, 2), timestamp(6), array(bigint) and map(varchar, json)", name.Name)
	}
	return t, nil
}

func (t *Type) resize(sizes []int) bool {
	switch {
	case len(sizes) == 0:
		return true
	case t.Kind == Decimal && len(sizes) <= 2:
		t.Size, t.Digits = sizes[0], append(sizes, 0)[1]
		return 0 < t.Size && t.Size <= 38 && t.Digits <= t.Size
	case t.Kind == Varchar:
		t.Size = sizes[0]
		return len(sizes) == 1 && t.Size > 0
	case t.Kind == Timestamp, t.Kind == Zoned:
		t.Digits = min(sizes[0], 9)
		return len(sizes) == 1 && sizes[0] <= 12
	}
	return false
}

// Unsized returns the type of the values that a cast to t gives.
func (t Type) Unsized() Type {
	t.Size, t.Args = 0, slices.Clone(t.Args)
	for i, arg := range t.Args {
		t.Args[i] = arg.Unsized()
	}
	return t
}

// Common returns the narrowest type that values of both types take without a cast.
func Common(a, b Type) (Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	common := Type{Kind: b.Kind, Digits: max(a.Digits, b.Digits), Zone: cmp.Or(b.Zone, a.Zone), Epoch: a.Epoch || b.Epoch, Loaded: a.Loaded || b.Loaded}
	if a.Digits == AnyDigits || b.Digits == AnyDigits {
		common.Digits = AnyDigits
	}
	switch {
	case a.Kind == Unknown:
		return b, true
	case a.Kind == b.Kind:
		return common.withCommonArgs(a.Args, b.Args)
	case b.Kind == Variant && a.Kind.IsWhole():
		return Of(Number), true
	case b.Kind == Double && a.Kind.IsNumber(), a.Kind == Decimal && b.Kind == Variant, a.Kind == Number && b.Kind == Decimal:
		return Of(Double), true
	case b.Kind == Variant:
		return a, a.Kind != Days && a.Kind != Months
	case a.Kind == Varchar && b.Kind == JSON:
		return a, true
	case (a.Kind == JSON || a.Kind == Variant) && (b.Kind == Array || b.Kind == Map):
		return Common(Opened(b.Kind), b)
	}
	return common, a.Kind.IsNumber() && b.Kind.IsNumber() || a.Kind.IsTime() && b.Kind.IsTime()
}

func (t Type) withCommonArgs(a, b []Type) (Type, bool) {
	if len(a) != len(b) {
		return t, false
	}
	for i := range a {
		arg, found := Common(a[i], b[i])
		if !found {
			return t, false
		}
		arg.Field = cmp.Or(a[i].Field, b[i].Field)
		t.Args = append(t.Args, arg)
	}
	return t, true
}

// Opened is the type of JSON that is used as an Array or a Map.
func Opened(kind Kind) Type {
	if kind == Array {
		return Of(Array, Of(Variant))
	}
	return Of(Map, Of(Varchar), Of(Variant))
}

// Distance says how far a value must change to serve as another type, or
// reports that only a cast does that. The nearest overload of a function wins.
func Distance(from, to Type) (steps int, possible bool) {
	const lenient = 10
	switch {
	case from.Kind == to.Kind && len(from.Args) == len(to.Args):
		for i := range from.Args {
			inner, possible := Distance(from.Args[i], to.Args[i])
			if !possible {
				return 0, false
			}
			steps += inner
		}
		return steps, true
	case from.Kind == Unknown:
		return 1, true
	case from.Kind == Variant && to.Kind.IsWhole():
		return lenient + 5, true
	case from.Kind == Variant && to.Kind.IsNumber() && to.Kind != Number:
		return lenient + 1, to.Kind == Double
	case from.Kind == Variant && (to.Kind == Array || to.Kind == Map):
		return 3 * lenient, true
	case from.Kind == Variant:
		return lenient, to.Kind != Days && to.Kind != Months && to.Kind != Row && to.Kind != Varbinary
	case from.Kind == JSON && to.Kind == Varchar:
		return 2 * lenient, true
	case from.Kind == JSON:
		return lenient, to.Kind == Array || to.Kind == Map
	case from.Kind == Number:
		return 1, to.Kind == Double
	}
	widens := from.Kind.IsNumber() && to.Kind.IsNumber() || from.Kind.IsTime() && to.Kind.IsTime()
	return int(to.Kind) - int(from.Kind), widens && from.Kind < to.Kind
}
