package xlsx

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf8"

	"sluice/db/fault"
	"sluice/db/record"
)

// tags walks the XML of a sheet or of the shared strings, one tag at a time.
// These parts hold millions of tags, which encoding/xml reads ten times as slowly.
type tags struct {
	scanner *bufio.Scanner
	// The fields below describe the current tag, and are valid until the next.
	// name has no namespace prefix, and text is what follows the tag.
	name, attributes, text []byte
	// An empty element, such as <c/>, both opens and closes.
	opens, closes bool
	// literal is the content of a CDATA section.
	literal []byte
	// endsCell marks a value that is the last of its cell. The two end tags after it are passed over.
	endsCell bool
}

const (
	cdataStart, cdataEnd     = "<![CDATA[", "]]>"
	commentStart, commentEnd = "<!--", "-->"
	// Nearly every cell ends like this, and taking it as one piece halves the tags.
	valueStart, cellEnd = "<v>", "</v></c>"
)

func newTags(part io.Reader) *tags {
	scanner := bufio.NewScanner(part)
	scanner.Buffer(make([]byte, 64<<10), record.MaxRecordBytes)
	scanner.Split(splitBeforeTags)
	return &tags{scanner: scanner}
}

// splitBeforeTags cuts XML before each "<" that starts a tag.
func splitBeforeTags(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if len(data) == 0 {
		return 0, nil, nil
	}
	from := 1
	if len(data) > 1 && data[1] == '!' {
		from = bytes.Index(data, []byte(sectionEnd(data)))
	}
	if from > 0 {
		if next := bytes.IndexByte(data[from:], '<'); next >= 0 {
			end := from + next
			if startsWith(data, valueStart) && startsWith(data[end:], cellEnd) {
				end += len(cellEnd)
			}
			return end, data[:end], nil
		}
	}
	if atEOF {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func startsWith(data []byte, mark string) bool {
	return len(data) >= len(mark) && string(data[:len(mark)]) == mark
}

// sectionEnd returns what ends a CDATA section, a comment or a declaration.
func sectionEnd(section []byte) string {
	switch {
	case bytes.HasPrefix(section, []byte(cdataStart)):
		return cdataEnd
	case bytes.HasPrefix(section, []byte(commentStart)):
		return commentEnd
	}
	return ">"
}

// next moves to the next tag, or returns io.EOF.
func (t *tags) next() error {
	if !t.scanner.Scan() {
		return t.whyEnded()
	}
	token := t.scanner.Bytes()
	t.name, t.literal, t.opens, t.closes = nil, nil, false, false
	t.endsCell = startsWith(token, valueStart) && bytes.HasSuffix(token, []byte(cellEnd))
	if t.endsCell {
		t.name, t.attributes, t.text, t.opens = token[1:2], nil, token[len(valueStart):len(token)-len(cellEnd)], true
		return nil
	}
	if token[0] != '<' {
		t.text = nil // This is a byte order mark, or the space after a cell.
		return nil
	}
	if len(token) > 1 && token[1] == '!' {
		content, text, _ := bytes.Cut(token, []byte(sectionEnd(token)))
		if literal, isCDATA := bytes.CutPrefix(content, []byte(cdataStart)); isCDATA {
			t.literal = literal
		}
		t.text = text
		return nil
	}
	return t.readTag(token)
}

func (t *tags) whyEnded() error {
	err := t.scanner.Err()
	switch {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return fault.New(fault.TooLarge, "a row of the workbook is longer than the limit of %d MiB", record.MaxRecordBytes>>20)
	}
	return err
}

func (t *tags) readTag(token []byte) error {
	start := 1
	isEnd := len(token) > 1 && token[1] == '/'
	if isEnd {
		start++
	}
	at := start
	for ; at < len(token) && token[at] > ' ' && token[at] != '>' && token[at] != '/'; at++ {
		if token[at] == ':' {
			start = at + 1
		}
	}
	t.name = token[start:at]

	// An attribute's value may hold ">".
	var quote byte
	for end := at; end < len(token); end++ {
		switch c := token[end]; {
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			t.attributes, t.text = token[at:end], token[end+1:]
			t.opens, t.closes = !isEnd, isEnd || token[end-1] == '/'
			return nil
		}
	}
	return io.ErrUnexpectedEOF
}

func (t *tags) is(name string) bool { return string(t.name) == name }

// seek moves to the next start of an element.
func (t *tags) seek(name string) error {
	for {
		if err := t.next(); err != nil || t.opens && t.is(name) {
			return err
		}
	}
}

// nextWithin is next, inside an element that has yet to be closed.
func (t *tags) nextWithin() error {
	err := t.next()
	if err == io.EOF { //nolint:errorlint // It is never wrapped, and this runs for every tag.
		return io.ErrUnexpectedEOF
	}
	return err
}

// attribute returns a value of the current tag as it is written, or nil.
func (t *tags) attribute(wanted string) []byte {
	for rest := t.attributes; len(rest) > 0; {
		var name, value []byte
		name, value, rest = cutAttribute(rest)
		if string(name) == wanted {
			return value
		}
	}
	return nil
}

// cutAttribute takes the first name="value" off a tag's attributes.
func cutAttribute(attributes []byte) (name, value, rest []byte) {
	at := 0
	for at < len(attributes) && attributes[at] <= ' ' {
		at++
	}
	start := at
	for at < len(attributes) && attributes[at] > ' ' && attributes[at] != '=' {
		at++
	}
	name = attributes[start:at]
	for at < len(attributes) && attributes[at] != '"' && attributes[at] != '\'' {
		at++
	}
	for end := at + 1; end < len(attributes); end++ {
		if attributes[end] == attributes[at] {
			return name, attributes[at+1 : end], attributes[end+1:]
		}
	}
	return nil, nil, nil
}

// appendValue appends the value of the cell or shared string that has just
// opened, without its formula or reading aids.
func (t *tags) appendValue(dst []byte, element string) (value []byte, hasFormula bool, err error) {
	start := len(dst)
	inText, inAid := false, false
	for !t.endsCell && (!t.closes || !t.is(element)) {
		if err := t.nextWithin(); err != nil {
			return dst, false, err
		}
		switch string(t.name) {
		case "t", "v":
			inText = !t.closes
		case "rPh":
			inAid = !t.closes
		case "f":
			hasFormula = true
		}
		if !inText || inAid {
			continue
		}
		text, err := decodeText(t.text)
		if err != nil {
			return dst, false, err
		}
		dst = append(append(dst, t.literal...), text...)
		if len(dst)-start > record.MaxRecordBytes {
			return dst, false, fault.New(fault.TooLarge, "a row of the workbook is longer than the limit of %d MiB", record.MaxRecordBytes>>20)
		}
	}
	if !utf8.Valid(dst[start:]) {
		return dst, false, errors.New("its text is not UTF-8")
	}
	return dst, hasFormula, nil
}

// mayBeEncoded marks the bytes that start an entity, an escape, or a line end that XML respells.
var mayBeEncoded = [256]bool{'&': true, '_': true, '\r': true}

// controlEscape is how a workbook writes the characters that XML cannot hold, as in _x000D_.
var controlEscape = regexp.MustCompile(`_x00[[:xdigit:]]{2}_`)

// decodeText returns the characters that the text between two tags stands for.
func decodeText(text []byte) ([]byte, error) {
	plain := true
	for _, c := range text {
		if mayBeEncoded[c] {
			plain = false
			break
		}
	}
	if plain {
		return text, nil
	}
	if bytes.ContainsAny(text, "&\r") {
		token, err := xml.NewDecoder(bytes.NewReader(text)).RawToken()
		if err != nil {
			return nil, err
		}
		text, _ = token.(xml.CharData)
	}
	if !bytes.Contains(text, []byte("_x00")) {
		return text, nil
	}
	return controlEscape.ReplaceAllFunc(text, func(code []byte) []byte {
		r, _ := strconv.ParseUint(string(code[2:6]), 16, 8)
		return []byte(string(rune(r)))
	}), nil
}
