package text

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// Window is the part of a text that has been read but not yet parsed. A parser
// that finds a record cut short calls More and starts that record again.
type Window struct {
	// Line is the line on which Bytes starts.
	Line int64

	source     io.Reader
	buffer     []byte
	start, end int
	err        error
	// decoded says that the text went through a decoder, which writes U+FFFD for invalid bytes.
	decoded bool
	// unchecked counts the last bytes, which are only the start of a character.
	unchecked int
}

var errInvalidBytes = errors.New("invalid bytes")

// NewWindow reads the first size bytes of r, which is UTF-8. The window grows for longer records.
func NewWindow(r io.Reader, size int) *Window { return newWindow(r, size, false) }

func newWindow(r io.Reader, size int, decoded bool) *Window {
	w := &Window{Line: 1, source: r, buffer: make([]byte, size), decoded: decoded}
	w.fill()
	return w
}

// Sample returns a window on what w holds now, for trial readings. If the text
// goes on, its More returns io.ErrShortBuffer.
func (w *Window) Sample() *Window {
	sample := *w
	if sample.err == nil {
		sample.err = io.ErrShortBuffer
	}
	return &sample
}

// Bytes is valid until More.
func (w *Window) Bytes() []byte { return w.buffer[w.start:w.end] }

// AtEnd reports whether Bytes reaches the end of the text.
func (w *Window) AtEnd() bool { return w.err == io.EOF } //nolint:errorlint // never wrapped, and asked once a record

// Advance consumes n bytes that hold so many line ends.
func (w *Window) Advance(n, lines int) {
	w.start += n
	w.Line += int64(lines)
}

// More makes Bytes longer or AtEnd true, or says why it cannot.
func (w *Window) More() error {
	held := w.Bytes()
	switch {
	case errors.Is(w.err, errInvalidBytes):
		return fault.New(fault.Invalid, "line %d has bytes that are not valid in this charset (UTF-8 unless set)", w.Line+int64(LineEnds(held))).
			WithRemedy(note.Set("Read as Windows-1252", "charset", "Windows-1252"), note.Set("Name the file's charset, such as Shift_JIS", "charset", ""))
	case w.err != nil:
		return w.err
	case len(held) > record.MaxRecordBytes:
		return fault.New(fault.TooLarge, "the record on line %d is longer than the limit of %d MiB; look there for a quote or bracket that is never closed",
			w.Line, record.MaxRecordBytes>>20)
	case len(held) > len(w.buffer)/2:
		w.buffer = make([]byte, min(2*len(w.buffer), record.MaxRecordBytes+len("\r\n")))
	}
	w.start, w.end = 0, copy(w.buffer, held)
	w.fill()
	return nil
}

// fill reads as much as fits, and ends the text at the first invalid bytes.
func (w *Window) fill() {
	from := max(0, w.end-w.unchecked)
	for w.end < len(w.buffer) && w.err == nil {
		var n int
		n, w.err = w.source.Read(w.buffer[w.end:])
		w.end += n
	}
	rest := w.buffer[from+w.validLength(w.buffer[from:w.end]) : w.end]
	w.unchecked = len(rest)
	if utf8.FullRune(rest) || len(rest) > 0 && w.AtEnd() {
		w.end, w.err = w.end-len(rest), errInvalidBytes
	}
}

// validLength returns how much of the start of text is whole, valid characters.
func (w *Window) validLength(text []byte) int {
	if w.decoded {
		text, _, _ = bytes.Cut(text, []byte("\uFFFD"))
	}
	// Only the last character is likely to be cut short, so the rest is checked at once.
	n := max(0, len(text)-utf8.UTFMax)
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	if !utf8.Valid(text[:n]) {
		n = 0
	}
	for {
		r, size := utf8.DecodeRune(text[n:])
		if r == utf8.RuneError && size <= 1 {
			return n
		}
		n += size
	}
}

// PeekLine returns the next line, and its size with its line end.
func (w *Window) PeekLine() (line []byte, size int, err error) {
	for {
		in := w.Bytes()
		end := bytes.IndexAny(in, "\r\n")
		switch {
		case end >= 0 && (end+1 < len(in) || w.AtEnd()):
			return in[:end], end + LineEndSize(in[end:]), nil
		case w.AtEnd() && len(in) > 0:
			return in, len(in), nil
		}
		if err := w.More(); err != nil {
			return nil, 0, err
		}
	}
}

// LineEndSize returns the size of the LF, CRLF or CR that in starts with.
func LineEndSize(in []byte) int {
	if len(in) > 1 && in[0] == '\r' && in[1] == '\n' {
		return 2
	}
	return 1
}

// LineEnds counts each LF, CRLF and CR.
func LineEnds(in []byte) int {
	return bytes.Count(in, []byte("\n")) + bytes.Count(in, []byte("\r")) - bytes.Count(in, []byte("\r\n"))
}
