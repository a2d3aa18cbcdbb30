package library

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"sluice/db/sql/types"
)

// formatVerb has an argument's number, flags, a width, a precision and a letter.
var formatVerb = regexp.MustCompile(`%(?:(\d{1,3})\$)?([-+0,]*)(\d{0,4})(?:\.(\d{1,3}))?(.?)`)

// format is Java's String.format, for the verbs that queries use.
func format(a Args) Value {
	if a.Values[0] == nil {
		return nil
	}
	next, size := 0, int64(0)
	return formatVerb.ReplaceAllStringFunc(a.Text(0), func(verb string) string {
		parts := formatVerb.FindStringSubmatch(verb)
		flags, letter := parts[2], parts[5]
		if fixed, isFixed := map[string]string{"%": "%", "n": "\n"}[letter]; isFixed {
			return fixed
		}
		index, _ := strconv.Atoi(parts[1])
		if index == 0 {
			next++
			index = next
		}
		if index >= len(a.Values) {
			types.Fail("the pattern has no argument for %s", verb)
		}
		text := formatValue(a.Types[index], a.Values[index], letter, flags, parts[4])
		width, _ := strconv.Atoi(parts[3])
		size += int64(width + len(text))
		room(size)
		return widen(text, width, flags)
	})
}

func formatValue(t types.Type, v Value, letter, flags, precision string) string {
	digits, err := strconv.Atoi(precision)
	if err != nil {
		digits = map[string]int{"s": math.MaxInt, "f": 6}[letter]
	}
	n, whole := v.(int64)
	f, fractional := v.(float64)
	switch {
	case t.Kind.IsComposite(), t.Kind > types.Date && t.Kind < types.JSON, !strings.ContainsAny(letter, "sdfx"):
		types.Refuse("format supports %%s, %%d, %%f and %%x, of text, numbers, booleans and dates; for timestamps, use date_format")
	case v == nil:
		return substring("null", 1, int64(map[bool]int{true: digits, false: math.MaxInt}[precision != ""]))
	case letter == "s" && fractional && t.Kind == types.Double:
		return substring(types.JavaText(f), 1, int64(digits))
	case letter == "s":
		return substring(textOf(t, v), 1, int64(digits))
	case letter == "d" && whole:
		return signAndCommas(strconv.FormatInt(n, 10), flags)
	case letter == "x" && whole:
		return strconv.FormatUint(uint64(n), 16)
	case letter == "f" && (fractional || whole && t.Kind >= types.Number):
		return signAndCommas(decimalText(types.Float(v), digits), flags)
	}
	types.Fail("%%%s does not take a value of type %s; %%d is for whole numbers, and %%f for doubles", letter, t)
	return ""
}

func signAndCommas(number, flags string) string {
	if strings.Contains(flags, ",") && !strings.HasSuffix(number, "Infinity") {
		whole, _, _ := strings.Cut(number, ".")
		for at := len(whole) - 3; at > strings.Count(whole, "-"); at -= 3 {
			number = number[:at] + "," + number[at:]
		}
	}
	if strings.Contains(flags, "+") && number[0] != '-' {
		return "+" + number
	}
	return number
}

func widen(text string, width int, flags string) string {
	missing := max(width-int(length(text)), 0)
	switch {
	case strings.Contains(flags, "-"):
		return text + strings.Repeat(" ", missing)
	case strings.Contains(flags, "0") && text != "null" && !strings.HasSuffix(text, "Infinity"):
		digits := strings.TrimLeft(text, "+-")
		return text[:len(text)-len(digits)] + strings.Repeat("0", missing) + digits
	}
	return strings.Repeat(" ", missing) + text
}

// trinoFormat gives Trino real decimals, which %s writes with all their digits.
func trinoFormat(s *Site) string {
	args := make([]string, len(s.Types))
	for i, t := range s.Types {
		args[i] = fmt.Sprint("$", i+1)
		if t.Kind == types.Decimal && t.Digits != types.AnyDigits {
			args[i] = fmt.Sprintf("CAST(%s AS decimal(38, %d))", args[i], t.Digits)
		}
		if t.Kind == types.Variant {
			args[i] = trinoCast(t, types.Of(types.Varchar), args[i])
		}
	}
	return "format(" + strings.Join(args, ", ") + ")"
}
