package delimited

import (
	"sluice/connectors/format/note"
	"sluice/connectors/format/table"
	"sluice/db/fault"
	"sluice/db/record"
)

var (
	plainQuotes    = note.Set("Read quotes as ordinary text", "quote", "none")
	textAfterQuote = fault.Notef("a quoted field has text after its closing quote; double the quotes within it").
			WithRemedy(note.Set("Name the escape character", "escape", ""), plainQuotes)
)

// quotedField returns the bounds of the text of a field that opens with a
// quote, and where the field ends.
func (s *Scanner) quotedField(in []byte, open int, row *table.Row) (start, end, next int, err error) {
	line := s.window.Line + int64(s.lineEnds)
	end, lineEnds, escaped := s.closingQuote(in, open+1)
	if end == len(in) && s.window.AtEnd() {
		return 0, 0, 0, fault.New(fault.Invalid, "the quote that opens on line %d is never closed; the file may be cut off", line).WithRemedy(plainQuotes)
	} else if end == len(in) {
		return 0, 0, 0, errCutShort
	}
	next = s.skipSpaces(in, end+1)
	if s.endsField(in, next) {
		s.lineEnds += lineEnds
		s.quotedFields++
		if escaped {
			s.escaped = append(s.escaped, len(row.Cells))
		}
		return open + 1, end, next, nil
	}
	next = s.fieldEnd(in, next)
	switch {
	case next == len(in) && !s.window.AtEnd():
		return 0, 0, 0, errCutShort
	case lineEnds > 0:
		return 0, 0, 0, fault.New(fault.Invalid, "the quote that opens on line %d is not closed at the end of a field", line).WithRemedy(plainQuotes)
	case in[next-1] == s.dialect.Quote || in[end-1] == '\\' || s.fieldEnd(in, open) < end:
		row.Flaw = &textAfterQuote
	}
	// Otherwise it is plain text that starts with a quoted word, as in: "Big" Jim
	s.strayQuotes++
	return open, next, next, nil
}

func (s *Scanner) closingQuote(in []byte, i int) (at, lineEnds int, escaped bool) {
	quote, escape := s.dialect.Quote, s.dialect.Escape
	for ; ; i++ {
		i = s.quoted.Next(in, i)
		if i == len(in) {
			return i, lineEnds, escaped
		}
		switch c := in[i]; {
		case i+1 < len(in) && (c == quote || c == escape) && (in[i+1] == quote || in[i+1] == c):
			escaped = true
			i++
		case c == quote:
			return i, lineEnds, escaped
		case c == '\r', c == '\n' && in[i-1] != '\r':
			lineEnds++
		}
	}
}

// unescape rewrites a quoted cell in place.
func (s *Scanner) unescape(data []byte, cell record.Cell) record.Cell {
	start, end := cell.Bounds()
	out := start
	for i := start; i < end; i++ {
		if c := data[i]; (c == s.dialect.Quote || c == s.dialect.Escape) && i+1 < end && (data[i+1] == s.dialect.Quote || data[i+1] == c) {
			i++
		}
		data[out] = data[i]
		out++
	}
	return record.Span(record.Bare, start, out)
}
