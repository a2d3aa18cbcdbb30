package delimited

import (
	"bytes"
	"strings"
)

// NeedsGuard reports whether text needs an apostrophe before it in a file for
// spreadsheets: either they would run it as a formula, or a load would take an
// apostrophe of its own for a guard.
func NeedsGuard(text []byte) bool { return startsFormula(text) || isGuarded(text) }

// isGuarded reports whether text starts with an apostrophe that is a guard, as that of 'tis or '90s is not.
func isGuarded(text []byte) bool {
	if len(text) == 0 || text[0] != '\'' {
		return false
	}
	text = bytes.TrimLeft(text, "'")
	return startsFormula(text) || isCode(text)
}

func startsFormula(text []byte) bool {
	return len(text) > 0 && strings.IndexByte("=+-@\t\r\n", text[0]) >= 0
}

// isCode reports text that a spreadsheet might take for a number or a date. Two digits alone may be a year.
func isCode(text []byte) bool {
	if len(text) < 3 || !isDigit(text[0]) || bytes.ContainsAny(text, "'abcdfghijklmnopqrstuvwxyz") {
		return false
	}
	return isDigit(text[len(text)-1]) || isDigit(text[1]) && isDigit(text[2])
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// isQuotedFormula reports a formula that is only a text, as ="0123" is.
func isQuotedFormula(text []byte) bool {
	rest, opens := bytes.CutPrefix(text, []byte(`="`))
	return opens && len(rest) > 0 && bytes.IndexByte(rest, '"') == len(rest)-1
}
