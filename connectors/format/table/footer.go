package table

import (
	"slices"
	"strings"
)

// sentenceWords is more words than most names have.
const sentenceWords = 5

// isRemark reports a row that does not agree with the table: a line of text, or one whose first word is out of place.
func (r *Reader) isRemark(row sampleRow) bool {
	switch {
	case len(r.shown) == 1, row.isRule(), r.repeatsTitle(row):
		return r.isWordedAsFooter(row)
	case row.class(row.indent) != word:
		return false
	}
	isShort := row.filled <= max(2, len(r.shown)/2)
	return row.isText() || r.startsAmongValues(row) || isShort && r.isWordedAsFooter(row)
}

// footerKind leaves out prose that ends the data and has two of three signs: it is set off, out of place, and worded as a footer.
// Any other remark is in doubt, unless it may be a name whose values are null.
func (r *Reader) footerKind(row sampleRow, at place) aside {
	worded := r.isWordedAsFooter(row)
	misplaced := !r.fits(row) || r.startsAmongValues(row)
	words := len(strings.Fields(row.text()))
	prose := worded || row.isText() && (words >= sentenceWords || r.followsAside())
	headsPage := (r.repeatsTitle(row) || worded && row.isText()) && slices.ContainsFunc(r.pending, r.header.isRow)
	isUsual := slices.ContainsFunc(r.first, func(other sampleRow) bool { return other.Line != row.Line && r.isRemark(other) })
	switch {
	case at.last && headsPage:
		return footer
	case !r.fits(row) && !at.setOff:
		// Unless it is prose, a short row stays invalid, since the file may be cut off.
		return footer.given(at.last && worded, at.last && prose)
	case !at.last, isUsual && r.fits(row):
		return footer.given(false, at.setOff || at.last && worded || misplaced && row.isText())
	case !misplaced && row.filled == len(r.shown):
		return footer.given(false, at.setOff || worded)
	}
	signs := count(at.setOff, misplaced, worded)
	mayBeName := words == 1 || len(r.shown) == 2 || !r.hasData
	return footer.given(prose && signs > 1, prose || signs > 0 || !mayBeName)
}

// startsAmongValues reports a row whose first value stands in a column of numbers or dates.
func (r *Reader) startsAmongValues(row sampleRow) bool {
	return len(r.first) > 1 && r.typical.class(row.indent).isTyped()
}

func (r *Reader) repeatsTitle(row sampleRow) bool {
	return slices.ContainsFunc(r.titles, func(title sampleRow) bool { return slices.Equal(title.texts, row.texts) })
}

// isWordedAsFooter counts a label with a colon, and a title, which may come again on each page.
func (r *Reader) isWordedAsFooter(row sampleRow) bool {
	text := row.firstText()
	isTitle := slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.firstText() == text })
	isLabel := row.filled > 1 && strings.HasSuffix(text, ":")
	return isTitle || isLabel || row.isRule() || footerPhrase.MatchString(text)
}
