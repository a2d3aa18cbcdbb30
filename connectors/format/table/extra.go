package table

import (
	"regexp"
	"slices"

	"sluice/db/record"
)

// What to do with a row that does not look like data: totals, or a second row
// of the header. Unless told, it is kept and pointed out.
const (
	Keep = "keep"
	Skip = "skip"
)

var totalsLabel = regexp.MustCompile(`(?i)^\s*((grand |sub)?totals?|sum|summe|gesamt|totale|totaal|total général|合計|総計|合计|总计)\s*:?\s*$`)

// endsInTotals reports whether the last row starts with a word for "total" and goes on with a number.
func endsInTotals(b *record.Batch) bool {
	if b.Len() == 0 {
		return false
	}
	values := slices.DeleteFunc(b.Row(b.Len()-1), func(v record.Value) bool { return v.Text == "" })
	return len(values) > 1 && totalsLabel.MatchString(values[0].Text) &&
		slices.ContainsFunc(values, func(v record.Value) bool { return classify(v.Text) > word })
}

func (r *Reader) settleTotals(b *record.Batch) {
	if r.layout.Totals == Keep || !endsInTotals(b) {
		return
	}
	line := b.Lines[b.Len()-1]
	if r.layout.Totals != Skip {
		r.notes.Ask("totals_row", "Line %d looks like a row of totals, and is loaded as data. Set totals_row to skip to leave it out.", line)
		return
	}
	keep := slices.Repeat([]bool{true}, b.Len())
	keep[len(keep)-1] = false
	b.Keep(keep)
	b.Skipped++
	r.notes.Tell("totals_row", "Left out the row of totals on line %d.", line)
}

// startsWithLabels reports whether the first row has only words, such as units,
// above columns that otherwise hold only numbers or dates.
func (s sample) startsWithLabels() bool {
	if len(s) < 3 || slices.Max(s[0].classes) > word {
		return false
	}
	labelled := false
	for column, class := range s[0].classes {
		if class == word && s[1:].class(column) > word {
			if slices.ContainsFunc(s[1:], func(r sampleRow) bool { return r.class(column) == word }) {
				return false
			}
			// A dash is a unit only in a row that has nothing else.
			labelled = labelled || !isNullMarker(s[0].texts[column]) || s[0].class(0) == empty
		}
	}
	return labelled
}

func (r *Reader) settleSecondHeader() {
	if r.layout.SecondHeader == Keep || !r.pending.startsWithLabels() {
		return
	}
	line := r.pending[0].Line
	if r.layout.SecondHeader != Skip {
		r.notes.Ask("second_header_row", "Line %d looks like units or more of the header, and is loaded as data. Set second_header_row to skip to leave it out.", line)
		return
	}
	r.pending, r.skipped = r.pending[1:], 1
	r.notes.Tell("second_header_row", "Left out the second header row on line %d.", line)
}
