package table

import (
	"slices"
	"strings"
)

// sentenceWords is more words than most names have.
const sentenceWords = 5

// isRemark reports a line of text, or a row that is unlike the data in how it starts and in what it lacks.
func (r *Reader) isRemark(row sampleRow) bool {
	isStray := r.startsAmongValues(row) && (row.Apart || r.lacksValue(row))
	isText := len(r.shown) > 1 && row.class(row.indent) == word && (row.isText() || isStray)
	return isText || row.filled < max(3, len(r.shown)) && r.isWordedAsFooter(row)
}

// footerKind leaves out prose that ends the data and has two of three signs: it is set off, out of place, and worded as a footer.
// Any other remark is in doubt, unless it may be a name whose values are null.
func (r *Reader) footerKind(row sampleRow, at place) aside {
	worded := r.isWordedAsFooter(row)
	misplaced := !r.fits(row) || r.startsAmongValues(row)
	words := len(strings.Fields(row.text()))
	below := r.pending[:min(len(r.pending), 1)]
	amongProse := r.followsAside() || slices.ContainsFunc(below, r.isWordedAsFooter)
	prose := worded || row.isText() && (words >= sentenceWords || amongProse)
	isUsual := slices.ContainsFunc(r.first, func(other sampleRow) bool { return other.Line != row.Line && r.isRemark(other) })
	signs := count(at.setOff || slices.ContainsFunc(below, r.header.isRow), misplaced, worded || r.above == totalsRow)
	switch {
	case !r.fits(row) && !at.setOff && !prose:
		// The row stays invalid, since the file may be cut off.
		return data
	case !at.last, !misplaced && (isUsual || row.filled == len(r.shown)):
		return footer.given(false, at.setOff || (at.last || !r.hasData) && worded || r.startsAmongValues(row) && (row.isText() || !r.hasData))
	}
	mayBeName := words == 1 || len(r.shown) == 2
	return footer.given(prose && signs > 1, prose || signs > 0 || !mayBeName)
}

// startsAmongValues reports a row whose first value stands in a column of numbers or dates.
func (r *Reader) startsAmongValues(row sampleRow) bool {
	return len(r.first) > 1 && r.typical.class(row.indent).isTyped()
}

// isWordedAsFooter counts a label with a colon, and a title, which may come again on each page.
func (r *Reader) isWordedAsFooter(row sampleRow) bool {
	text := row.firstText()
	isTitle := slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.firstText() == text })
	isLabel := row.filled > 1 && strings.HasSuffix(text, ":")
	return isTitle || isLabel || row.isRule() || footerPhrase.MatchString(text)
}
