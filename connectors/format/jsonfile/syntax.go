package jsonfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"sluice/connectors/format/object"
	"sluice/connectors/format/text"
)

var (
	errCutShort  = errors.New("it ends before the value does")
	errTooDeep   = fmt.Errorf("values are nested deeper than the limit of %d", object.MaxDepth)
	errEscape    = errors.New("a string has a backslash that starts no escape; double it")
	errControl   = errors.New("a string holds a line break or control character; its closing quote may be missing")
	errSurrogate = errors.New(`a string has half of a \u surrogate pair, which is no character`)

	stringStops = text.NewStops('"', '\\')
)

// cursor walks JSON text and checks it. After an error it stays where the error is.
type cursor struct {
	in []byte
	at int
	// lineEnds counts those passed, and spaces the runs of white space.
	lineEnds, spaces int
	// anyEscape lets invalid escapes pass, and badEscapes counts them.
	anyEscape  bool
	badEscapes int
	// unreal counts NaN and Infinity, which are not JSON, though Python writes them.
	unreal int
}

// peek passes white space and returns the next byte, or 0 at the end.
func (c *cursor) peek() byte {
	if c.at < len(c.in) && c.in[c.at] > ' ' {
		return c.in[c.at]
	}
	return c.peekPastSpace()
}

func (c *cursor) peekPastSpace() byte {
	c.spaces++
	for ; c.at < len(c.in); c.at++ {
		switch next := c.in[c.at]; next {
		case ' ', '\t':
		case '\r', '\n':
			if next == '\r' || c.at == 0 || c.in[c.at-1] != '\r' {
				c.lineEnds++
			}
		default:
			return next
		}
	}
	return 0
}

func (c *cursor) expected(what string) error {
	if !utf8.FullRune(c.in[c.at:]) {
		return errCutShort
	}
	found, _ := utf8.DecodeRune(c.in[c.at:])
	before := bytes.TrimRight(c.in[:c.at], " \t\r\n")
	switch {
	case found == '/' || found == '#':
		return errors.New("JSON has no comments; remove this one")
	case (found == '}' || found == ']') && bytes.HasSuffix(before, []byte(",")):
		return fmt.Errorf("a comma comes right before %c; remove it", found)
	case found == '\'' || what == "a value" && strings.ContainsRune("NTF", found):
		return errors.New("JSON has double quotes, true, false and null; if Python printed this, write it with json.dump")
	case found == '\uFEFF':
		return errors.New("it has a byte order mark, as joined files do; load them as separate files")
	case found == '“' || found == '”':
		return errors.New(`it has curly quotes; replace them with "`)
	}
	return fmt.Errorf("found %q in place of %s", found, what)
}

// skipValue passes one value.
func (c *cursor) skipValue(depth int) error {
	switch first := c.peek(); first {
	case '"':
		_, err := c.skipString()
		return err
	case '{', '[':
		if depth >= object.MaxDepth {
			return errTooDeep
		}
		c.at++
		for n := 0; ; n++ {
			if more, err := c.nextItem(first, n); !more {
				return err
			}
			if first == '{' {
				if _, _, err := c.key(); err != nil {
					return err
				}
			}
			if err := c.skipValue(depth + 1); err != nil {
				return err
			}
		}
	case 't':
		return c.skipWord("true")
	case 'f':
		return c.skipWord("false")
	case 'n':
		return c.skipWord("null")
	case 'N':
		if bytes.HasPrefix(c.in[c.at:], []byte("No")) {
			return c.expected("a value")
		}
		c.unreal++
		return c.skipWord("NaN")
	default:
		return c.skipNumber()
	}
}

// nextItem passes what follows the first n items of the object or array that
// opened with bracket, and reports whether another item comes.
func (c *cursor) nextItem(bracket byte, n int) (bool, error) {
	closing := bracket + ('}' - '{') // also what lies between [ and ]
	switch next := c.peek(); {
	case next == closing:
		c.at++
		return false, nil
	case n == 0 && c.at < len(c.in):
		return true, nil
	case next == ',':
		c.at++
		return true, nil
	}
	return false, c.expected("a comma or " + string(closing))
}

// key passes a member's name and colon, and returns the name as it is written.
func (c *cursor) key() (name []byte, escaped bool, err error) {
	if c.peek() != '"' {
		return nil, false, c.expected("a key in double quotes")
	}
	start := c.at + 1
	if escaped, err = c.skipString(); err != nil {
		return nil, false, err
	}
	name = c.in[start : c.at-1]
	if c.peek() != ':' {
		return nil, false, c.expected("a colon")
	}
	c.at++
	return name, escaped, nil
}

func (c *cursor) skipString() (escaped bool, err error) {
	for c.at++; ; escaped = true {
		c.at = stringStops.Next(c.in, c.at)
		switch {
		case c.at == len(c.in):
			return false, errCutShort
		case c.in[c.at] == '"':
			c.at++
			return escaped, nil
		case c.in[c.at] != '\\':
			return false, errControl
		}
		size, err := escapeSize(c.in[c.at:])
		if errors.Is(err, errEscape) && c.anyEscape {
			c.badEscapes++
			size = 1
		} else if err != nil {
			return false, err
		}
		c.at += size
	}
}

func (c *cursor) skipWord(word string) error {
	for i := range len(word) {
		if c.at == len(c.in) || c.in[c.at] != word[i] {
			return c.expected("the rest of " + word)
		}
		c.at++
	}
	return nil
}

func (c *cursor) skipNumber() error {
	c.take('-')
	if !c.take('0') && !c.takeDigits() {
		if c.at < len(c.in) && c.in[c.at] == 'I' {
			c.unreal++
			return c.skipWord("Infinity")
		}
		return c.expected("a value")
	}
	if c.take('.') && !c.takeDigits() {
		return c.expected("a digit")
	}
	if c.take('e') || c.take('E') {
		_ = c.take('+') || c.take('-')
		if !c.takeDigits() {
			return c.expected("a digit")
		}
	}
	return nil
}

func (c *cursor) take(b byte) bool {
	if c.at < len(c.in) && c.in[c.at] == b {
		c.at++
		return true
	}
	return false
}

func (c *cursor) takeDigits() bool {
	in, start, i := c.in, c.at, c.at
	for i < len(in) && in[i]-'0' <= 9 {
		i++
	}
	c.at = i
	return i > start
}
