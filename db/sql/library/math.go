package library

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"

	"sluice/db/sql/types"
)

func ofDouble(name, help string, f func(float64) float64) *Function {
	return &Function{Signature: name + "(double) double", Help: help, Eval: func(a Args) Value { return notNaN(f(a.Float(0))) }}
}

// toWhole is a function that leaves a whole number as it is.
func toWhole(name, aliases, help string, f func(float64) float64) *Function {
	return &Function{Signature: name + "(N) N", Aliases: aliases, Help: help, Refine: noDigits, Eval: func(a Args) Value {
		if x, fractional := a.Values[0].(float64); fractional {
			return f(x)
		}
		return a.Values[0]
	}}
}

func noDigits(s *Site) { s.Result.Digits = 0 }

func bitwise(name string, f func(a, b int64) int64) *Function {
	return &Function{
		Signature: "bitwise_" + name + "(bigint, bigint) bigint", Help: "The " + strings.ToUpper(name) + " of each pair of bits.",
		Eval: func(a Args) Value { return f(a.Int(0), a.Int(1)) },
	}
}

func mathFunctions() []*Function {
	return []*Function{
		{Signature: "abs(N) N", Help: "The number without its sign.", Eval: absolute},
		{Signature: "sign(N) N", Help: "-1, 0 or 1.", Refine: noDigits, Eval: func(a Args) Value {
			sign := types.Compare(a.Values[0], int64(0))
			if _, whole := a.Values[0].(int64); whole {
				return int64(sign)
			}
			return math.Copysign(float64(sign), a.Float(0))
		}},
		toWhole("ceiling", "ceil", "Rounds up.", math.Ceil),
		toWhole("floor", "", "Rounds down.", math.Floor),
		// Trino takes a whole number for a decimal here.
		{Signature: "truncate(integer) decimal", As: "CAST($1 AS decimal)"},
		{Signature: "truncate(bigint) decimal", As: "CAST($1 AS decimal)"},
		toWhole("truncate", "", "Drops the fraction.", math.Trunc),
		{Signature: "truncate(decimal, digits integer) decimal", Refine: func(s *Site) { s.Result = s.Types[0] },
			Trino: spelled("CAST(truncate(CAST($1 AS decimal(38, 12)), $2) AS double)"),
			Eval:  func(a Args) Value { return cutDecimal(a.Float(0), int(a.Int(1)), false) }},
		{Signature: "round(N, digits integer?) N", Help: "Rounds to so many digits after the point, and halves away from zero.", Eval: round,
			Refine: func(s *Site) {
				if len(s.Types) == 1 {
					noDigits(s)
				}
			},
			Trino: func(s *Site) string {
				if s.Result.Kind == types.Decimal && len(s.Types) == 2 {
					return "CAST(round(CAST($1 AS decimal(38, 12)), $2) AS double)"
				}
				return "round($*)"
			}},
		{Signature: "mod(N, N) N", As: "$1 % $2", Help: "The remainder, with the sign of the first number."},
		{Signature: "power(double, exponent double) double", Aliases: "pow", Help: "The number to a power.",
			Eval: func(a Args) Value { return notNaN(math.Pow(a.Float(0), a.Float(1))) }},
		ofDouble("sqrt", "The square root.", math.Sqrt),
		ofDouble("cbrt", "The cube root.", math.Cbrt),
		ofDouble("exp", "e to a power.", math.Exp),
		ofDouble("ln", "The natural logarithm.", math.Log),
		ofDouble("log2", "The logarithm to base 2.", func(x float64) float64 { return math.Log(x) / math.Ln2 }),
		ofDouble("log10", "The logarithm to base 10.", log10),
		{Signature: "log(base double, double) double", As: "ln($2) / ln($1)", Help: "The logarithm to a base."},
		ofDouble("sin", "The sine.", math.Sin),
		ofDouble("cos", "The cosine.", math.Cos),
		ofDouble("tan", "The tangent.", math.Tan),
		ofDouble("asin", "The arc sine.", math.Asin),
		ofDouble("acos", "The arc cosine.", math.Acos),
		ofDouble("atan", "The arc tangent.", math.Atan),
		ofDouble("tanh", "The hyperbolic tangent.", math.Tanh),
		{Signature: "atan2(y double, x double) double", Help: "The angle of a point.", Eval: func(a Args) Value { return math.Atan2(a.Float(0), a.Float(1)) }},
		ofDouble("degrees", "Radians as degrees.", func(x float64) float64 { return x * (180 / math.Pi) }),
		ofDouble("radians", "Degrees as radians.", func(x float64) float64 { return x * (math.Pi / 180) }),
		{Signature: "pi() double", Help: "π.", Eval: func(Args) Value { return math.Pi }},
		{Signature: "e() double", Help: "Euler's number.", Eval: func(Args) Value { return math.E }},
		{Signature: "infinity() double", Help: "Positive infinity.", Eval: func(Args) Value { return math.Inf(1) }},
		{Signature: "is_finite(double) boolean", Help: "Whether the number is finite.", Eval: func(a Args) Value { return !math.IsInf(a.Float(0), 0) }},
		{Signature: "is_infinite(double) boolean", Help: "Whether it is infinite.", Eval: func(a Args) Value { return math.IsInf(a.Float(0), 0) }},
		{Signature: "is_nan(double) boolean", Help: "False, since NaN is an error here.", Eval: func(Args) Value { return false }},
		{Signature: "random() double", Aliases: "rand", Help: "A random number from 0 up to 1.", Volatile: true, Eval: func(Args) Value { return rand.Float64() }},
		{Signature: "random(limit bigint) bigint", Aliases: "rand", Help: "A random whole number from 0 up to the limit.", Volatile: true, Eval: func(a Args) Value {
			if a.Int(0) <= 0 {
				types.Fail("the limit of random must be positive")
			}
			return rand.Int64N(a.Int(0))
		}},
		{Signature: "random(least bigint, limit bigint) bigint", Aliases: "rand", As: "$1 + random($2 - $1)"},
		{Signature: "width_bucket(double, from double, to double, buckets bigint) bigint", Eval: widthBucket,
			Help: "Which of so many even buckets holds the number, from 1. Outside them it is 0, or one more than their count."},
		{Signature: "width_bucket(double, bounds array(double)) bigint", As: "IF($1 IS NOT NULL, cardinality(filter($2, bound -> bound <= $1)))"},
		{Signature: "to_base(bigint, base bigint) varchar", Help: "The number's digits in a base.",
			Eval: func(a Args) Value { return strconv.FormatInt(a.Int(0), base(a.Int(1))) }},
		{Signature: "from_base(varchar, base bigint) bigint", Help: "The number that digits in a base stand for.", Eval: func(a Args) Value {
			n, err := strconv.ParseInt(a.Text(0), base(a.Int(1)), 64)
			if err != nil {
				types.Fail("%.40q is not a number in base %d", a.Text(0), a.Int(1))
			}
			return n
		}},
		bitwise("and", func(a, b int64) int64 { return a & b }),
		bitwise("or", func(a, b int64) int64 { return a | b }),
		bitwise("xor", func(a, b int64) int64 { return a ^ b }),
	}
}

