package library

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"sluice/db/sql/types"
)

// TrinoVersion is the release of Trino whose SQL and protocol are served. Drivers choose their features by it.
const TrinoVersion = "434"

// simple is a spelling for SQLite, which cannot compare arrays, maps or rows as Trino does.
func simple(template string) Spelling {
	return func(s *Site) string {
		if s.Types[0].Kind.IsComposite() {
			return ""
		}
		return template
	}
}

func mustOrder(s *Site) {
	if t := s.Types[len(s.Types)-1]; !t.Orderable() {
		types.Fail("values of type %s have no order; cast them, or take a part with json_extract_scalar", t)
	}
}

func ordering(operator string, holds func(order int) bool) *Function {
	template := "($1 " + operator + " $2)"
	return &Function{
		Signature: operator + "(T, T) boolean", SQLite: simple(template), Refine: mustOrder,
		Trino: func(s *Site) string {
			return "(" + TrinoOrderKey(s.Types[0], "$1") + " " + operator + " " + TrinoOrderKey(s.Types[1], "$2") + ")"
		},
		Eval: func(a Args) Value { return holds(types.Compare(a.Values[0], a.Values[1])) },
	}
}

// rest spells the arguments after the first.
func rest(s *Site) string {
	marks := make([]string, len(s.Types)-1)
	for i := range marks {
		marks[i] = fmt.Sprint("$", i+2)
	}
	return strings.Join(marks, ", ")
}

func not(v Value) Value {
	if v == nil {
		return nil
	}
	return !v.(bool)
}

// among is SQL's IN.
func among(v Value, items []Value) (answer Value) {
	answer = false
	for _, item := range items {
		switch types.Equal(v, item) {
		case true:
			return true
		case nil:
			answer = nil
		}
	}
	return answer
}

func between(a Args) Value {
	atMost := func(low, high Value) Value {
		if low == nil || high == nil {
			return nil
		}
		return types.Compare(low, high) <= 0
	}
	above, below := atMost(a.Values[1], a.Values[0]), atMost(a.Values[0], a.Values[2])
	if above == true || below == false {
		return below
	}
	return above
}

func comparisons() []*Function {
	return []*Function{
		{Signature: "=(T, T) boolean", SQLite: simple("($1 = $2)"), Trino: spelled("($1 = $2)"),
			Eval: func(a Args) Value { return types.Equal(a.Values[0], a.Values[1]) }},
		{Signature: "<>(T, T) boolean", SQLite: simple("($1 <> $2)"), Trino: spelled("($1 <> $2)"),
			Eval: func(a Args) Value { return not(types.Equal(a.Values[0], a.Values[1])) }},
		ordering("<", func(order int) bool { return order < 0 }),
		ordering("<=", func(order int) bool { return order <= 0 }),
		ordering(">", func(order int) bool { return order > 0 }),
		ordering(">=", func(order int) bool { return order >= 0 }),
		{Signature: "between(T, T, T) boolean", SeesNulls: true, Refine: mustOrder, Eval: between,
			SQLite: simple("($1 BETWEEN $2 AND $3)"), Trino: spelled("($1 BETWEEN $2 AND $3)")},
		{Signature: "in(T, T...) boolean", SeesNulls: true, Eval: func(a Args) Value { return among(a.Values[0], a.Values[1:]) },
			SQLite: func(s *Site) string { return simple("($1 IN (" + rest(s) + "))")(s) },
			Trino:  func(s *Site) string { return "($1 IN (" + rest(s) + "))" }},
		{Signature: "is null(T) boolean", SeesNulls: true, SQLite: spelled("($1 IS NULL)"), Trino: spelled("($1 IS NULL)"),
			Eval: func(a Args) Value { return a.Values[0] == nil }},
		{Signature: "is distinct from(T, T) boolean", SeesNulls: true, SQLite: simple("($1 IS NOT $2)"), Trino: spelled("($1 IS DISTINCT FROM $2)"),
			Eval: func(a Args) Value { return types.Compare(a.Values[0], a.Values[1]) != 0 }},
		{Signature: "not(boolean) boolean", SQLite: spelled("(NOT $1)"), Trino: spelled("(NOT $1)"),
			Eval: func(a Args) Value { return not(a.Values[0]) }},
	}
}

func conditions() []*Function {
	extreme := func(name, native string, pick func([]Value, func(a, b Value) int) Value) *Function {
		return &Function{
			Signature: name + "(T, T...) T", Help: "The " + name + " of the values, or null if one is null.", Refine: mustOrder,
			SQLite: simple(native + "($*)"), Eval: func(a Args) Value { return pick(a.Values, types.Compare) },
		}
	}
	return []*Function{
		// The checker builds these three itself, since they do not evaluate every argument.
		{Signature: "coalesce(T, T...) T", Help: "The first value that is not null."},
		{Signature: "try(T) T", Help: "Null in place of a failed cast, a division by zero or a bad argument."},
		{Signature: "version() varchar", As: "'" + TrinoVersion + "'", Help: "The release of Trino whose SQL this is."},
		{Signature: "typeof(T) varchar", Help: "The name of the expression's type."},
		{Signature: "if(condition boolean, yes T, no T?) T", Aliases: "iif", As: "CASE WHEN $1 THEN $2 ELSE $3 END",
			Help: "The second argument if the condition is true, and otherwise the third."},
		{Signature: "nullif(T, any) T", As: "CASE WHEN $1 = $2 THEN NULL ELSE $1 END", Help: "The first value, or null if it equals the second."},
		extreme("greatest", "max", slices.MaxFunc),
		extreme("least", "min", slices.MinFunc),
	}
}

