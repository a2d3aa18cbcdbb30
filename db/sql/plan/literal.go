package plan

import (
	"encoding/hex"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/db/sql/syntax"
	"sluice/db/sql/types"
)

func (c checker) literal(node *syntax.Literal) *Expr {
	switch node.Kind {
	case syntax.Boolean:
		return c.constant(node, boolean, node.Text == "true")
	case syntax.String:
		return c.constant(node, types.Of(types.Varchar), node.Text)
	case syntax.Number:
		return c.number(node, node.Text)
	case syntax.Binary:
		data, err := hex.DecodeString(strings.ReplaceAll(node.Text, " ", ""))
		if err != nil {
			c.fail(node, "X'…' holds pairs of hexadecimal digits")
		}
		return c.constant(node, types.Of(types.Varbinary), types.Bytes(data))
	}
	return c.constant(node, types.Type{}, nil)
}

func (c checker) number(at syntax.Expr, text string) *Expr {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		if n == int64(int32(n)) {
			return c.constant(at, types.Of(types.Integer), n)
		}
		return c.constant(at, types.Of(types.Bigint), n)
	}
	f, err := strconv.ParseFloat(text, 64)
	_, fraction, hasPoint := strings.Cut(text, ".")
	switch {
	case err != nil || math.IsNaN(f) || math.IsInf(f, 0):
	case strings.ContainsAny(text, "eE"):
		return c.constant(at, types.Of(types.Double), f)
	case hasPoint && len(fraction) <= 38:
		return c.constant(at, types.Type{Kind: types.Decimal, Digits: len(fraction)}, f+0)
	}
	c.fail(at, "%.50s is not a number that fits in a bigint or a double", text)
	return nil
}

// typedLiteral checks DATE '2026-03-04' and the like, whose text settles the details of the type.
func (c checker) typedLiteral(node *syntax.Cast, to types.Type) *Expr {
	c.conditional = false
	value := c.expr(node.Value)
	text := value.Value.(string)
	written, valid := types.ReadTime(text)
	switch {
	case to.Kind == types.JSON:
		return c.internal(node, "json_parse", value)
	case to.Kind == types.Decimal && strings.Contains(text, "."):
		return c.number(node, text)
	case to.Kind == types.Date && (!valid || written.HasClock), to.Kind == types.Timestamp && !valid:
		c.fail(node, "'%.60s' is not a %s such as %s", text, to, map[types.Kind]string{types.Date: "'2026-03-04'", types.Timestamp: "'2026-03-04 05:06:07'"}[to.Kind])
	case to.Kind == types.Timestamp:
		to.Digits = written.Digits
		if written.Zone != "" {
			to.Kind = types.Zoned
		}
	}
	return c.cast(node, value, to, false)
}

// intervalUnits has each unit in the months or the milliseconds that an interval counts.
var intervalUnits = map[string]int64{
	"year": 12, "quarter": 3, "month": 1,
	"week": 7 * 86400_000, "day": 86400_000, "hour": 3600_000, "minute": 60_000, "second": 1000,
}

var (
	intervalOrder  = []string{"year", "month", "", "day", "hour", "minute", "second"}
	intervalAmount = regexp.MustCompile(`^([-+]?)(\d{1,9}(?:[- :]\d{1,9}){0,3})(?:\.(\d{1,3}))?$`)
)

