// Package text turns bytes into UTF-8, and holds it for a parser.
package text

import (
	"bufio"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/db/fault"
)

// Charset looks up a charset by any of its usual names; "" is UTF-8.
func Charset(name string) (encoding.Encoding, error) {
	if name == "" {
		return encoding.Nop, nil
	}
	charset, err := htmlindex.Get(name)
	if err != nil || charset == encoding.Replacement {
		return nil, fault.Field("charset", "%q is not a known charset, such as UTF-8, Windows-1252 or Shift_JIS", name)
	}
	if charset == unicode.UTF8 {
		return encoding.Nop, nil
	}
	return charset, nil
}

// Decode returns a window of some size on a text in a charset, unless a byte order mark names another.
func Decode(r *bufio.Reader, charset encoding.Encoding, size int) *Window {
	start, _ := r.Peek(2)
	isUTF8 := charset == encoding.Nop && string(start) != "\xFF\xFE" && string(start) != "\xFE\xFF"
	return newWindow(transform.NewReader(r, unicode.BOMOverride(charset.NewDecoder())), size, !isUTF8)
}
