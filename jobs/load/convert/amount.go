package convert

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"sluice/db/record"
)

// currencyWords are the common currencies that are written with letters. Those that also name things, as in RM 204 or RON 95, are left out.
var currencyWords = strings.Fields(`USD EUR GBP JPY CHF CAD AUD NZD CNY INR SEK NOK DKK PLN CZK BRL MXN KRW SGD HKD ZAR HUF
	AED TRY RUB UAH IDR MYR THB VND TWD kr kr. zł Kč lei руб Rp Rs 円 元`)

// cutUnit takes a percent sign, or one currency sign or code, off a number.
// The unit is empty if the text has none.
func cutUnit(text []byte) (number []byte, unit string) {
	if number, ok := bytes.CutSuffix(text, []byte(record.Percent)); ok {
		return bytes.TrimSpace(number), record.Percent
	}
	if number, ok := bytes.CutSuffix(text, []byte(record.Percent+")")); ok {
		return slices.Concat(bytes.TrimSpace(number), []byte(")")), record.Percent
	}
	// Turkish puts the sign first.
	if minus, number, ok := bytes.Cut(text, []byte(record.Percent)); ok && (len(minus) == 0 || string(minus) == "-") {
		return slices.Concat(minus, bytes.TrimSpace(number)), record.Percent
	}
	start := bytes.IndexFunc(text, isUnitRune)
	if start < 0 {
		return text, ""
	}
	end := len(text) - len(bytes.TrimLeftFunc(text[start:], isUnitRune))
	if bytes.HasPrefix(text[start:], []byte("kr.")) {
		end++
	}
	before, sign, after := bytes.TrimSpace(text[:start]), text[start:end], bytes.TrimSpace(text[end:])
	switch {
	case !isCurrency(sign), hasDigit(before) && hasDigit(after): // 12€50 has no number to itself.
		return text, ""
	case len(before) == 0 && string(after) == "-", len(after) == 0 && string(before) == "-":
		return []byte("0"), string(sign) // The accounting format shows zero so.
	case len(before) == 0:
		return after, string(sign)
	case len(after) == 0:
		return before, string(sign)
	}
	return slices.Concat(before, after), string(sign)
}

// isUnitRune leaves out the cent sign, which would make a number a hundredth of those around it.
func isUnitRune(r rune) bool {
	return r == '$' || r > '9' && (unicode.IsLetter(r) || unicode.Is(unicode.Sc, r) && r != '¢' && r != '￠')
}

// isCurrency takes a sign, perhaps after the letters of a country as in US$, or one of the currencyWords.
func isCurrency(sign []byte) bool {
	last, size := utf8.DecodeLastRune(sign)
	if unicode.Is(unicode.Sc, last) {
		country := sign[:len(sign)-size]
		return len(country) <= 3 && !slices.ContainsFunc(country, func(c byte) bool { return c < 'A' || c > 'Z' })
	}
	return slices.Contains(currencyWords, string(sign))
}

func hasDigit(text []byte) bool { return slices.ContainsFunc(text, isDigit) }

// mayBeProductCode reports letters with digits right after them, as in CAD100.
func mayBeProductCode(text []byte, unit string) bool {
	digits, found := bytes.CutPrefix(text, []byte(unit))
	return found && slices.Contains(currencyWords, unit) && len(bytes.Trim(digits, "-0123456789")) == 0
}

// writesDecimalPoints reports the currencies of countries in which 1,204 is never a decimal.
func writesDecimalPoints(unit string) bool {
	return slices.Contains([]string{"$", "US$", "£", "¥", "￥", "₹", "₩", "円", "元"}, unit)
}

// takesUnit reports whether a number goes with the column's unit. One currency
// holds for a column, though a number may lack its sign. Percentages mix with no
// other numbers, since 5 could mean 5% or 500%.
func (c *Column) takesUnit(cell record.Cell, v value) bool {
	switch {
	case v.unit == c.unit:
		return true
	case v.unit != "":
		return c.unit == "" && c.guessed() && (v.unit != record.Percent || c.most == 0)
	case c.unit != record.Percent || v.double == 0:
		return true
	}
	// A column that the table has also takes fractions, as a workbook or its own export has them.
	return !c.guessed() && (cell.Kind != record.Bare || c.rule.Export || -1 <= v.double && v.double <= 1)
}

// Unit returns the currency or percent sign that the column's numbers came with, if they had one and no other.
func (c *Column) Unit() string {
	if c.mixedUnits || typeSet(c.verdict.Type)&numbers == 0 {
		return ""
	}
	return c.unit
}

// hasCents reports whether text ends in two decimals, as +20.00 does and no phone number.
func hasCents(text []byte, decimal byte) bool { return len(text) > 3 && text[len(text)-3] == decimal }
