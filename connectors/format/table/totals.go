package table

import (
	"slices"

	"sluice/connectors/format/note"
	"sluice/db/fault"
	"sluice/db/record"
)

// totalsKind leaves out a row that is labelled as totals and adds up. If anything else
// points to totals it is in doubt, and if nothing does it is a company called Total.
func (r *Reader) totalsKind(row sampleRow, at place) (aside, error) {
	figures, err := r.addUp(row)
	if err != nil {
		return data, err
	}
	label := row.texts[row.label]
	plain, adds := !longerName.MatchString(label), addsUp(figures)
	marked := r.isMisplaced(row) || reportLabel.MatchString(label)
	standsOut := marked || row.Apart || r.lacksValue(row)
	switch {
	case !standsOut && meanLabel.MatchString(label) && r.isCategory(row):
		return data, nil
	case r.hasDetails(row):
		// Totals by currency or by kind each add up only some of the rows.
		oneOfSeveral := r.above.is(totalsRow) || len(r.pending) == 1 && r.pending[0].isLabelled() && !slices.Contains(r.pending[0].texts, label)
		return totalsRow.given(adds && marked, adds || standsOut && at.last || oneOfSeveral), nil
	case adds:
		amongTotals := r.hasTotals || slices.ContainsFunc(r.pending, sampleRow.isLabelled)
		noChance := areNoChance(figures) || all(figures, figure.isSumOrRate) && (plain || amongTotals)
		inPlace := at.last || !r.hasData || amongTotals || figures[0].rows > tailRows
		return totalsRow.given(standsOut || noChance && inPlace, true), nil
	case slices.ContainsFunc(figures, figure.isCountedAgain):
		return data, fault.New(fault.Invalid, "the rows above the total on line %d add up to a multiple of it, so some are subtotals that nothing marks; "+
			"export the table without subtotals", row.Line).WithRemedy(note.Set("Load every row as data", totalsRow.option, Keep))
	}
	// A total below another need not add up, since it may cover rows that the file lacks.
	follows := r.above == totalsRow && (standsOut || plain && at.last)
	isMean := len(r.pending) < tailRows && slices.ContainsFunc(figures, figure.isMean)
	overall := plain && (isMean || at.last && mayBeOverall(figures)) && !r.isCategory(row)
	return totalsRow.given(follows, standsOut || r.hasTotals || overall || slices.ContainsFunc(figures, figure.isNearSum)), nil
}

// isCategory reports a label that several of the first rows have, as a rating of Average is.
func (r *Reader) isCategory(row sampleRow) bool {
	return countOf(r.labelled, func(other sampleRow) bool {
		return other.Line != row.Line && other.label == row.label && other.texts[row.label] == row.texts[row.label]
	}) > 1
}

// unlabelledKind doubts a row without a label whose figures may be totals.
func (r *Reader) unlabelledKind(row sampleRow, at place) (aside, error) {
	// Few rows are worth reading the table again for. A running number passes the first rows' sum too, but by far less than a total.
	isLarge := func(f figure) bool { return f.value/f.sum >= max(0.45, float64(row.Line)/f.rows/20) }
	atEnd := at.last || !r.hasData
	large := atEnd && slices.ContainsFunc(r.figures(row, r.firstSums), isLarge)
	nameless := atEnd && r.isNameless(row)
	if !r.hasSums && !large && !nameless {
		return data, nil
	}
	figures, err := r.addUp(row)
	overall := nameless && at.last && len(r.first) > 3 && (large || r.lacksValue(row)) && mayBeOverall(figures)
	// The largest of a few round numbers is often the sum of the others.
	byChance := !at.last && !r.lacksValue(row) && len(r.first) <= tailRows && !slices.ContainsFunc(figures, figure.isLongSum)
	return totalsRow.given(false, overall || r.mayBeSum(row, figures) && (nameless || !byChance)), err
}

// mayBeSum reports a row that adds up, and has no name or is unlikely to do so by chance. A full row with a date is a record.
func (r *Reader) mayBeSum(row sampleRow, figures []figure) bool {
	noChance := areNoChance(figures) || r.hasSums && all(figures, figure.isSumOrRate)
	if slices.Contains(row.classes, date) {
		noChance = slices.ContainsFunc(figures, figure.isLongSum) && r.lacksValue(row)
	}
	return addsUp(figures) && (noChance || r.isNameless(row))
}

// isNameless reports a row without details whose first cell is empty, or a word among numbers or dates.
func (r *Reader) isNameless(row sampleRow) bool {
	startsOddly := row.class(r.shown[0]) == empty || row.class(row.indent) == word && r.startsAmongValues(row)
	return startsOddly && !r.hasDetails(row)
}

// sumFirstRows also looks for subtotals without a label. One may be chance, so it takes two, or one that has every sign.
func (r *Reader) sumFirstRows() {
	var b record.Batch
	var signs int
	group := make(sums, len(r.summed))
	r.firstSums = make(sums, len(r.summed))
	for _, row := range r.first {
		if figures := r.figures(row, group); r.mayBeSum(row, figures) {
			signs += count(r.isNameless(row), areNoChance(figures))
			clear(group)
			continue
		}
		r.addTo(group, &b, row.replay(&b))
		r.addTo(r.firstSums, &b, row.replay(&b))
	}
	r.hasSums = signs > 1 && r.layout.Choice(totalsRow.option) != Keep
}

// hasDetails reports whether a row has words or dates beside its label, as data has.
// A value that all rows share is none, and nor is the name of its group, before the label.
func (r *Reader) hasDetails(row sampleRow) bool {
	return row.has(func(i int, c class) bool {
		if i == row.label || c == empty || c == number || c != r.typical.class(i) {
			return false
		}
		shared := countOf(r.first, func(other sampleRow) bool { return other.class(i) == c && other.texts[i] == row.texts[i] })
		namesGroup := i < row.label && (shared > 0 || r.hasTotals)
		return shared < len(r.first) && !namesGroup
	})
}
