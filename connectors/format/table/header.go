package table

import (
	"bytes"
	"slices"
	"strings"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// findHeader takes the first row for the header unless it has numbers or dates, and for data if they are like those below it.
func (r *Reader) findHeader(s sample) bool {
	first := s[0]
	switch layout := r.layout; {
	case first.Line == layout.HeaderLine:
		return true
	case layout.Header != nil:
		return *layout.Header
	case layout.Width > 0:
		// Declared columns need no header, so it takes evidence to give up a row.
		return countOf(first.texts, layout.Declares)*2 >= layout.Width || s.couldBeHeader() && s.contrasts()
	case s.couldBeHeader(), first.counts() && columnName.MatchString(first.texts[0]):
		return true
	}
	// Months, years and sizes name columns too.
	unlike := first.has(func(column int, c class) bool {
		return c != empty && s[1:].class(column) != empty && c != s[1:].class(column)
	})
	if first.counts() || first.class(0) <= word && (unlike || columnName.MatchString(first.texts[0])) {
		question := r.notes.Ask("header", "Line %d (%.40q) may be data, or may name the columns. Which is it?", first.Line, first.text()).
			Or("Take it for their names", "true").Or("Load it as data", "false")
		if s.contrasts() {
			question.Remedies = append(question.Remedies, startOn(s[1]))
		}
		return true
	}
	r.notes.Tell("header", "Line %d looks like data, so the columns are named c0, c1 and so on.", first.Line).Or("Take it for their names", "true")
	return false
}

// couldBeHeader reports whether the first row has no value that is like those below it.
func (s sample) couldBeHeader() bool {
	return !s[0].has(func(column int, c class) bool { return c > word && !s.differs(column) })
}

// contrasts reports whether a column of numbers, dates or links starts with a name.
func (s sample) contrasts() bool {
	return s[0].has(func(column int, _ class) bool { return s[1:].class(column) > word && s.differs(column) })
}

// differs reports whether a column's first cell could name the rest. A run of years can, and so can a date above numbers.
func (s sample) differs(column int) bool {
	first, below := s[0].class(column), s[1:].class(column)
	years := first == year && (s[0].class(column-1) == year || s[0].class(column+1) == year)
	return first != below && (first == word || years) || first == date && below.isNumber()
}

// counts reports a row that ends in a run such as 1, 2, 3 after a name, or after the 0 from which pandas numbers columns.
func (r sampleRow) counts() bool {
	if r.extent < 3 || r.class(0) > word && r.texts[0] != "0" {
		return false
	}
	back := func(n int) float64 { return amount([]byte(r.texts[r.extent-n]), '.') }
	return back(2) > back(3) && back(1)-back(2) == back(2)-back(3)
}

// header knows a table's names again, where files were joined or a report starts a page.
type header struct {
	sampleRow
	names []string
	// mayBeData says that a row of data could have just these words, as in a glossary.
	mayBeData bool
}

// Joined files keep their byte order marks, and one hides the quote after it.
const byteOrderMark, aroundName = "\uFEFF", "\uFEFF\"' \t"

func newHeader(s sample) header {
	h := header{sampleRow: s[0], names: s[0].names()}
	startsAlike := func(row sampleRow) bool { return row.firstText() == h.firstText() && !h.isRow(row) }
	h.mayBeData = !s.contrasts() && (h.filled < 3 || slices.ContainsFunc(s, startsAlike))
	return h
}

func (r sampleRow) names() (names []string) {
	for _, text := range r.texts[:max(1, r.extent)] {
		names = append(names, strings.Trim(text, aroundName))
	}
	return names
}

// mayBeIn rules out nearly every row that is not the header, by its first cell. It runs for every row.
func (h *header) mayBeIn(b *record.Batch, cells []record.Cell) bool {
	if len(cells) <= h.indent || !cells[h.indent].HasText() {
		return false
	}
	first := bytes.TrimSpace(b.Bytes(cells[h.indent]))
	return slices.ContainsFunc(h.names, func(name string) bool { return name == string(first) }) || bytes.HasPrefix(first, []byte(byteOrderMark))
}

// isRow reports whether a row has each of the header's names, in any order, and nothing else.
func (h *header) isRow(row sampleRow) bool {
	return row.filled == h.filled && slices.Equal(slices.Sorted(slices.Values(row.names())), slices.Sorted(slices.Values(h.names)))
}

func (r *Reader) headerKind(row sampleRow) (aside, error) {
	if slices.Equal(row.names(), r.header.names) || r.layout.Choice(headerAgain.option) == Keep {
		return headerAgain.given(!r.header.mayBeData || bytes.HasPrefix(row.Source, []byte(byteOrderMark)), true), nil
	}
	return data, fault.New(fault.Invalid, "line %d has the header's names in another order, so the values below it would land in the wrong columns; "+
		"load the parts as separate files", row.Line).WithRemedy(note.Set("Load the line as data", headerAgain.option, Keep))
}
