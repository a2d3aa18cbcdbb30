package table

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// unitPattern matches anything in brackets, anything with a sign that only units have, and the common units.
var unitPattern = regexp.MustCompile(`^([(\[].*[)\]]|[^1-9]{0,8}[%°µμ²³‰\p{Sc}][^1-9]{0,8}|(in )?(` +
	`[kcmdnMGT]?(m[23]?|g|l|L|s|t|W|Wh|V|A|Ah|J|N|Nm|Hz|B|bar|cal|mol|Pa)|hPa|[hdCFK]|min|in|ft|mi|lbs?|oz|gal|psi|rpm|[mk]ph|kn|pp[mb]|dB|ha|deg ?[CF]?|UTC|` +
	`USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|` +
	`(?i:units?|pcs|pieces|each|count|percent|years?|months?|days?|h(ou)?rs?|minutes?|sec(ond)?s?|(met|lit)(er|re)s|(kilo)?grams|text|dollars|euros?|stück|[ymdhs]{2,4}([-/.: ][ymdhs]{2,4})+)` +
	`)\.?(/\pL{1,4}\d?)?)$`)

// amountPattern matches a value that is no plain number, such as "< 10%", $1.2M or $8/user.
var amountPattern = regexp.MustCompile(`^[<>≤≥~] ?\p{Sc}?\d|^\p{Sc} ?[1-9]`)

// secondHeaderKind judges a first row that has only words, above columns that otherwise have only numbers or dates.
func (r *Reader) secondHeaderKind(row sampleRow, below sample) aside {
	header := r.header.sampleRow
	// A dash is how a row of units says that a column has none.
	onlyDashes := row.indent > header.indent && strings.Trim(row.text(), "- ") == "" && !row.isRule()
	if onlyDashes || len(r.names) > 1 && row.underlines(header) {
		return secondHeader
	}
	if !row.hasOnlyWords() || row.Apart || len(below) > 0 && below[0].Apart && below[0].hasOnlyWords() {
		years := slices.Concat(sample{row}, below).couldBeHeader() && row.class(header.indent) == empty && slices.Contains(row.classes, year)
		return secondHeader.given(false, years)
	}
	values := below.without(func(other sampleRow) bool {
		return len(r.shown) > 1 && (other.isText() || other.hasOnlyWords())
	})
	// labels counts the words above numbers or dates, and texts those above words.
	var labels, units, texts, textColumns int
	for _, column := range r.shown {
		hasWord := row.class(column) == word && !amountPattern.MatchString(strings.TrimSpace(row.texts[column]))
		hasUnit := hasWord && isUnit(row.texts[column])
		if values.class(column).isTyped() && values.all(func(other sampleRow) bool { return other.class(column) != word || other.isLabelled() }) {
			labels += count(hasWord)
			units += count(hasUnit)
		} else {
			textColumns++
			texts += count(hasWord && !hasUnit)
		}
	}
	proven := units > 1 && units == labels || units > 0 && units*2 >= labels && texts == 0 && len(r.shown) > 1
	return secondHeader.given(proven, units > 0 || labels > 1 || labels > 0 && (texts == 0 && textColumns > 0 || row.isRule()))
}

func isUnit(text string) bool { return unitPattern.MatchString(strings.TrimSpace(text)) }

// underlines tells a rule that a program drew from dashes that stand for missing values: it is one cell, Markdown's, or as long as the header.
func (r sampleRow) underlines(header sampleRow) bool {
	drawn := len(r.Cells) == 1 || bytes.ContainsRune(r.Source, '|') || len(r.Source) == len(header.Source) && bytes.HasPrefix(r.Source, []byte("-"))
	return r.isRule() && r.Source != nil && drawn
}