// step is one operator of arithmetic.
type step struct {
	operator string
	// whole reports whether the result fits.
	whole  func(a, b int64) (int64, bool)
	double func(a, b float64) float64
	// digits gives those of a decimal result. It is nil where a decimal becomes a double.
	digits func(a, b int) int
}

func arithmetic() (all []*Function) {
	most := func(a, b int) int { return max(a, b) }
	for _, s := range []step{
		{"+", addWhole, func(a, b float64) float64 { return a + b }, most},
		{"-", func(a, b int64) (int64, bool) { return a - b, a-b < a == (b > 0) }, func(a, b float64) float64 { return a - b }, most},
		{"*", multiplyWhole, func(a, b float64) float64 { return a * b }, func(a, b int) int { return a + b }},
		{"/", func(a, b int64) (int64, bool) { return a / b, a != math.MinInt64 || b != -1 }, func(a, b float64) float64 { return a / b }, nil},
		{"%", func(a, b int64) (int64, bool) { return a % b, true }, math.Mod, most},
	} {
		all = append(all, s.overloads()...)
	}
	return append(all,
		&Function{Signature: "+(N) N", As: "$1"},
		&Function{Signature: "-(N) N", As: "$1 * -1"},
	)
}

func addWhole(a, b int64) (int64, bool) { return a + b, a+b > a == (b > 0) }

func multiplyWhole(a, b int64) (int64, bool) {
	return a * b, a == 0 || a*b/a == b && (a != -1 || b != math.MinInt64)
}

func (s step) overloads() []*Function {
	template := spelled("($1 " + s.operator + " $2)")
	overload := func(kind string) *Function {
		return &Function{Signature: fmt.Sprintf("%s(%[2]s, %[2]s) %[2]s", s.operator, kind), Eval: s.eval, Trino: template}
	}
	bigint, double, decimal := overload("bigint"), overload("double"), overload("decimal")
	bigint.SQLite, bigint.Guarded = template, true
	if s.operator != "%" {
		double.SQLite, double.Guarded = template, s.operator == "/"
		decimal.SQLite, decimal.Guarded = s.sqliteDecimal, true
	}
	decimal.Refine = func(site *Site) {
		if a, b := site.Types[0].Digits, site.Types[1].Digits; s.digits != nil && min(a, b) != types.AnyDigits {
			site.Result.Digits = s.digits(a, b)
		}
	}
	decimal.Trino = func(site *Site) string {
		switch {
		case s.operator == "/":
			return "($1 / IF($2 = 0, CAST(fail('Division by zero') AS double), $2))"
		case site.Result.Digits == types.AnyDigits:
			return template(site)
		}
		return fmt.Sprintf("round(%s, %d)", template(site), site.Result.Digits)
	}
	return []*Function{overload("integer"), bigint, overload("number"), decimal, double}
}

// sqliteDecimal rounds as rescale does.
func (s step) sqliteDecimal(site *Site) string {
	plain := "($1 " + s.operator + " $2)"
	if site.Result.Digits == types.AnyDigits {
		return plain
	}
	return fmt.Sprintf("(round(%s * 1e%d) / 1e%[2]d)", plain, site.Result.Digits)
}

func (s step) eval(a Args) Value {
	kind := a.Result.Kind
	if (s.operator == "/" || s.operator == "%") && a.Float(1) == 0 && kind != types.Double {
		types.Fail("division by zero; for null in its place, divide by nullif(x, 0)")
	}
	x, xWhole := a.Values[0].(int64)
	y, yWhole := a.Values[1].(int64)
	if xWhole && yWhole && (kind != types.Number || s.operator != "/") {
		result, fits := s.whole(x, y)
		if !fits || kind == types.Integer && result != int64(int32(result)) {
			types.Fail("%s overflow in %d %s %d; cast a value to a wider type: bigint or double", kind, x, s.operator, y)
		}
		return result
	}
	result := notNaN(s.double(a.Float(0), a.Float(1)))
	if kind == types.Decimal {
		return rescale(result, a.Result.Digits)
	}
	return result
}

// rescale removes the error of binary fractions from a decimal that has so many digits.
func rescale(f float64, digits int) float64 {
	if digits == types.AnyDigits {
		return f
	}
	return roundDouble(f, int64(digits)) + 0
}

// notNaN refuses what SQLite cannot hold: it would turn NaN into null.
func notNaN(f float64) float64 {
	if math.IsNaN(f) {
		types.Refuse("the result is not a number, as after 0 / 0 or the root of a negative number; for null in its place, use nullif or CASE")
	}
	return f
}
