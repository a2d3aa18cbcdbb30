// Package text turns bytes into UTF-8, and holds it for a parser.
package text

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"sluice/db/fault"
)

var errInvalidBytes = errors.New("invalid bytes")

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

// Decode reads r in a charset, unless a byte order mark names another.
func Decode(r io.Reader, charset encoding.Encoding) io.Reader {
	return transform.NewReader(r, strict{unicode.BOMOverride(charset.NewDecoder())})
}

// strict stops at invalid bytes, which a decoder would replace or pass on.
type strict struct{ transform.Transformer }

func (s strict) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = s.Transformer.Transform(dst, src, atEOF)
	out := dst[:written]
	if i := bytes.Index(out, []byte("\uFFFD")); i >= 0 && !spellsReplacement(src[:read]) {
		return i, read, errInvalidBytes
	}
	if utf8.Valid(out) {
		return written, read, err
	}
	valid := validPrefix(out)
	if !atEOF && !utf8.FullRune(out[valid:]) {
		// Only UTF-8 is passed on unchecked, byte for byte, so the rest can be handed back.
		return valid, read - (written - valid), transform.ErrShortSrc
	}
	return valid, read, errInvalidBytes
}

// spellsReplacement reports whether the file itself holds U+FFFD, in UTF-8 or UTF-16.
func spellsReplacement(src []byte) bool {
	return bytes.Contains(src, []byte("\uFFFD")) || bytes.Contains(src, []byte("\xFD\xFF")) || bytes.Contains(src, []byte("\xFF\xFD"))
}

func validPrefix(text []byte) int {
	n := 0
	for {
		r, size := utf8.DecodeRune(text[n:])
		if r == utf8.RuneError && size <= 1 {
			return n
		}
		n += size
	}
}
