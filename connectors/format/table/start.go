package table

import (
	"fmt"
	"regexp"
	"slices"

	"sluice/connectors/format/note"
	"sluice/db/fault"
)

// A table starts within maxTitleRows, and labels with their values are no heading if there are more than maxHeadingRows.
const maxTitleRows, maxHeadingRows = 60, 20

// headingLabel is what the headings of reports and statements call their values.
var headingLabel = regexp.MustCompile(`(?i)^(report|title|account|statement|iban|bank|holder|currency|period|from|to|date|generated|exported|created|` +
	`(opening|closing) balance|konto\pL*|zeitraum|währung)\b|:$`)

func (r sampleRow) isHeading() bool {
	return (r.filled <= 2 || !r.hasOnlyWords()) && headingLabel.MatchString(r.firstText())
}

// start counts the rows above the table. The table is a block of rows that
// agree with each other and not with the rows above. If those are a table
// themselves, they are the first of two.
func (s sample) start() int {
	start := 0
	for next := 1; next < min(len(s), maxTitleRows); next++ {
		above, block := s[start:next], s[next:].block()
		if above.isHeadingOf(block) {
			start = next
		} else if block.standsApartFrom(above) {
			if above.holdsTable(block) {
				break
			}
			start = next
		}
	}
	return start
}

// isWordedAsHeading reports a few rows that start as a heading does, and go on so in a fair part.
func (s sample) isWordedAsHeading() bool {
	others := len(s[1:].without(sampleRow.isHeading))
	return (s[0].isText() || s[0].isHeading()) && others*4 < (len(s)-1)*3 && len(s) <= maxHeadingRows
}

// isHeadingOf reports labels and values above a table whose width need not set it apart: they are worded as a heading, or are words above dates.
func (s sample) isHeadingOf(block sample) bool {
	header := block[0]
	if len(block) < 2 || header.isText() || !header.hasOnlyWords() {
		return false
	}
	if header.Apart && s.isWordedAsHeading() {
		return true
	}
	labels := s.all(func(r sampleRow) bool {
		return r.filled <= 2 && r.class(r.indent) == word && r.firstText() != header.firstText()
	})
	unlike := header.filled == 2 && block[1].class(header.indent).isTyped() && block[1].class(header.extent-1).isTyped()
	return labels && unlike && !isUnit(header.texts[header.extent-1]) && (header.Apart || len(s) > 1) && !s[1:].isList(true)
}

// isList tells the rows of a table of two columns from a heading: they are many, or their values are all typed or all words.
func (s sample) isList(typed bool) bool {
	alike := s.all(func(r sampleRow) bool { return r.filled == 1 || r.class(r.extent-1).isTyped() == typed })
	return len(s) > maxHeadingRows || len(s) > 1 && (alike || s.class(s[0].indent).isTyped())
}

// standsApartFrom reports whether a block is a table to which none of the rows above belongs.
func (s sample) standsApartFrom(above sample) bool {
	first, onlyText := s[0], above.all(sampleRow.isText)
	switch {
	case first.filled < 2:
		return first.Apart && onlyText && above.all(sampleRow.hasOnlyWords) && s.contrasts() && s[1:].extent() == first.extent
	case slices.ContainsFunc(above, s.couldInclude) || !s.agrees():
		return false
	case !s.couldBeHeader():
		return onlyText && (first.Apart || above.all(sampleRow.isComment))
	case s.contrasts():
		return true
	case first.Apart:
		return onlyText || len(s) > 1 && s[1:].extent() == first.extent
	}
	// Neither a blank row nor the values set these words apart, so they may go on a list whose first rows say less.
	saysLess := func(r sampleRow) bool {
		return r.filled < first.filled && (r.filled*2 <= first.filled || r.isText() || !r.hasOnlyWords())
	}
	return !first.isText() && above.all(saysLess) && (first.filled > 2 || len(above) == 1 || above.all(sampleRow.isComment))
}

// agrees reports whether the first row has the width of most rows below it.
func (s sample) agrees() bool {
	first, below := s[0], s[1:].without(sampleRow.isRule)
	if len(below) == 0 || len(below[0].Cells) == len(first.Cells) && below[0].extent == first.extent {
		return true
	}
	// A sheet does not store a row's empty last cells.
	cutShort := first.Source != nil && below.width() < first.extent
	return !cutShort && below.extent() <= max(len(first.Cells), first.extent+1)
}

