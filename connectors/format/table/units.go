package table

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"sluice/db/fault"
)

// unitPattern matches anything in brackets, anything with a sign that only units have, and the common units.
var unitPattern = regexp.MustCompile(`^([(\[].*[)\]]|[^1-9]{0,8}[%°µμ²³‰\p{Sc}][^1-9]{0,8}|(in )?(` +
	`[kcmdnMGT]?(m[23]?|g|l|L|s|t|W|Wh|V|A|Ah|J|N|Nm|Hz|B|bar|cal|mol|Pa)|hPa|[hdCFK]|min|in|ft|mi|lbs?|oz|gal|psi|rpm|[mk]ph|kn|pp[mb]|dB|ha|deg ?[CF]?|UTC|` +
	`USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|` +
	`(?i:units?|pcs|pieces|each|count|percent|years?|months?|days?|h(ou)?rs?|minutes?|sec(ond)?s?|(met|lit)(er|re)s|(kilo)?grams|text|dollars|euros?|stück|[ymdhs]{2,4}([-/.: ][ymdhs]{2,4})+)` +
	`)\.?(/\pL{1,4}\d?)?)$`)

// amountPattern matches a value that is no plain number, such as "< 10%", $1.2M or $8/user.
var amountPattern = regexp.MustCompile(`^[<>≤≥~] ?\p{Sc}?\d|^\p{Sc} ?[1-9]`)

// settleSecondHeader leaves out a row of units and a rule, if they are right below the header.
func (r *Reader) settleSecondHeader(header sampleRow) {
	for range 2 {
		if len(r.pending) == 0 {
			return
		}
		row := r.pending[0]
		var answers []fault.Remedy
		if row.filled >= header.filled && r.layout.FindTitles {
			answers = append(answers, startOn(row))
		}
		if !r.leavesOut(r.secondHeaderKind(header, row), row, answers...) {
			return
		}
		r.pending = r.pending[1:]
		r.skipped++
	}
}

// secondHeaderKind judges a first row that has only words, above columns that otherwise have only numbers or dates.
func (r *Reader) secondHeaderKind(header, row sampleRow) aside {
	if len(r.names) > 1 && row.isRule() && row.underlines(header) {
		return secondHeader
	}
	if row.indent > header.indent && strings.Trim(row.text(), "- ") == "" && !row.isRule() {
		return secondHeader // A dash is how such rows say that a column has no unit.
	}
	if r.pending.couldBeHeader() && row.class(header.indent) == empty && slices.Contains(row.classes, year) {
		return secondHeader.inDoubt()
	}
	if !row.hasOnlyWords() || row.Apart {
		return data
	}
	below := r.pending[1:]
	// labels counts the words above numbers or dates, and texts those above words.
	var labels, units, texts, textColumns int
	for _, column := range r.shown {
		hasWord := row.class(column) == word && !amountPattern.MatchString(strings.TrimSpace(row.texts[column]))
		isUnit := hasWord && unitPattern.MatchString(strings.TrimSpace(row.texts[column]))
		typed := below.class(column).isTyped() && below.all(func(other sampleRow) bool {
			return other.class(column) != word || other.filled == 1 && len(r.shown) > 1 || other.hasOnlyWords() && other.filled > 1 || other.isLabelled()
		})
		if typed {
			labels += count(hasWord)
			units += count(isUnit)
		} else {
			textColumns++
			texts += count(hasWord && !isUnit)
		}
	}
	switch {
	case labels == 0:
		return data
	case units == labels && (units > 1 || texts == 0 && len(r.shown) > 1), units > 0 && units*2 >= labels && labels > 1 && texts == 0:
		return secondHeader
	case units > 0, labels > 1, texts == 0 && textColumns > 0, row.isRule():
		return secondHeader.inDoubt()
	}
	return data
}

// underlines tells a rule that a program drew from dashes that stand for missing values:
// it is one cell, or Markdown's, or has its delimiters right below the header's.
func (r sampleRow) underlines(header sampleRow) bool {
	if r.Source == nil || len(r.Cells) > 1 && r.filled != header.filled {
		return false
	}
	lined := true
	for i, c := range r.Source {
		lined = lined && (c == '-' || c == '=' || i < len(header.Source) && c == header.Source[i])
	}
	return lined || len(r.Cells) == 1 || bytes.ContainsRune(r.Source, '|')
}
