// Package delimited splits CSV and its relatives into rows.
package delimited

import (
	"bytes"
	"errors"
	"io"

	"sluice/connectors/format/table"
	"sluice/connectors/format/text"
	"sluice/db/record"
)

// Dialect is how a file marks its fields. An empty or zero mark is not used.
type Dialect struct {
	Delimiter string
	Quote     byte
	// Escape makes a quote, or itself, literal within quotes. A doubled quote always is.
	Escape byte
	// Trim drops the spaces around fields, but not those within quotes.
	Trim    bool
	Comment string
	// Backslashes make a delimiter or a line end part of an unquoted field.
	Backslashes bool
}

// Aligned is the delimiter of columns that are lined up with two spaces or more.
const Aligned = "  "

// Scanner reads rows.
type Scanner struct {
	dialect       Dialect
	window        *text.Window
	plain, quoted text.Stops
	// lone is the delimiter if it is one byte, and otherwise -1.
	lone int

	// What the row being scanned holds besides its cells.
	lineEnds int
	escaped  []int
	// quotedFields and strayQuotes tell how well the dialect fits the file.
	quotedFields, strayQuotes int
}

// endOfFileMark is what DOS programs write last.
const endOfFileMark = "\x1a"

var errCutShort = errors.New("the window ends within the row")

func NewScanner(window *text.Window, dialect Dialect) *Scanner {
	if dialect.Escape == 0 {
		dialect.Escape = dialect.Quote
	}
	dialect.Trim = dialect.Trim || dialect.Delimiter == Aligned
	delimiter := (dialect.Delimiter + "\n")[0]
	lone := -1
	if len(dialect.Delimiter) == 1 {
		lone = int(delimiter)
	}
	return &Scanner{
		dialect: dialect, window: window, lone: lone,
		plain: text.NewStops(delimiter, delimiter), quoted: text.NewStops(dialect.Quote, dialect.Escape),
	}
}

// Next reads the next row that is not blank or a comment.
func (s *Scanner) Next(b *record.Batch, row *table.Row) error {
	for row.Apart = false; ; {
		in := s.window.Bytes()
		if s.window.AtEnd() && (len(in) == 0 || string(in) == endOfFileMark) {
			return io.EOF
		}
		if s.dialect.Comment != "" && startsWith(in, s.dialect.Comment) {
			if _, err := SkipLines(s.window, s.window.Line); err != nil {
				return err
			}
			continue
		}
		base := len(b.Data)
		end, err := s.scan(in, base, row)
		if err != nil {
			if errors.Is(err, errCutShort) {
				err = s.window.More()
			}
			if err != nil {
				return err
			}
			continue
		}
		row.Line, row.Source = s.window.Line, in[:end]
		b.Data = append(b.Data, row.Source...)
		for _, i := range s.escaped {
			row.Cells[i] = s.unescape(b.Data, row.Cells[i])
		}
		if end < len(in) {
			end += text.LineEndSize(in[end:])
		}
		s.window.Advance(end, s.lineEnds+1)
		// A lone "" is how writers spell an empty value in a file of one column.
		if !row.Blank(b) || len(row.Cells) == 1 && len(row.Source) > 0 && row.Source[0] == s.dialect.Quote {
			return nil
		}
		b.Data, row.Apart = b.Data[:base], true
	}
}

// SkipLines passes over the lines up to and including last, whatever they hold,
// and counts those that are not blank.
func SkipLines(window *text.Window, last int64) (filled int64, err error) {
	for window.Line <= last {
		line, size, err := window.PeekLine()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		if len(bytes.Trim(line, " \t,;|\"")) > 0 {
			filled++
		}
		window.Advance(size, 1)
	}
	return filled, nil
}

// scan splits the first row of in, which will be copied to Data[base:], and
// returns where its line end is.
func (s *Scanner) scan(in []byte, base int, row *table.Row) (int, error) {
	row.Cells, row.Flaw = row.Cells[:0], nil
	s.lineEnds, s.escaped = 0, s.escaped[:0]
	d := &s.dialect
	for i := 0; ; i += len(d.Delimiter) {
		if d.Trim {
			for d.Delimiter == Aligned && startsWith(in[i:], " ") {
				i++
			}
			i = s.skipSpaces(in, i)
		}
		var cell record.Cell
		if i < len(in) && in[i] == d.Quote && d.Quote != 0 {
			start, end, next, err := s.quotedField(in, i, row)
			if err != nil {
				return 0, err
			}
			cell, i = record.Span(record.Bare, base+start, base+end), next
		} else {
			start := i
			i = s.plain.Next(in, i)
			if (i == len(in) || int(in[i]) != s.lone) && !s.endsField(in, i) {
				i = s.fieldEnd(in, i)
			}
			if d.Backslashes {
				i = s.escapedFieldEnd(in, start, i)
			}
			end := i
			for d.Trim && end > start && isSpace(in[end-1]) {
				end--
			}
			if end > start {
				cell = record.Span(record.Bare, base+start, base+end)
			}
		}
		row.Cells = append(row.Cells, cell)
		if d.Trim && d.Delimiter == Aligned {
			i = lastGap(in, i)
		}
		switch {
		case i+1 >= len(in) && !s.window.AtEnd():
			return 0, errCutShort
		case i == len(in) || in[i] == '\n' || in[i] == '\r':
			return i, nil
		case len(row.Cells) == table.MaxCells:
			return 0, table.TooWide(s.window.Line)
		}
	}
}

func (s *Scanner) endsField(in []byte, i int) bool {
	return i == len(in) || in[i] == '\n' || in[i] == '\r' || s.dialect.Delimiter != "" && startsWith(in[i:], s.dialect.Delimiter)
}

func (s *Scanner) fieldEnd(in []byte, i int) int {
	for !s.endsField(in, i) {
		i = s.plain.Next(in, i+1)
	}
	return i
}

// escapedFieldEnd moves a field's end past each delimiter and line end that follows a backslash.
func (s *Scanner) escapedFieldEnd(in []byte, start, end int) int {
	for end < len(in) && (end-start-len(bytes.TrimRight(in[start:end], `\`)))%2 == 1 {
		if in[end] == '\n' {
			s.lineEnds++
		}
		end = s.fieldEnd(in, end+1)
	}
	return end
}

// lastGap passes over spaces if they end the line, and so separate nothing.
func lastGap(in []byte, i int) int {
	if rest := bytes.TrimLeft(in[i:], " "); len(rest) == 0 || rest[0] == '\n' || rest[0] == '\r' {
		return len(in) - len(rest)
	}
	return i
}

func (s *Scanner) skipSpaces(in []byte, i int) int {
	for i < len(in) && isSpace(in[i]) && !s.endsField(in, i) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func startsWith(in []byte, mark string) bool {
	return len(in) > 0 && in[0] == mark[0] && (len(mark) == 1 || bytes.HasPrefix(in, []byte(mark)))
}
