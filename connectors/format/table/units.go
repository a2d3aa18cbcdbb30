package table

import (
	"regexp"
	"slices"
	"strings"
)

// roughAmount matches a value that is no plain number, such as "< 10%", $1.2M or $8/user.
var roughAmount = regexp.MustCompile(`^[<>≤≥~] ?\p{Sc}?\d|^\p{Sc} ?[1-9]`)

// secondHeaderKind judges a first row that has only words, above columns that otherwise have only numbers or dates.
func (r *Reader) secondHeaderKind(row sampleRow, below sample) aside {
	// Programs underline a header, and a dash is how a row of units says that a column has none.
	underlines := row.isRule() && len(r.shown) > 1 && (len(row.Cells) == 1 || row.filled >= r.header.filled)
	nameless := row.indent > r.header.indent
	if underlines || nameless && strings.Trim(row.text(), "- ") == "" {
		return secondHeader
	}
	if !row.hasOnlyWords() || row.Apart || len(below) > 0 && below[0].Apart && below[0].hasOnlyWords() {
		return secondHeader.given(false, nameless && slices.Contains(row.classes, year) && slices.Concat(sample{row}, below).couldBeHeader())
	}
	values := slices.Concat(sample{row}, below).block()[1:].without(func(other sampleRow) bool { return r.mayEnd(other) || other.hasOnlyWords() && len(r.shown) > 1 })
	// labels counts the words above numbers or dates, and texts the other words that are no units.
	var labels, units, texts int
	for _, column := range r.shown {
		if row.class(column) != word || roughAmount.MatchString(row.texts[column]) {
			continue
		}
		hasUnit := unitName.MatchString(strings.TrimSpace(row.texts[column]))
		if usual := values.class(column); (usual.isTyped() || usual == empty && nameless && hasUnit) && values.all(func(other sampleRow) bool { return other.class(column) != word }) {
			labels, units = labels+1, units+count(hasUnit)
		} else {
			texts += count(!hasUnit)
		}
	}
	proven := units > 1 && units == labels || units > 0 && units*2 >= labels && texts == 0 && len(r.shown) > 1
	names := row.namedShare()
	return secondHeader.given(proven && (nameless || names < 1), units > 0 || labels > 1 || labels > 0 && (nameless || names >= 0.5))
}
