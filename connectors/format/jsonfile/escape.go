package jsonfile

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	escapeLetters = `"\/bfnrt`
	escapeValues  = "\"\\/\b\f\n\r\t"
	unicodeEscape = len(`\u0000`)
)

// escapeSize checks the escape that in starts with.
func escapeSize(in []byte) (int, error) {
	switch {
	case len(in) < 2:
		return 0, errCutShort
	case strings.IndexByte(escapeLetters, in[1]) >= 0:
		return 2, nil
	case in[1] != 'u':
		return 0, errEscape
	}
	for i := 2; i < unicodeEscape; i++ {
		if i == len(in) {
			return 0, errCutShort
		} else if strings.IndexByte("0123456789abcdefABCDEF", in[i]) < 0 {
			return 0, errEscape
		}
	}
	return unicodeEscape, nil
}

// appendUnescaped appends the text of a checked string, given without its quotes.
func appendUnescaped(dst, in []byte) ([]byte, error) {
	for {
		i := bytes.IndexByte(in, '\\')
		if i < 0 {
			return append(dst, in...), nil
		}
		dst, in = append(dst, in[:i]...), in[i:]
		if letter := strings.IndexByte(escapeLetters, in[1]); letter >= 0 {
			dst, in = append(dst, escapeValues[letter]), in[2:]
			continue
		}
		r := codeUnit(in)
		in = in[min(unicodeEscape, len(in)):]
		if utf16.IsSurrogate(r) {
			r = utf16.DecodeRune(r, codeUnit(in))
			if r == utf8.RuneError {
				return dst, errSurrogate
			}
			in = in[unicodeEscape:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// codeUnit returns the value of the \u escape that in starts with, or 0.
func codeUnit(in []byte) rune {
	if len(in) < unicodeEscape || in[0] != '\\' || in[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(in[2:unicodeEscape]), 16, 16)
	return rune(unit)
}

// What becomes of an invalid escape such as \a.
const (
	KeepEscapes = "PASSTHROUGH"
	SkipEscapes = "SKIP"
	Unescape    = "UNESCAPE"
)

var anyEscape = regexp.MustCompile(`\\(u[[:xdigit:]]{4}|.)`)

func mendEscapes(in []byte, how string) []byte {
	return anyEscape.ReplaceAllFunc(in, func(escape []byte) []byte {
		switch _, err := escapeSize(escape); {
		case err == nil:
			return escape
		case how == KeepEscapes:
			return append([]byte{'\\'}, escape...)
		case how == Unescape:
			return escape[1:]
		}
		return nil
	})
}

// appendCompact appends a checked value without its white space, and with NaN
// and Infinity spelled as SQLite spells them in JSON.
func appendCompact(dst, in []byte) []byte {
	c := cursor{in: in, anyEscape: true}
	for c.peek() != 0 {
		start := c.at
		switch in[start] {
		case 'N':
			dst, c.at = append(dst, "null"...), start+len("NaN")
		case 'I':
			dst, c.at = append(dst, "9e999"...), start+len("Infinity")
		case '"':
			_, _ = c.skipString() // checked
			dst = append(dst, in[start:c.at]...)
		default:
			dst, c.at = append(dst, in[start]), start+1
		}
	}
	return dst
}
