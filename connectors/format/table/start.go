package table

import (
	"fmt"
	"slices"
	"strings"

	"sluice/connectors/format/note"
	"sluice/db/fault"
)

// A table starts within so many rows.
const maxTitleRows = 60

// skipTitles leaves out the rows above the table and returns the rest. It asks if a later row may start the table instead.
func (r *Reader) skipTitles(s sample) sample {
	var start, rival int
	for next := 1; next < min(len(s), maxTitleRows); next++ {
		if !s[next].hasOnlyWords() && slices.Equal(s[next].classes, s[next-1].classes) {
			continue // Most rows are plainly more of the same.
		}
		above := s[start:next]
		proven, suggested := above.isHeadingOf(s[next:].block())
		isTable := above.holdsTable(s[next].filled)
		if proven && !isTable {
			start, rival = next, 0
			continue
		}
		// Another page or another table is judged when its turn comes.
		isPage := !s[next].isText() && slices.Equal(s[next].texts, s[start].texts)
		isSetOff := len(s[start:next+1].block()) <= len(above)
		if isPage || isSetOff && isTable {
			break
		}
		endsHeading := next+1 < len(s) && s[next+1].Apart
		if rival == 0 && (proven || suggested && !endsHeading) {
			rival = next
		}
	}
	r.titles = s[:start]
	r.skipped += int64(start)
	if start > 0 {
		r.notes.Tell("skip_lines", "The table starts on line %d; what is above it (%.40q) is left out.", s[start].Line, s[0].text()).
			Or("Start the table elsewhere", "")
	}
	if rival > 0 && !r.layout.AllowLong && r.layout.Width == 0 {
		r.askWhereItStarts(s[start], s[rival])
	}
	return s[start:]
}

// isHeadingOf weighs the signs that some rows are no part of the table below them.
func (s sample) isHeadingOf(table sample) (proven, suggested bool) {
	first, below := table[0], table[1:].without(sampleRow.isRule)
	width := usual(below, func(row sampleRow) int { return row.extent })
	// A statement for a month without payments has only its heading and its header.
	isEmpty := len(below) == 0 && first.Apart && s[len(s)-1].filled > 1 && s.readsAsHeading()
	wider, fills := all(s, first.isWiderThan), width == first.extent || isEmpty
	switch {
	case first.filled == 1:
		return first.Apart && fills && table.contrasts(), false
	case !table.couldBeHeader():
		// Above a table without a header, only titles that are set off are certain.
		titled := all(s, func(row sampleRow) bool { return row.filled == 1 })
		return titled && first.Apart, fills && all(s, first.overhangs)
	}
	contrasts, usualNames := table.contrasts(), first.namedShare() >= 0.5
	named := contrasts || usualNames
	marked := first.Apart || s.readsAsHeading()
	switch {
	case wider:
		return named || marked && fills, fills
	case len(s) == 1:
		// A single row as wide as the table may be its header, above units.
		namesBelow := first.filled > 2 && first.namedShare() == 1 && s[0].namedShare() == 0 && !strings.EqualFold(first.texts[0], first.texts[1])
		return named && first.Apart && !slices.ContainsFunc(first.texts[1:], unitName.MatchString), namesBelow
	}
	// Labels above the header, where numbers or dates are below it, are a sign too.
	unlike := contrasts && s[1].class(0) == word && below.class(0) > word
	return named && marked, unlike || first.namedShare() == 1
}

// isWiderThan allows for a header that leaves one column unnamed, and for a second row of names that leaves out the first.
func (r sampleRow) isWiderThan(row sampleRow) bool {
	return row.extent < r.extent || row.filled < r.filled-1 && row.indent >= r.indent || row.filled > 1 && row.isText()
}

// overhangs reports whether a row has more values than another could name.
func (r sampleRow) overhangs(row sampleRow) bool {
	return r.extent > min(row.extent+1, len(row.Cells))
}

// readsAsHeading reports lines of text, or labels and values of which most have the labels of a heading.
func (s sample) readsAsHeading() bool {
	pairs := s.without(sampleRow.isText)
	return len(pairs) == 0 || countOf(pairs, sampleRow.hasHeadingLabel)*2 > len(pairs)
}

// holdsTable reports rows that start with usual names, or among which are several that agree.
// So do a heading's labels and values, and above a wider table it takes a header to tell them apart.
func (s sample) holdsTable(widthBelow int) bool {
	const mostPairs = 8
	for i := range s {
		block := s[i:].block().without(sampleRow.isText)
		if len(block) < 2 || block.readsAsHeading() {
			continue
		}
		first, below := block[0], block[1:min(len(block), 4)]
		hasHeader := first.hasOnlyWords() && len(below) > 1 && all(below, below[0].agreesWith)
		hasNone := i == 0 && !first.hasOnlyWords() && all(below, first.agreesWith)
		standsApart := widthBelow > 2 || slices.ContainsFunc(below, sampleRow.hasHeadingLabel)
		arePairs := first.filled == 2 && first.class(0) == word && standsApart && len(block) <= mostPairs && !block.contrasts()
		if (hasHeader || hasNone) && !arePairs {
			return true
		}
	}
	return s[0].namedShare() == 1
}

// askWhereItStarts offers the two rows that may be the header.
func (r *Reader) askWhereItStarts(first, rival sampleRow) {
	question := r.notes.Ask("skip_lines", "Line %d (%.40q) may not belong to the rows from line %d (%.40q) on. Where does the table start?",
		first.Line, first.text(), rival.Line, rival.text())
	question.Remedies = []fault.Remedy{startOn(rival), startOn(first)}
	if len(first.Cells) == 1 && !r.layout.Sheet {
		question.Remedies = append(question.Remedies, OneColumn)
	}
}

// startOn is the remedy of taking a row for the table's first.
func startOn(row sampleRow) fault.Remedy {
	return note.Set(fmt.Sprint("Start the table on line ", row.Line), "skip_lines", fmt.Sprint(row.Line-1))
}
