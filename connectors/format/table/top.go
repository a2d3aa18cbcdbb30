package table

import (
	"bytes"
	"slices"
	"strings"
)

// settleTop looks at the rows right below the header.
func (r *Reader) settleTop(names sampleRow) {
	drop := func(kind aside, found bool) {
		if found && r.leavesOut(kind, r.pending[0]) {
			r.pending, r.skipped = r.pending[1:], r.skipped+1
		}
	}
	ruled := len(r.names) > 1 && len(r.pending) > 0 && r.pending[0].isRule()
	drawn := ruled && r.pending[0].underlines(names)
	drop(headerRule, drawn)
	drop(secondHeader, ruled && !drawn || r.pending.startsWithLabels())
	drop(totalsRow, r.pending.startsWithTotals())
}

// isRule reports whether the row is a line such as ---+---, which programs draw in tables.
func (r sampleRow) isRule() bool {
	text := r.text()
	return strings.Trim(text, "-=+:| ") == "" && (strings.Contains(text, "---") || strings.Contains(text, "==="))
}

// underlines tells a rule that a program drew from dashes that stand for missing values:
// it is one cell, or Markdown's, or has its delimiters right below the header's.
func (r sampleRow) underlines(names sampleRow) bool {
	if r.Source == nil || len(r.Cells) > 1 && r.filled != names.filled {
		return false
	}
	lined := true
	for i, c := range r.Source {
		lined = lined && (c == '-' || c == '=' || i < len(names.Source) && c == names.Source[i])
	}
	return lined || len(r.Cells) == 1 || bytes.ContainsRune(r.Source, '|')
}

// startsWithLabels reports whether the first row has only words, such as units,
// above columns that otherwise hold only numbers or dates.
func (s sample) startsWithLabels() bool {
	if len(s) < 3 || slices.Max(s[0].classes) > word {
		return false
	}
	labelled := false
	for column, class := range s[0].classes {
		if class == word && s[1:].class(column) > link {
			if slices.ContainsFunc(s[1:], func(r sampleRow) bool { return r.class(column) == word && r.filled > 1 && !r.isLabelled() }) {
				return false
			}
			// A dash is a unit only in a row that has nothing else.
			labelled = labelled || !isNullMarker(s[0].texts[column]) || s[0].class(0) == empty
		}
	}
	return labelled
}