// log10 is exact at powers of ten, as Java's is.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func base(n int64) int {
	if n < 2 || n > 36 {
		types.Fail("a base is from 2 to 36")
	}
	return int(n)
}

func absolute(a Args) Value {
	n, whole := a.Values[0].(int64)
	if !whole {
		return math.Abs(a.Float(0))
	}
	if n == -1<<(bitsOf(a.Result)-1) && a.Result.Kind != types.Number || n == math.MinInt64 {
		types.Fail("%s overflow in abs(%d)", a.Result, n)
	}
	return max(n, -n)
}

func round(a Args) Value {
	digits := optional(a.Values, 1, int64(0))
	n, whole := a.Values[0].(int64)
	switch {
	case a.Result.Kind == types.Decimal:
		return roundDecimal(a.Float(0), int(digits))
	case !whole:
		return roundDouble(a.Float(0), digits)
	case digits >= 0:
		return n
	case digits < -18:
		types.Fail("%d is too many digits to round away", -digits)
	}
	unit := int64(math.Pow10(int(-digits)))
	rounded, fits := multiplyWhole(n/unit+n%unit*2/unit, unit)
	if !fits || bits.Len64(uint64(max(rounded, -rounded))) >= bitsOf(a.Result) && a.Result.Kind == types.Integer {
		types.Refuse("%s overflow in round(%d, %d)", a.Result, n, digits)
	}
	return rounded
}

// roundDouble scales as Trino does, so 1.005 to two digits is 1.0.
func roundDouble(f float64, digits int64) float64 {
	factor := math.Pow10(int(digits))
	if scaled := f * factor; math.Abs(scaled) < 1<<63 && factor != 0 {
		return math.Round(scaled) / factor
	}
	return f
}

// roundDecimal rounds the digits that the double is written with, so 1.005 to two digits is 1.01.
func roundDecimal(f float64, digits int) float64 { return cutDecimal(f, digits, true) }

func cutDecimal(f float64, digits int, rounds bool) float64 {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'e', -1, 64), "e")
	mantissa = strings.Replace(mantissa, ".", "", 1)
	power, _ := strconv.Atoi(exponent)
	keep := power + 1 + digits
	switch {
	case math.IsInf(f, 0) || keep >= len(mantissa):
		return f
	case keep < 0:
		return 0
	}
	kept, _ := strconv.ParseInt("0"+mantissa[:keep], 10, 64)
	if rounds && mantissa[keep] >= '5' {
		kept++
	}
	if f < 0 {
		kept = -kept
	}
	cut, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", kept, -digits), 64)
	return cut
}

// decimalText writes a double with so many digits after the point, rounding those that it is written with.
func decimalText(f float64, digits int) string {
	exact, finite := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	if !finite {
		return types.Scientific(f)
	}
	return exact.FloatString(digits)
}

func widthBucket(a Args) Value {
	x, low, high, count := a.Float(0), min(a.Float(1), a.Float(2)), max(a.Float(1), a.Float(2)), a.Int(3)
	if count <= 0 || count == math.MaxInt64 || low == high || math.IsInf(high-low, 0) {
		types.Fail("width_bucket needs two different, finite bounds and at least one bucket")
	}
	bucket := count + 1
	if x < low {
		bucket = 0
	} else if x < high {
		bucket = int64(float64(count)*(x-low)/(high-low) + 1)
	}
	if a.Float(1) > a.Float(2) {
		return count - bucket + 1
	}
	return bucket
}
