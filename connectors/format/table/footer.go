package table

import (
	"regexp"
	"slices"
	"strings"
)

// footerPhrase is how the lines below reports start.
var footerPhrase = regexp.MustCompile(`(?i)^(` +
	`(data )?(sources?|notes?|quelle|stand|fuente|fonte|disclaimer|filters?|applied filters|totals?|records?|rows?|count)\s*:|` +
	`(report |data |last )?(generated|exported|printed|created|downloaded|extracted|updated|prepared|run)(:| (on|at|by|from|date|time)\b)|` +
	`(opening|closing|ending) balance\b|end of (report|file|data|statement)\b|page \d+\s*($|of |/)|` +
	`copyright (\d|\(c\)|©)|confidential\s*($|[-–:.])|©|sep=|[*#]+ |\(?\d+ (rows?|records?)\b)`)

// footerKind judges a remark that has no data below it. A row of data may hold nothing
// but a name, and a name may be anything, so one sign alone only raises a question.
func (r *Reader) footerKind(row sampleRow, below sample, pageFollows bool) aside {
	if pageFollows && r.repeatsTitle(row) {
		return footer
	}
	fits, worded, unlike := r.fits(row), r.isWordedAsFooter(row), r.isUnlikeData(row)
	likeData := !unlike && row.filled == len(r.shown) && (row.filled == 1 || !row.isText())
	if likeData || fits && slices.ContainsFunc(r.first, r.isRemark) {
		unusual := worded && len(r.first) > 0 && !r.isWordedAsFooter(r.first[0])
		return footer.given(false, unusual || r.setOff && (worded || row.isSentence()))
	}
	amongProse := row.isSentence() || r.above == footer || slices.ContainsFunc(below, r.isWordedAsFooter)
	proven := worded && (r.setOff || pageFollows || unlike) || unlike && r.setOff && amongProse && r.hasData
	// A short row with no other sign stays invalid, since the file may be cut off.
	return footer.given(proven, worded || r.setOff || unlike && (fits || row.isSentence()))
}

// isComment reports whether a row is marked as the lines above the table are, and as its rows are not.
func (r *Reader) isComment(row sampleRow) bool {
	return row.isComment() && !r.fits(row) && r.Titled() && r.titles[0].isComment() && !slices.ContainsFunc(r.first, sampleRow.isComment)
}

// isSentence reports more words than most names have.
func (r sampleRow) isSentence() bool { return len(strings.Fields(r.text())) >= 4 }

// isRemark reports whether a row is a line of text or a label with its value, and not values in the table's columns.
func (r *Reader) isRemark(row sampleRow) bool {
	switch {
	case row.class(row.indent) != word || len(r.shown) == 0:
		return false
	case len(r.shown) == 1:
		return r.isWordedAsFooter(row)
	case row.isLabelled():
		return false
	case row.isText(), r.repeatsTitle(row):
		return true
	case row.filled > max(2, len(r.shown)/2):
		return false
	case row.filled == len(r.shown):
		return (row.Apart || r.isUnlikeData(row)) && r.isWordedAsFooter(row)
	}
	return r.isUnlikeData(row) || r.isWordedAsFooter(row)
}

func (r *Reader) repeatsTitle(row sampleRow) bool {
	return slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.text() == row.text() })
}

func (r *Reader) isWordedAsFooter(row sampleRow) bool {
	text := row.firstText()
	return footerPhrase.MatchString(text) || row.isRule() || row.filled > 1 && strings.HasSuffix(text, ":") ||
		slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.firstText() == text })
}

// isUnlikeData reports a remark that has the wrong number of cells, or starts where the table has numbers or dates.
func (r *Reader) isUnlikeData(row sampleRow) bool {
	return !r.fits(row) || row.indent == r.shown[0] && r.typical.class(row.indent).isTyped() && len(r.first) > 1
}
