package table

import (
	"maps"
	"slices"
	"strings"
)

// unitsKind leaves out the row below a header if it has units above numbers, and doubts one with other words or years there.
func (r *Reader) unitsKind(row sampleRow) aside {
	nameless := row.indent > r.header.indent
	// Programs underline a header, and a dash is how a row of units says that a column has none.
	underlines := row.isRule() && (len(row.Cells) == 1 || row.filled >= r.header.filled)
	if underlines || nameless && strings.Trim(row.text(), "- ") == "" {
		return secondHeader
	}
	var units, texts int
	// A row of data says the same of each value that it lacks, as in "absent, absent", so equal labels count once.
	labels := map[string]bool{}
	for i, text := range row.texts {
		isUnit := unitName.MatchString(strings.TrimSpace(text))
		switch {
		case row.class(i) != word || roughAmount.MatchString(text):
		case !r.typical.class(i).isTyped():
			texts += count(!isUnit && !columnName.MatchString(text))
		case isUnit:
			units++
		default:
			labels[text] = true
		}
	}
	if !row.hasOnlyWords() {
		return secondHeader.given(false, units > 1 || nameless && row.class(row.indent) == year)
	}
	// Beside a name, one such word may be a value.
	enough := units+len(labels)+count(nameless) > 1
	isNamed := slices.ContainsFunc(slices.Collect(maps.Keys(labels)), columnName.MatchString)
	return secondHeader.given(enough && units > 0 && texts == 0, enough || units > 0 || isNamed)
}
