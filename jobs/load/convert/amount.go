package convert

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

var currencyCodes = map[string]bool{
	"USD": true, "EUR": true, "GBP": true, "JPY": true, "CHF": true, "CAD": true, "AUD": true, "NZD": true, "CNY": true, "INR": true,
	"SEK": true, "NOK": true, "DKK": true, "PLN": true, "CZK": true, "BRL": true, "MXN": true, "KRW": true, "SGD": true, "HKD": true,
}

// withoutUnit drops a percent sign, or one currency sign or code, from a number, and
// returns the power of ten that it stood for.
func withoutUnit(text []byte) (number []byte, scale int) {
	if number, ok := bytes.CutSuffix(text, []byte("%")); ok {
		return bytes.TrimSpace(number), -2
	}
	if len(text) > 4 && currencyCodes[string(text[:3])] {
		return bytes.TrimSpace(text[3:]), 0
	} else if len(text) > 4 && currencyCodes[string(text[len(text)-3:])] {
		return bytes.TrimSpace(text[:len(text)-3]), 0
	}
	// A cent sign would make the number a hundredth of those around it.
	at := bytes.IndexFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) && r != '¢' && r != '￠' })
	if at < 0 {
		return text, 0
	}
	_, size := utf8.DecodeRune(text[at:])
	before, after := bytes.TrimSpace(text[:at]), bytes.TrimSpace(text[at+size:])
	if len(before) == 0 && string(after) == "-" || len(after) == 0 && string(before) == "-" {
		return []byte("0"), 0 // as the accounting format shows it
	}
	if hasDigit(before) && hasDigit(after) {
		return text, 0 // 12€50
	}
	return slices.Concat(before, after), 0
}

func hasDigit(text []byte) bool { return slices.ContainsFunc(text, isDigit) }

// isAmount reports whether text is a number with a currency or percent sign.
func isAmount(text []byte) bool {
	number, _ := withoutUnit(text)
	reads := func(comma bool) bool { return parseNumber(number, numberStyle{comma: comma}).fits != 0 }
	return len(number) < len(text) && (reads(false) || reads(true))
}

// hasCents reports whether text ends in two decimals, as +20.00 does and no phone number.
func hasCents(text []byte, decimal byte) bool { return len(text) > 3 && text[len(text)-3] == decimal }
