package table

import (
	"fmt"
	"slices"

	"sluice/connectors/format/note"
	"sluice/db/fault"
)

// A table starts within maxTitleRows, and a heading has at most so many labels that are not known as a heading's.
const maxTitleRows, maxHeadingRows = 60, 25

// start counts the rows above the table. rival is the place of a later row that may be its header instead, or 0.
func (s sample) start() (start, rival int) {
	for next := 1; next < min(len(s), maxTitleRows); next++ {
		if !s[next].Apart && !s[next].hasOnlyWords() && slices.Equal(s[next].classes, s[next-1].classes) {
			continue // Most rows are plainly more of the same.
		}
		if !s[next].isText() && slices.Equal(s[next].texts, s[start].texts) {
			break // Another page starts here.
		}
		above, table := s[start:next], s[next:].block()
		proven, suggested := above.isHeadingOf(table)
		if !proven && !suggested {
			continue
		}
		isSecond := above.holdsTable(table[0]) || rival > 0 && s[rival:next].holdsTable(table[0])
		switch {
		case isSecond && slices.ContainsFunc(s[start+1:next+1], sampleRow.isApart):
			// It is asked about as another table.
			return start, rival
		case proven && !isSecond:
			start, rival = next, 0
		case rival == 0 && len(table) > 1 && !table[0].Apart && !table[1].Apart:
			rival = next
		}
	}
	return start, rival
}

// isHeadingOf weighs the signs that some rows are no part of the table below them, and that its first row is its header.
func (s sample) isHeadingOf(table sample) (proven, suggested bool) {
	if !table.agrees() {
		return false, false
	}
	header, worded := table[0], s.isWordedAsHeading()
	titled := worded && (header.Apart || s.all(sampleRow.isComment))
	filled := len(table) == 1 || table[1:].extent() >= header.extent
	overhangs := filled && s.all(header.overhangs)
	signs := count(header.Apart, table.contrasts(), header.namedShare() >= 0.5)
	switch {
	case header.filled == 1:
		return titled && s.all(sampleRow.hasOnlyWords) && table.contrasts() && table[1:].extent() == header.extent, false
	case !table.couldBeHeader() || header.isText() && !table.contrasts():
		isTitle := func(row sampleRow) bool { return row.isText() && (row.filled < header.filled || row.isComment()) }
		return titled && s.all(isTitle), overhangs || worded && s[0].hasNumber() && table.clashesWith(s[0])
	case s.all(header.isWiderThan):
		return signs+count(filled, titled || worded && (len(s) < header.filled || s[0].filled > 1)) > 1, filled || signs > 0
	}
	// Rows as wide as the table may be its own, and a single one right above it is its header.
	unlike := worded || len(s) == 1 && s[0].hasNumber() && header.Apart || s.all(func(row sampleRow) bool { return header.isWiderThan(row) || table[1:].clashesWith(row) })
	mayBeHeading := len(s) > 1 || header.Apart || s[0].hasNumber()
	betterNamed := header.namedShare() > max(0.5, s[0].namedShare())
	proven = mayBeHeading && unlike && signs > 1 && !slices.ContainsFunc(header.texts, isUnit)
	return proven, betterNamed || mayBeHeading && (count(unlike)+signs > 1 || worded && s[len(s)-1].filled > 1)
}

// isWordedAsHeading reports lines of text, or labels and values of which most have the labels of a heading.
func (s sample) isWordedAsHeading() bool {
	var pairs, others int
	for _, row := range s {
		pairs += count(row.filled > 1)
		others += count(!row.readsAsHeading())
		if others > 1 && others == pairs {
			return false // It starts as a table does.
		}
	}
	return others == 0 || others*2 < pairs
}

// isWiderThan reports whether a header has columns that a row above it lacks, unless that row has the names which it leaves blank.
func (r sampleRow) isWiderThan(row sampleRow) bool {
	completes := !r.Apart && !row.isText() && row.hasOnlyWords() && len(row.Cells) <= len(r.Cells) && row.indent < r.indent
	return row.isText() && row.filled > 1 || !completes && (row.extent < r.extent || row.filled < r.filled-1)
}

// overhangs reports whether a row has more values than another could name. One column may lack its name.
func (r sampleRow) overhangs(row sampleRow) bool {
	return r.extent > row.extent+1 || r.extent > len(row.Cells) && row.Source != nil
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

// holdsTable tells a table from the labels and values, or the one row of details, that reports put above theirs.
func (s sample) holdsTable(next sampleRow) bool {
	if len(s) == 0 || s[0].isText() {
		return len(s) > 0 && s[1:].holdsTable(next)
	}
	block := s.block()
	header, rows := block[0], block[1:].without(func(row sampleRow) bool { return row.isText() && row.filled != 1 })
	asWide := header.filled >= next.filled && len(rows) > 0
	hasColumns := (header.filled > 2 || header.namedShare() == 1) && (asWide || len(rows) > 1)
	// The values of a heading are few, or of mixed classes.
	listsWords := (asWide || len(rows) > 3) && rows.all(sampleRow.hasOnlyWords)
	listsValues := (asWide || len(rows) > 2 || header.namedShare() > 0) && (rows.isUniform(header.indent) || rows.isUniform(header.indent+1))
	isList := len(rows) > 1 && (listsWords || listsValues)
	headed := header.hasOnlyWords() || len(rows) > 1 && block.couldBeHeader()
	isTable := len(rows) >= maxHeadingRows || (headed || len(rows) > 3) && (hasColumns || isList)
	return isTable && !block.isWordedAsHeading() || s[len(block):].holdsTable(next)
}

// isUniform reports whether more than two thirds of a column's cells are numbers, dates or links alike.
func (s sample) isUniform(column int) bool {
	usual := s.class(column)
	others := s.without(func(row sampleRow) bool { return row.class(column) == usual || row.class(column) == empty })
	return usual > word && len(others)*3 < len(s)
}

// askWhereItStarts offers the two rows that may be the header.
func (r *Reader) askWhereItStarts(first, rival sampleRow) {
	question := r.notes.Ask("skip_lines", "Line %d (%.40q) may not belong to the rows from line %d (%.40q) on. Where does the table start?",
		first.Line, first.text(), rival.Line, rival.text())
	question.Remedies = []fault.Remedy{startOn(rival), startOn(first)}
	if len(r.names) == 1 && rival.Source != nil {
		question.Remedies = append(question.Remedies, OneColumn)
	}
}

// startOn is the remedy of taking a row for the table's first.
func startOn(row sampleRow) fault.Remedy {
	return note.Set(fmt.Sprint("Start the table on line ", row.Line), "skip_lines", fmt.Sprint(row.Line-1))
}
