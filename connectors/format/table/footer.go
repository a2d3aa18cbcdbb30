package table

import (
	"slices"
	"strings"
)

// footerKind judges a remark. A row of data may hold nothing but a name, and a name may be anything, so one sign only raises a question.
// below has the remarks and totals between it and the end of the table or its page, if it is last.
func (r *Reader) footerKind(row sampleRow, last, pageFollows bool, below sample) aside {
	unlike := r.isUnlikeData(row)
	worded := r.isWordedAsFooter(row) && (len(r.first) == 0 || !r.isWordedAsFooter(r.first[0]))
	amongProse := r.above == footer || r.belowTotals && row.Apart || r.setOff && slices.ContainsFunc(below, r.isWordedAsFooter)
	prose := worded || amongProse || len(strings.Fields(row.text())) >= sentenceWords
	// Where the data has rows of this shape, the shape says nothing.
	usual := r.fits(row) && r.sparse || row.filled == len(r.shown) && !unlike
	switch {
	case pageFollows && r.repeatsTitle(row), row.isComment() && !r.fits(row) && worded && r.Titled():
		return footer
	case unlike && r.fits(row) && (usual || !last):
		return footer.given(false, true)
	case usual:
		return footer.given(false, last && (worded || r.setOff))
	case !last:
		return footer.given(false, r.setOff)
	}
	// A short row with no other sign stays invalid, since the file may be cut off.
	return footer.given(count(worded, prose, unlike, r.setOff || pageFollows) > 2, prose || r.setOff || unlike && r.fits(row))
}

// tailRows is how many rows of figures a report may put below its data.
const tailRows = 5

// tailKind doubts a row of values that follows a total or a blank row, such as a tax or a balance.
// Of three signs it takes two: a total above it, a value that it lacks, and the table's end below it.
func (r *Reader) tailKind(row sampleRow) (aside, error) {
	follows := row.Apart || r.belowTotals || r.above.option == footer.option
	if !follows || !r.hasData || r.totalsLead || !r.fits(row) {
		return data, nil
	}
	below, err := r.peek(tailRows)
	ends := len(below) < tailRows && !slices.ContainsFunc(below, sampleRow.isLabelled)
	// Data has blank rows and nulls too, so below a blank row all that is left has to lack values.
	lacks := r.lacksValue(row) && (r.belowTotals || len(r.first.block()) > 2 && below.all(r.lacksValue))
	return footer.given(false, count(r.belowTotals, lacks, ends) > 1), err
}

// sentenceWords is more words than most names have.
const sentenceWords = 5

// isRemark reports whether a row is a line of text or a label with its value, and not values in the table's columns.
func (r *Reader) isRemark(row sampleRow) bool {
	switch {
	case r.repeatsTitle(row):
		return true
	case row.class(row.indent) != word || len(r.shown) == 0 || row.isLabelled():
		return false
	case len(r.shown) == 1:
		return r.isWordedAsFooter(row)
	case row.isText() || row.isStatistic():
		return row.isText()
	case row.filled == len(r.shown):
		return row.filled == 2 && r.isWordedAsFooter(row)
	}
	sparse := row.filled <= max(2, len(r.shown)/2)
	undated := r.typical.class(row.indent) == date && r.fits(row) && r.lacksValue(row)
	return r.isUnlikeData(row) && (sparse || undated) || sparse && r.isWordedAsFooter(row)
}

func (r *Reader) repeatsTitle(row sampleRow) bool {
	return slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.firstText() == row.firstText() && title.text() == row.text() })
}

func (r *Reader) isWordedAsFooter(row sampleRow) bool {
	text := row.firstText()
	return footerPhrase.MatchString(text) || row.isRule() || row.filled > 1 && strings.HasSuffix(text, ":") ||
		slices.ContainsFunc(r.titles, func(title sampleRow) bool { return title.firstText() == text })
}

// isUnlikeData reports a remark that has the wrong number of cells, or starts where the table has no words.
func (r *Reader) isUnlikeData(row sampleRow) bool {
	return !r.fits(row) || row.indent == r.shown[0] && r.typical.class(row.indent) != word && len(r.first) > 1
}