func (c checker) interval(node *syntax.Interval) *Expr {
	units := []string{node.Unit}
	if node.To != "" {
		first, last := slices.Index(intervalOrder, node.Unit), slices.Index(intervalOrder, node.To)
		if first < 0 || last <= first || slices.Contains(intervalOrder[first:last], "") {
			c.fail(node, "there is no interval from %s to %s", node.Unit, node.To)
		}
		units = intervalOrder[first : last+1]
	}
	parts := intervalAmount.FindStringSubmatch(node.Text)
	var counts []string
	if parts != nil {
		counts = strings.FieldsFunc(parts[2], func(r rune) bool { return r < '0' || r > '9' })
	}
	if parts == nil || len(counts) > len(units) || parts[3] != "" && units[len(counts)-1] != "second" {
		c.fail(node, "an interval is written with a whole number, as in INTERVAL '7' DAY")
	}
	amount, _ := strconv.ParseInt((parts[3] + "000")[:3], 10, 64)
	for i, count := range counts {
		n, _ := strconv.ParseInt(count, 10, 64)
		amount += n * intervalUnits[units[i]]
	}
	if parts[1] == "-" {
		amount = -amount
	}
	if intervalUnits[node.Unit] <= 12 {
		return c.constant(node, types.Of(types.Months), amount)
	}
	return c.constant(node, types.Of(types.Days), amount)
}

// readLiterals gives the constants of a comparison the type of what they are compared with, where
// that has one reading. Text is then a time, and a column is not converted, so its index serves.
func (c checker) readLiterals(operands []*Expr) []*Expr {
	isSubject := func(e *Expr) bool { return e.Type.Kind.IsTime() || e.Type.Kind.IsWhole() }
	i := slices.IndexFunc(operands, func(e *Expr) bool { return e.Op != Constant && isSubject(e) })
	if i < 0 {
		i = slices.IndexFunc(operands, func(e *Expr) bool { return e.Type.Kind.IsTime() })
	}
	if i < 0 {
		return operands
	}
	subject := operands[i].Type
	return mapSlice(operands, func(e *Expr) *Expr {
		switch value := e.Value.(type) {
		case string:
			if e.Type.Kind == types.Varchar && (subject.Kind.IsTime() || subject.Epoch) {
				return c.timeLiteral(e.At, value, subject)
			}
		case time.Time:
			if e.Type.Kind == types.Zoned && subject.Kind.IsTime() && subject.Kind != types.Zoned {
				return c.constant(e.At, types.Type{Kind: types.Timestamp, Digits: e.Type.Digits}, value.UTC())
			}
		case float64:
			if subject.Kind.IsWhole() && math.Abs(value) < 1<<53 {
				return c.constant(e.At, types.Of(types.Number), value)
			}
		}
		return e
	})
}

func (c checker) timeLiteral(at syntax.Span, text string, subject types.Type) *Expr {
	written, valid := types.ReadTime(text)
	if !valid {
		c.fail(at, "'%.60s' is compared with a time, but is not one such as '2026-03-04' or '2026-03-04 05:06:07'", text)
	}
	var moment time.Time
	c.attempt(at, func() { moment = written.In(types.Zone(subject.Zone)) })
	switch {
	case subject.Epoch && moment.Nanosecond() != 0:
		return c.constant(at, types.Of(types.Number), float64(moment.Unix())+float64(moment.Nanosecond())/1e9)
	case subject.Epoch:
		return c.constant(at, types.Of(types.Bigint), moment.Unix())
	case subject.Kind == types.Zoned:
		return c.constant(at, types.Type{Kind: types.Zoned, Digits: written.Digits}, moment)
	case subject.Kind == types.Date && !written.HasClock && written.Zone == "":
		return c.constant(at, types.Of(types.Date), written.Reading)
	}
	return c.constant(at, types.Type{Kind: types.Timestamp, Digits: written.Digits}, moment.UTC())
}

var plainWord = regexp.MustCompile(`^\pL`)

// wordsAsVariants leaves a value from JSON as it is, if what it is compared with can only equal text.
func wordsAsVariants(operands []*Expr) []*Expr {
	isOther := func(e *Expr) bool {
		text, _ := e.Value.(string)
		return e.Type.Kind != types.Varchar || !plainWord.MatchString(text) || text == "true" || text == "false"
	}
	if operands[0].Type.Kind != types.Variant || slices.ContainsFunc(operands[1:], isOther) {
		return operands
	}
	return append(operands[:1:1], mapSlice(operands[1:], func(word *Expr) *Expr {
		variant := *word
		variant.Type = operands[0].Type
		return &variant
	})...)
}