// couldInclude reports whether a row above a block could be its header, or one of its rows.
func (s sample) couldInclude(row sampleRow) bool {
	first := s[0]
	// A header of two rows has a name in the first for a column that the second leaves blank.
	if !first.Apart && !row.isText() && row.hasOnlyWords() && len(row.Cells) <= len(first.Cells) && row.indent < first.indent {
		return true
	}
	if row.extent < first.extent || row.filled < first.filled-1 || row.filled > 1 && row.isText() {
		return false
	}
	otherWidth := row.Source != nil && len(row.Cells) != len(first.Cells)
	return !first.Apart || !s.contrasts() || !otherWidth && (row.hasOnlyWords() || !s[1:].clashesWith(row))
}

// holdsTable tells a table from the labels and values, or the short summary, that reports put above theirs.
func (s sample) holdsTable(next sample) bool {
	if len(s) < 2 {
		return false
	}
	block := s.block()
	header, rows := block[0], block[1:]
	switch {
	case header.isText() || !block.couldBeHeader() || !block.agrees() || rows.all(sampleRow.isText):
	case header.filled >= next[0].filled, header.filled > 2 && len(rows) > 1:
		return true
	case !block.isWordedAsHeading() && count(rows.isList(true) || rows.isList(false), len(rows) >= len(next)-1, len(rows) >= 8) > 1:
		return header.extent-header.indent == 2
	}
	gap := slices.IndexFunc(s[1:], func(r sampleRow) bool { return r.Apart })
	return gap >= 0 && s[1+gap:].holdsTable(next)
}

// clashesWith reports whether a row has a word where these have numbers or dates, or the other way round.
func (s sample) clashesWith(row sampleRow) bool {
	return row.has(func(column int, c class) bool {
		return c == word && s.class(column).isTyped() || c.isTyped() && s.class(column) == word
	})
}

// rivalHeader returns the place of a row that may be the header in place of the first, or 0.
func (s sample) rivalHeader() int {
	// A label with a figure is no header of the words below a blank row.
	if len(s) > 2 && s[1].Apart && s[1].hasOnlyWords() && !s[1].isText() && s[0].hasNumber() {
		return 1
	}
	for at := 2; at < min(len(s)-1, maxTitleRows); at++ {
		row := s[at]
		if !row.hasOnlyWords() || row.filled < s[0].filled || row.text() == s[0].text() {
			continue
		}
		if !row.isHeading() && s[:at].all(sampleRow.isHeading) {
			return at
		}
		if s[at:].contrasts() {
			return at * count(s[1:at].all(s[at+1:].clashesWith))
		}
	}
	// Otherwise the header may be too narrow for most rows below it.
	header, below := s[0], s[1:]
	extent := below.extent()
	narrow := below.without(func(row sampleRow) bool { return row.extent >= extent })
	tooLong := extent > len(header.Cells) && header.Source != nil
	if len(narrow)*2 >= len(below) || !tooLong && extent < header.extent+2 {
		return 0
	}
	return slices.IndexFunc(s, func(row sampleRow) bool { return row.extent >= extent })
}

// checkStart asks where the table starts if its header has a rival.
func (r *Reader) checkStart(s sample) {
	at := s.block().rivalHeader()
	if at == 0 {
		return
	}
	question := r.notes.Ask("skip_lines", "Line %d (%.40q) does not fit as the header of the rows from line %d (%.40q) on. Where does the table start?",
		s[0].Line, s[0].text(), s[at].Line, s[at].text())
	question.Remedies = []fault.Remedy{startOn(s[at]), startOn(s[0])}
	if len(r.names) == 1 && s[at].Source != nil {
		question.Remedies = append(question.Remedies, OneColumn)
	}
}

// startOn is the remedy of taking a row for the table's first.
func startOn(row sampleRow) fault.Remedy {
	return note.Set(fmt.Sprint("Start the table on line ", row.Line), "skip_lines", fmt.Sprint(row.Line-1))
}
