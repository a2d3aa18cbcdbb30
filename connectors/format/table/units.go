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
	if row.Apart || len(below) > 0 && below[0].Apart && below[0].hasOnlyWords() {
		return data
	}
	rows := slices.Concat(sample{row}, below)
	labels, units, texts := r.wordsAbove(row, rows.block()[1:])
	if !row.hasOnlyWords() {
		return secondHeader.given(false, units > 1 || nameless && slices.Contains(row.classes, year) && rows.couldBeHeader())
	}
	names := row.namedShare()
	proven := units > 0 && units*2 >= len(labels) && texts == 0 && len(r.shown) > 1 && (nameless || names < 1)
	// A row of data says the same of each value that it lacks, as in "absent, absent".
	several := len(labels) > 1 && (texts == 0 || len(slices.Compact(slices.Clone(labels))) > 1)
	return secondHeader.given(proven, units > 0 || several || len(labels) > 0 && nameless || slices.ContainsFunc(labels, isColumnName))
}

// wordsAbove returns a row's words that stand above numbers or dates, how many of them are units, and how many other words may be data.
func (r *Reader) wordsAbove(row sampleRow, below sample) (labels []string, units, texts int) {
	values := below.without(func(other sampleRow) bool { return r.mayEnd(other) || other.hasOnlyWords() && len(r.shown) > 1 })
	for _, column := range r.shown {
		if row.class(column) != word || roughAmount.MatchString(row.texts[column]) {
			continue
		}
		text, usual := strings.TrimSpace(row.texts[column]), values.class(column)
		hasUnit := unitName.MatchString(text)
		typed := usual.isTyped() || usual == empty && hasUnit && row.indent > r.header.indent
		if typed && values.all(func(other sampleRow) bool { return other.class(column) != word }) {
			labels, units = append(labels, text), units+count(hasUnit)
		} else {
			texts += count(!hasUnit && !isColumnName(text))
		}
	}
	return labels, units, texts
}
